package e2e

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/test/cluster"
	"changeover.dev/changeover/test/witness"
)

const slowWorker = "llm-1-decode-0-w1"

// holdInMidStop updates two groups, and returns when only a worker is left of the first to go.
func (s *scene) holdInMidStop() (object, watch) {
	s.Helper()
	llm, w := s.launchGroups(2)
	s.annotatePod(slowWorker, cluster.StopTime, "1h")
	s.edit(llm, splitRoles(imageV2, imageV2))
	s.eventually(func() error { return differs("pods gone", len(w.Names(witness.Gone)), 2) })
	return llm, w
}

func (s *scene) awaitStopped(sets ...string) {
	s.Helper()
	for _, name := range sets {
		s.eventually(func() error {
			return differs(name+" is stopped", s.get(custom("PodSet", name)).GetAnnotations()[v1alpha1.AnnotationStopped], "true")
		})
	}
}

func TestOneWriteToEachPodSetReplacesAGroup(t *testing.T) {
	s := newScene(t)
	llm, w := s.launchGroups(2)
	s.atRest()
	before := len(s.writes())
	s.edit(llm, splitRoles(imageV2, imageV2))
	w.settleOn(2, imageV2)
	s.awaitReady(llm, "Complete")
	done := map[string]int{}
	for _, write := range s.writes()[before:] {
		if write.ResponseStatus.Code < 300 {
			done[write.resource()]++
		}
	}
	s.must(differs("writes to PodSets", done["podsets"], 4))
	s.must(differs("revisions", done["controllerrevisions"], 1))
	w.neverMixed(groupOf)
}

func TestAnEditWhileAGroupStopsDecidesWhatReturns(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		edit    string
		want    map[string]int
		created int
	}{
		"revert":    {splitRoles(imageV1, imageV1), mix(0, 1, splitMix("v1", "v1")), 3},
		"partition": {"rollout: {partition: 2}", mix(0, 1, splitMix("v1", "v1")), 3},
		"scale-in":  {"replicas: 0", map[string]int{}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			llm, w := s.holdInMidStop()
			s.edit(llm, c.edit)
			s.awaitStopped("llm-1-decode", "llm-1-prefill")
			s.annotatePod(slowWorker, cluster.StopTime, "0s")
			w.awaitMix(c.want)
			s.awaitReady(llm)
			w.saw(c.created, witness.Created)
		})
	}
}

func TestNoRoleStartsBesideAnOldPodOfAnother(t *testing.T) {
	s := newScene(t)
	llm, w := s.holdInMidStop()
	s.awaitWaiting(custom("PodSet", "llm-1-prefill"), "Terminating", slowWorker)
	w.saw(0, witness.Created)
	s.annotatePod(slowWorker, cluster.StopTime, "0s")
	w.settleOn(2, imageV2)
	s.awaitReady(llm, "Complete")
	w.within(1, 2)
}

func TestPodsThatDoNotSayTheirIncarnationStayUntilAnUpdate(t *testing.T) {
	s := newScene(t)
	llm, w := s.launchGroups(2)
	s.edit(llm, splitRoles(imageV2, imageV2))
	w.settleOn(2, imageV2)
	s.awaitReady(llm, "Complete")
	w.Reset()
	s.kubectl("annotate", "pods", "--all", v1alpha1.AnnotationIncarnation+"-")
	w.await(6, "pods that do not say", func(pod *corev1.Pod) bool { return pod.Annotations[v1alpha1.AnnotationIncarnation] == "" })
	w.untouched()
	s.edit(llm, splitRoles(imageV1, imageV1))
	w.settleOn(2, imageV1)
	w.within(1, 2)
	w.neverMixed(groupOf)
}

func TestARolesPartitionHoldsWhenTheUnitChangesWithTheTemplate(t *testing.T) {
	s := newScene(t)
	prefill := func(image string, fields ...string) string {
		return withRoles(roleOn("prefill", image, append(fields, "replicas: 2", "identity: Stable")...))
	}
	llm := s.create(groupSet("llm", 1, prefill(imageV1)))
	w := s.running(1, wholeGroups(2))
	s.awaitReady(llm, "Complete")
	s.edit(llm, roleByRole, prefill(imageV2, "rollout: {partition: 1}"))
	resting := mix(0, 0, map[string]int{"prefill v1": 1, "prefill v2": 1})
	w.awaitMix(resting)
	s.awaitReady(llm)
	s.deletePod("llm-0-prefill-0")
	s.eventually(func() error { return differs("pods made", len(w.Names(witness.Created)), 2) })
	w.awaitMix(resting)
}

func TestAGroupKeepsItsRenewalWhileItsLastPodHasEnded(t *testing.T) {
	s := newScene(t)
	llm, w := s.launchGroups(2)
	s.kubectl("patch", "pod", slowWorker, "-p", `{"metadata": {"finalizers": ["example.com/hold"]}}`)
	s.edit(llm, splitRoles(imageV2, imageV2))
	w.await(1, "worker that has ended", func(pod *corev1.Pod) bool { return pod.Name == slowWorker && pod.Status.Phase == corev1.PodSucceeded })
	s.eventually(func() error { return differs("pods gone", len(w.Names(witness.Gone)), 2) })
	w.quiet()
	s.must(differs("stopped", s.get(custom("PodSet", "llm-1-decode")).GetAnnotations()[v1alpha1.AnnotationStopped], ""))
	s.kubectl("patch", "pod", slowWorker, "-p", `{"metadata": {"finalizers": null}}`)
	w.settleOn(2, imageV2)
	w.saw(6, witness.Created)
}

func TestAPartitionDowngradesNoGroupWhicheverRoleStopsLast(t *testing.T) {
	s := newScene(t)
	llm, w := s.launchGroups(2, "rollout: {partition: 1}")
	s.edit(llm, splitRoles(imageV2, imageV1))
	s.eventually(func() error { return differs("pods made", len(w.Names(witness.Created)), 3) })
	s.awaitReady(llm, "Partitioned")
	const unchanged = "llm-1-decode-1-w1"
	s.annotatePod(unchanged, cluster.StopTime, "1h")
	s.edit(llm, splitRoles(imageV3, imageV1))
	s.eventually(func() error { return differs("pods gone", len(w.Names(witness.Gone)), 5) })
	s.edit(llm, "rollout: {partition: 2}")
	w.quiet()
	s.annotatePod(unchanged, cluster.StopTime, "0s")
	s.eventually(func() error { return differs("pods made", len(w.Names(witness.Created)), 6) })
	s.must(differs("image", s.pod("llm-1-prefill-2").Spec.Containers[0].Image, imageV3))
}

func TestAGroupHealsAfterItsPodSetIsSpelledAnotherWay(t *testing.T) {
	s := newScene(t)
	llm, w := s.launchGroups(1)
	prefill := custom("PodSet", "llm-0-prefill")
	s.awaitReady(prefill)
	s.edit(prefill, "template: {spec: {volumes: []}}")
	s.awaitReady(prefill, "Complete")
	w.untouched()
	s.deletePod("llm-0-prefill-0")
	s.eventually(func() error { return differs("pods made", len(w.Names(witness.Created)), 1) })
	s.awaitReady(llm, "Complete")
}

func TestARefusedClaimTemplateCostsNoGroup(t *testing.T) {
	onBothUnits(t, func(s *scene, unit string) {
		llm := s.create(groupSet("llm", 1, unit, withRoles(roleOn("decode", imageV1, "identity: Stable"))))
		w := s.running(1, wholeGroups(1))
		s.awaitReady(llm, "Complete")
		s.edit(llm, withRoles(roleOn("decode", imageV1, "identity: Stable",
			"volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [Sometimes], resources: {requests: {storage: 1Gi}}}}]")))
		s.awaitStalled(llm, "TemplateRejected", "Sometimes")
		w.untouched()
	})
}
