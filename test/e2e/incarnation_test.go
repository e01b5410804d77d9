package e2e

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/test/witness"
)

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

func TestAFinalizerOnAPodThatHasEndedCostsItsGroupNoSecondStart(t *testing.T) {
	s := newScene(t)
	llm, w := s.launchGroups(2)
	const held = "llm-1-decode-0-w1"
	s.patch(barePod(held), "metadata: {finalizers: [example.com/hold]}")
	s.edit(llm, splitRoles(imageV2, imageV2))
	w.await(1, "worker that has ended", func(pod *corev1.Pod) bool { return pod.Name == held && pod.Status.Phase == corev1.PodSucceeded })
	w.quiet()
	s.patch(barePod(held), "metadata: {finalizers: null}")
	w.settleOn(2, imageV2)
	w.saw(6, witness.Created)
	w.within(1, 2)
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
