package e2e

import (
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"changeover.dev/changeover/test/cluster"
	"changeover.dev/changeover/test/witness"
)

var groupUnits = []string{"Group", "Role"}

func onBothUnits(t *testing.T, test func(s *scene, unit string)) {
	t.Parallel()
	for _, unit := range groupUnits {
		t.Run(unit, func(t *testing.T) { test(newScene(t), "rollout: {unit: "+unit+"}") })
	}
}

func TestGroupsAreNamedCountedAndScaled(t *testing.T) {
	onBothUnits(t, func(s *scene, unit string) {
		llm, w := s.launchGroups(1, unit)
		s.must(differs("pods", w.names(), []string{"llm-0-decode-0", "llm-0-decode-0-w1", "llm-0-prefill-0"}))
		s.must(differs("variables", variablesOf(s.pod("llm-0-prefill-0").Spec.Containers[0]), []string{"CHANGEOVER_GROUP_NAME=llm-0"}))
		s.must(differs("Services", s.kubectl("get", "services", "-o", "name"), "service/llm-0-decode\nservice/llm-0-prefill"))

		s.kubectl("scale", "groupset/llm", "--replicas=3")
		w.settle(3)
		s.awaitRoles(llm, "decode 3/3/3", "prefill 3/3/3")
		selector := s.awaitReady(llm, "3 of 3").Selector
		s.must(differs("entries", len(strings.Fields(s.kubectl("get", "pods", "-o", "name", "-l", selector))), 6))
		s.must(differs("columns", strings.Fields(s.kubectl("get", "groupset/llm", "--no-headers"))[:6], []string{"llm", "3", "3", "3", "0", "Complete"}))
		w.deleted()

		s.edit(llm, "replicas: 1")
		w.awaitMix(mix(1, splitMix("v1", "v1")))
		s.awaitReady(llm, "1 of 1")
		s.eventually(func() error {
			return differs("PodSets", s.kubectl("get", "podsets", "-o", "jsonpath={.items[*].metadata.name}"), "llm-0-decode llm-0-prefill")
		})
		w.saw(6, witness.Deleted)
		s.atRest()
	})
}

func TestWholeGroupsAreReplacedWithinTheBudget(t *testing.T) {
	s := newScene(t)
	llm, w := s.launchGroups(4, "rollout: {maxUnavailable: 2, paused: true}")
	s.annotatePod("llm-3-decode-0-w1", cluster.StopTime, "1s")
	s.edit(llm, splitRoles(imageV2, imageV1))
	s.awaitWaiting(llm, "Paused")
	w.untouched()
	s.edit(llm, "rollout: {paused: false}")
	w.awaitMix(mix(4, splitMix("v2", "v1")))
	s.awaitReady(llm, "4 of 4 updated")
	w.saw(12, witness.Created)
	w.within(2, 4)
	w.neverMixed(groupOf)
}

func TestARoleThatTheAPIServerWouldRefuseStopsNoGroup(t *testing.T) {
	onBothUnits(t, func(s *scene, unit string) {
		llm, w := s.launchGroups(1, unit)
		s.edit(llm, withRoles(roleOn("prefill", imageV2, "template: {spec: {restartPolicy: Sometimes}}"), roleOn("decode", imageV1, "workers: {count: 1}")))
		s.awaitStalled(llm, "TemplateRejected", "Sometimes")
		w.untouched()
	})
}

func TestARoleStartsAfterThoseItNames(t *testing.T) {
	onBothUnits(t, func(s *scene, unit string) {
		roles := func(decodeAfter string) string {
			return withRoles(roleOn("router", imageV1, "startAfter: [decode]"),
				roleOn("decode", imageV1, templateAnnotation(cluster.Unready, "true"), "startAfter: "+decodeAfter))
		}
		w := s.watch(wholeGroups(2))
		llm := s.create(groupSet("llm", 1, unit, roles("[router]")))
		s.awaitStalled(llm, "AfterCycle", "router, decode")
		s.edit(llm, roles("[]"))
		s.awaitWaiting(llm, "StartAfter", "llm-0-router", "llm-0-decode")
		w.await(1, "pod", witness.Image(imageV1))
		w.quiet()
		s.must(differs("pods", w.names(), []string{"llm-0-decode-0"}))
		s.annotatePod("llm-0-decode-0", cluster.Unready, "")
		w.settle(1)
		s.awaitReady(llm)
	})
}

func TestADrainSpendsOneGroupAndObeysChecks(t *testing.T) {
	s := newScene(t)
	healthy := s.serveHealth()
	_, w := s.launchGroups(2, "drain: {strategy: Budget}", healthCheck())
	s.evictionWaits("llm-0-decode-0-w1", "check healthy")
	healthy.Store(true)
	s.annotatePod("llm-0-decode-0-w1", cluster.StopTime, "1h")
	s.evictPatiently("llm-0-decode-0-w1")
	s.must(client.IgnoreNotFound(s.evict("llm-0-prefill-0")))
	s.evictionWaits("llm-1-prefill-0", "1 of 2 available")
	s.annotatePod("llm-0-decode-0-w1", cluster.StopTime, "0s")
	s.evictPatiently("llm-1-prefill-0")
	w.awaitReplaced(4, 2)
	w.within(1, 2)
}

func TestADrainSurgesAWholeGroup(t *testing.T) {
	s := newScene(t)
	llm, w := s.launchGroups(1, "drain: {strategy: Surge}")
	s.evictPatiently("llm-0-decode-0-w1")
	s.eventually(func() error { return lacks(fmt.Sprint(w.Names(witness.Gone)), "llm-0-decode-0-w1", "llm-1-prefill-0") })
	w.awaitMix(mix(1, splitMix("v1", "v1")))
	s.awaitReady(llm, "Complete")
	w.within(1, 2)
}

func TestWhatAGroupSetRefusesAtApply(t *testing.T) {
	s := newScene(t)
	decode := func(fields ...string) string { return withRoles(roleOn("decode", imageV1, fields...)) }
	for words, o := range map[string]object{
		"needs rollout.unit: Role":   groupSet("llm", 1, decode("rollout: {maxUnavailable: 1}")),
		"write a number from 0":      groupSet("llm", 1, roleByRole, decode("rollout: {partition: -1}")),
		"percent from 0% to 100%":    groupSet("llm", 1, roleByRole, decode("rollout: {partition: half}")),
		"cannot both be 0":           groupSet("llm", 1, roleByRole, decode("rollout: {maxUnavailable: 0, maxSurge: 0%}")),
		"in each role's rollout":     groupSet("llm", 1, roleByRole, "rollout: {maxSurge: 1}", decode()),
		"write 1 or more":            groupSet("llm", 1, roleByRole, "rollout: {maxUnavailable: 0}", decode()),
		"Duplicate value":            groupSet("llm", 1, withRoles(roleOn("decode", imageV1), roleOn("decode", imageV2))),
		"must name other roles":      groupSet("llm", 1, decode("startAfter: [router]")),
		"41 characters together":     groupSet(strings.Repeat("n", 36), 1, decode()),
		"at most 47 characters":      podSet(strings.Repeat("n", 52), 1, "workers: {count: 1}"),
		"need identity: Stable":      groupSet("llm", 1, decode(dataClaim)),
		"restart.scope Replica or":   podSet("llm", 1, "workers: {count: 1}", "restart: {scope: Group}"),
		"write a count from 1 to 99": podSet("llm", 1, "workers: {count: 0}"),
	} {
		s.refused(s.tryCreate(o), words)
	}

	// What the server stores must be valid when it is sent back.
	stored := s.create(groupSet("llm", 0, "rollout: {unit: Group}", decode()))
	s.must(differs("a role has a default rollout", strings.Contains(fmt.Sprint(stored.Object["spec"].(map[string]any)["roles"]), "rollout"), false))
}

func TestTheLongestNamesMakeValidPods(t *testing.T) {
	s := newScene(t)
	set, role := strings.Repeat("s", 20), strings.Repeat("r", 21)
	llm := s.create(groupSet(set, 1, withRoles(roleOn(role, imageV1, "workers: {count: 1}", "identity: Stable", dataClaim))))
	w := s.running(1, wholeGroups(2))
	var skipped []string
	for ordinal := range 100 {
		skipped = append(skipped, fmt.Sprintf("%s-0-%s-%d", set, role, ordinal))
	}
	s.edit(custom("PodSet", set+"-0-"+role), "remove: ["+strings.Join(skipped, ", ")+"]")
	entry := set + "-0-" + role + "-100"
	w.awaitServing(imageV1, entry, entry+"-w1")
	s.awaitReady(llm, "Complete")
}
