package e2e

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/test/witness"
)

const (
	countTerminating = "rollout: {terminatingPods: Count}"
	surgeOfOne       = "strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}"
	noSurge          = "strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}"
)

func TestADeploymentsTerminatingPodsCountAgainstItsSurge(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		strategy                  string
		replicas, fewest, largest int
	}{
		"percents": {"strategy: {rollingUpdate: {maxSurge: 25%, maxUnavailable: 25%}}", 15, 12, 19},
		"no surge": {noSurge, 3, 2, 3},
		"Recreate": {"strategy: {type: Recreate}", 3, 0, 3},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			web := deployment("web", c.replicas, c.strategy).timed("100ms", "700ms")
			policy, w := s.protect(web, c.replicas, countTerminating)
			s.edit(web, templateImage(imageV2))
			w.settleOn(c.replicas, imageV2)
			w.within(c.fewest, c.largest)
			s.must(differs("updated", int(s.awaitReady(policy).UpdatedReplicas), c.replicas))
			s.awaitAsItBegan(s.get(web))
		})
	}
}

// gateOnePod returns a Deployment with a pod that lingers, and that pod's replacement behind our gate.
func (s *scene) gateOnePod() (web, policy object, w watch) {
	s.Helper()
	web = deployment("web", 2, noSurge).lingering()
	policy, w = s.protect(web, 2, countTerminating)
	s.deletePod(w.names()[0])
	w.await(1, "gated pod", isGated)
	s.awaitWaiting(policy, "FootprintFull")
	return web, policy, w
}

func TestADeletedPodsReplacementWaitsForItsPlace(t *testing.T) {
	s := newScene(t)
	web, _, w := s.gateOnePod()
	w.quiet()
	w.endLingering()
	w.settle(2)
	w.within(1, 2)
	s.awaitAsItBegan(web)
	s.atRest()
}

func TestIgnoringTerminatingPodsLiftsTheGate(t *testing.T) {
	s := newScene(t)
	_, policy, w := s.gateOnePod()
	s.edit(policy, "rollout: {terminatingPods: Ignore}")
	w.await(2, "serving pods", witness.Serving)
}

func TestOthersGatesStay(t *testing.T) {
	s := newScene(t)
	web := deployment("web", 0).podSpec("schedulingGates: [{name: example.com/queue}]")
	policy, w := s.protect(web, 0, countTerminating)
	s.edit(web, "replicas: 1")
	s.awaitStatus(policy, func(now status) error { return differs("replicas", now.Replicas, 1) })
	pod := w.await(1, "pod without our gate", func(pod *corev1.Pod) bool { return !isGated(pod) })[0]
	s.must(differs("created behind our gate", isGated(w.Events(witness.Created)[0].Pod), true))
	s.must(differs("gates", pod.Spec.SchedulingGates, []corev1.PodSchedulingGate{{Name: "example.com/queue"}}))
}

func TestOnlyAGovernedDeploymentsPodsAreGated(t *testing.T) {
	s := newScene(t)
	s.protect(deployment("web", 0), 0, countTerminating)
	s.protect(deployment("drained", 0), 0, surgeOnDrain)
	w := s.watch()
	s.edit(deployment("drained", 0), "replicas: 1")
	s.create(deployment("other", 1))
	s.create(replicaSet("web-bare", 1))
	s.create(barePod("lone").with("metadata: {labels: {app: web}}"))
	w.settle(4)
	for _, created := range w.Events(witness.Created) {
		s.must(differs(created.Pod.Name+" gated", isGated(created.Pod), false))
	}
}

func TestADeploymentAtItsQuotaIsWokenWhenQuotaChanges(t *testing.T) {
	s := newScene(t)
	web := deployment("web", 2, surgeOfOne).lingering()
	policy, w := s.protect(web, 2, countTerminating)
	quota := s.capPods(3)
	s.edit(web, templateImage(imageV2), "template: {metadata: {annotations: null}}")
	s.awaitWaiting(policy, "QuotaExceeded", "exceeded quota")

	// Any write to a ReplicaSet ends its back-off. This edit frees nothing, so the ReplicaSet cannot get there first.
	awaitTouch := func(before string) (touch string) {
		s.eventually(func() error {
			var sets appsv1.ReplicaSetList
			s.list(&sets)
			touch = ""
			for _, set := range sets.Items {
				touch += set.Annotations[v1alpha1.AnnotationQuotaSeen]
			}
			return differs("touched", touch != before && touch != "", true)
		})
		return touch
	}
	first := awaitTouch("")
	s.edit(quota, `hard: {services: "1"}`)
	awaitTouch(first)

	w.endLingering()
	w.settleOn(2, imageV2)
	w.within(2, 3)
	s.awaitAsItBegan(s.get(web))
}
