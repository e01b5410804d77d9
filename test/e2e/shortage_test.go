package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"changeover.dev/changeover/test/witness"
	"changeover.dev/changeover/test/workloads"
)

func TestAScaleOutThatFindsNoRoomLetsAnUpdateStopOneGroup(t *testing.T) {
	t.Parallel()
	for _, from := range []int{0, 1} {
		t.Run(fmt.Sprint("from-", from), func(t *testing.T) {
			s := newScene(t, nodes(1))
			roles := func(image string, prefill int) string {
				return withRoles(roleOn("prefill", image, fmt.Sprint("replicas: ", prefill)), roleOn("decode", image))
			}
			shared.SetRuntime(s.namespace, workloads.Serve(8080, func(http.ResponseWriter, *http.Request, string) {}))
			llm := s.create(groupSet("llm", 3, roles(imageV1, from), "rollout: {brokenAfter: 0s}", "checks: [{name: up, http: {port: 8080}}]"))
			decode, all := s.running(3, ofRole("decode", witness.Options{})), s.watch()
			s.awaitReady(llm, "Complete")
			node := decode.Pods()[0].Spec.NodeName
			s.kubectl("cordon", node)
			s.edit(llm, roles(imageV2, 2))
			s.awaitWaiting(llm, "Unschedulable")
			decode.awaitDeleted(1)
			decode.await(1, "a new pod", hasImage(imageV2))
			decode.quiet()
			decode.deleted("llm-2-decode-0")
			s.kubectl("uncordon", node)
			all.awaitMix(mix(0, 2, map[string]int{"prefill v2": 2, "decode v2": 1}))
			decode.within(2, 3)
		})
	}
}

func TestAGrowingGroupThatFailsAProbeIsNotBrokenAtOnce(t *testing.T) {
	s := newScene(t, nodes(1))
	roles := func(image string, replicas int) string {
		return withRoles(roleOn("decode", image, fmt.Sprint("replicas: ", replicas)))
	}
	llm := s.create(groupSet("llm", 2, roles(imageV1, 1), "rollout: {brokenAfter: 8s}"))
	w := s.running(2)
	s.awaitReady(llm, "Complete")
	s.kubectl("cordon", w.Pods()[0].Spec.NodeName)
	s.edit(llm, roles(imageV2, 2))
	s.eventually(func() error { return differs("an added pod", slices.Contains(w.names(), "llm-0-decode-1"), true) })
	time.Sleep(8 * time.Second)
	s.turnUnready("llm-0-decode-0")
	w.quiet()
	s.must(differs("group 0 lost its pod", slices.Contains(w.Names(witness.Deleted), "llm-0-decode-0"), false))
}

func TestARenamedRoleStaysUntilItsSuccessorServes(t *testing.T) {
	s := newScene(t)
	llm := s.create(groupSet("llm", 2, roleByRole, withRoles(roleOn("prefil", imageV1))))
	old, all := s.running(2, ofRole("prefil", witness.Options{})), s.watch()
	s.edit(llm, withRoles(roleOn("prefill", imageBroken)))
	s.awaitWaiting(llm, "Scaling", "llm-0-prefil: ", "stays until the other roles")
	s.awaitWaiting(llm, "ContainerFailing")
	old.untouched()
	s.edit(llm, withRoles(roleOn("prefill", imageV1)))
	all.awaitMix(mix(0, 1, map[string]int{"prefill v1": 1}))
	s.awaitReady(llm, "Complete")
}

func TestAPauseKeepsARoleThatIsGone(t *testing.T) {
	s := newScene(t)
	llm, w := s.launchGroups(1, roleByRole, "drain: {strategy: Budget}")
	s.edit(llm, "rollout: {paused: true}", withRoles(roleOn("prefill", imageV1)))
	s.awaitWaiting(llm, "Paused", "llm-0-decode")
	w.untouched()
	s.evictPatiently("llm-0-decode-0")
	w.awaitReplaced(2, 1)
	s.edit(llm, "rollout: {paused: false}")
	w.awaitMix(mix(0, 0, map[string]int{"prefill v1": 1}))
}

func TestQuotaThatComesPodByPodMakesOneReplicaWhole(t *testing.T) {
	t.Parallel()
	for kind, set := range map[string]object{
		"PodSet":   workerSet(3, 2),
		"GroupSet": groupSet("llm", 3, splitRoles(imageV1, imageV1)),
	} {
		t.Run(kind, func(t *testing.T) {
			s := newScene(t)
			quota, w := s.capPods(1), s.watch()
			llm := s.create(set)
			for pods := 1; pods < 6; pods++ {
				s.edit(quota, fmt.Sprintf("hard: {pods: '%d'}", pods))
				w.await(pods, "serving pods", witness.Serving)
				s.awaitStatus(llm, func(now status) error { return differs("available", int(now.AvailableReplicas), pods/3) })
			}
			s.edit(quota, "hard: {pods: '9'}")
			s.awaitReady(llm, "Complete")
		})
	}
}

func TestACordonedGroupHoldsNoGrantThatADrainNeeds(t *testing.T) {
	s := newScene(t, nodes(4))
	llm := s.create(groupSet("llm", 2, roleByRole, "drain: {strategy: Surge, onCordon: true}",
		withRoles(roleOn("db", imageV1, "identity: Stable"))))
	w := s.running(2, witness.Options{})
	nodeOf := func(pod *corev1.Pod) string { return pod.Spec.NodeName }
	drained, cordoned := nodeOf(s.pod("llm-0-db-0")), nodeOf(s.pod("llm-1-db-0"))
	s.kubectl("cordon", cordoned)
	s.awaitWaiting(llm, "Cordoned", "llm-1-db-0")
	s.kubectl("drain", drained, "--pod-selector=changeover.dev/group=0", "--timeout="+patience.String())
	w.settle(2)
	s.must(differs("group 1 lost its pod", slices.Contains(w.Names(witness.Deleted), "llm-1-db-0"), false))
	s.must(differs("fewest available", w.Report().FewestAvailable, 2))
}
