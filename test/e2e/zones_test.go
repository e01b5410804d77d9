package e2e

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"changeover.dev/changeover/test/witness"
)

const byZone = "rollout: {topologyKey: " + corev1.LabelTopologyZone + "}"

// zonePool runs db-a, db-b and db-c with two pods each, in a zone each, under one policy.
type zonePool struct {
	watch
	sets   []object
	policy object
}

func (s *scene) launchZonePool(rules ...string) zonePool {
	s.Helper()
	var p zonePool
	for _, zone := range []string{"a", "b", "c"} {
		p.sets = append(p.sets, s.create(onDeleteSet("db-"+zone, 2).with("metadata: {labels: {tier: db}}").
			podSpec("nodeSelector: {"+corev1.LabelTopologyZone+": zone-"+zone+"}")))
	}
	p.policy = s.create(custom("RolloutPolicy", "db").spec("target: {kind: StatefulSet, selector: {matchLabels: {tier: db}}, pooled: true}").spec(rules...))
	p.watch = s.running(6)
	s.awaitReady(p.policy, "6 of 6")
	return p
}

func (p zonePool) editAll(spec ...string) {
	p.s.Helper()
	for _, set := range p.sets {
		p.s.edit(set, spec...)
	}
}

func (s *scene) zoneOf(pod *corev1.Pod) string {
	s.Helper()
	node, err := shared.Client.CoreV1().Nodes().Get(s.Context(), pod.Spec.NodeName, metav1.GetOptions{})
	s.must(err)
	return node.Labels[corev1.LabelTopologyZone]
}

// zonesInTurn fails if two zones were ever short of a pod together. It returns the zones in the order of their turns.
func (w watch) zonesInTurn() []string {
	w.s.Helper()
	var turns []string
	short := 0
	for _, event := range w.Events(witness.Deleted, witness.TurnedReady) {
		if event.Kind == witness.TurnedReady {
			short--
			continue
		}
		zone := w.s.zoneOf(event.Pod)
		if short > 0 && zone != turns[len(turns)-1] {
			w.s.Fatalf("%s in %s went while %s was short\n%s", event.Pod.Name, zone, turns[len(turns)-1], w.story())
		}
		turns, short = append(turns, zone), short+1
	}
	return slices.Compact(turns)
}

func TestPooledSetsShareOneBudget(t *testing.T) {
	s := newScene(t)
	p := s.launchZonePool("rollout: {maxUnavailable: 2}")
	p.editAll(templateImage(imageV2))
	p.settleOn(6, imageV2)
	p.within(4, 6)
	p.saw(6, witness.Deleted)
	s.must(differs("members", len(s.awaitReady(p.policy, "6 of 6 updated").Workloads[0].Members), 3))

	p.Reset()
	s.edit(p.sets[1], templateImage(imageV3))
	p.awaitServing(imageV3, "db-b-0", "db-b-1")
	p.deleted("db-b-0", "db-b-1")
}

func TestOneSetRollsZoneByZoneWithTheLeadersLast(t *testing.T) {
	onBothStatefulKinds(t, func(t *testing.T, kind statefulKind) {
		s := newScene(t)
		db := kind("db", 6, byZone, "rollout: {maxUnavailable: 6}", "leader: {selector: {matchLabels: {leads: 'true'}}}")
		db.set.podSpec(strings.ReplaceAll(
			"topologySpreadConstraints: [{maxSkew: 1, topologyKey: ZONE, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: db}}}]",
			"ZONE", corev1.LabelTopologyZone))
		w := s.launch(db)
		s.patch(barePod("db-5"), "metadata: {labels: {leads: 'true'}}")
		leaders := s.zoneOf(s.pod("db-5"))
		s.edit(db.set, templateImage(imageV2))
		w.settleOn(6, imageV2)
		s.must(differs("turns from the third on", w.zonesInTurn()[2:], []string{leaders}))
		s.must(differs("last to go", w.Names(witness.Deleted)[5:], []string{"db-5"}))
		w.within(4, 6)
	})
}
