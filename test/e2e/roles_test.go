package e2e

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/test/cluster"
	"changeover.dev/changeover/test/witness"
)

func TestAGroupIsUnavailableWhileOneOfItsRolesIsReplaced(t *testing.T) {
	s := newScene(t)
	roles := func(prefill string) string {
		return withRoles(roleOn("prefill", prefill, "rollout: {maxUnavailable: 1}"), roleOn("decode", imageV1))
	}
	llm := s.create(groupSet("llm", 2, roleByRole, roles(imageV1)))
	w := s.running(2, wholeGroups(2))
	s.annotatePod("llm-0-prefill-0", cluster.StopTime, "1h")
	s.annotatePod("llm-1-prefill-0", cluster.StopTime, "1h")
	s.edit(llm, roles(imageV2))
	w.awaitDeleted(1)
	s.awaitStatus(llm, func(now status) error { return differs("available groups", now.AvailableReplicas, 1) })
	s.awaitRoles(llm, "decode 2/2/2", "prefill 0/1/2")
	w.quiet()
	w.saw(1, witness.Deleted)

	s.annotatePod("llm-0-prefill-0", cluster.StopTime, "0s")
	s.annotatePod("llm-1-prefill-0", cluster.StopTime, "0s")
	w.awaitMix(mix(0, 1, map[string]int{"prefill v2": 1, "decode v1": 1}))
	s.awaitReady(llm, "2 of 2 updated")
	w.deleted("llm-0-prefill-0", "llm-1-prefill-0")
	w.within(1, 2)
	s.atRest()
}

func TestEachRoleHasItsOwnBudgetAndPartition(t *testing.T) {
	s := newScene(t)
	roles := func(image, partition string) string {
		return withRoles(roleOn("prefill", image, "replicas: 4", "rollout: {maxUnavailable: 1, maxSurge: 1, partition: "+partition+"}"),
			roleOn("decode", image, "replicas: 2", "rollout: {maxSurge: 1}"))
	}
	llm := s.create(groupSet("llm", 1, roleByRole, roles(imageV1, "0")))
	prefill, decode := s.running(4, ofRole("prefill", witness.Options{})), s.running(2, ofRole("decode", witness.Options{}))
	s.edit(llm, roles(imageV2, "0"))
	prefill.settleOn(4, imageV2)
	s.awaitReady(llm, "Complete")

	// The replicas are now 4 to 7, and 30% of four rounds up to two.
	s.edit(llm, roles(imageV3, "30%"))
	decode.settleOn(2, imageV3)
	revision := s.awaitReady(llm, "Partitioned").UpdateRevision
	prefill.awaitServing(imageV2, "llm-0-prefill-4", "llm-0-prefill-5")
	s.awaitRoles(llm, "decode 2/2/2", "prefill 2/4/4")

	s.edit(llm, roles(imageV3, "0"))
	prefill.settleOn(4, imageV3)
	s.must(differs("revision", s.awaitReady(llm, "Complete").UpdateRevision, revision))
	prefill.within(3, 5)
	decode.within(2, 3)
	decode.saw(4, witness.Deleted)
}

func TestAProtectedReplicaOfARoleReturnsWholeAndOld(t *testing.T) {
	s := newScene(t)
	roles := func(image string) string {
		return withRoles(roleOn("prefill", image, "replicas: 3", "workers: {count: 1}", "rollout: {maxUnavailable: 1, partition: 2}"))
	}
	llm := s.create(groupSet("llm", 1, roleByRole, roles(imageV1)))
	w := s.running(3, wholeReplicas(2))
	s.awaitReady(llm)
	s.edit(llm, roles(imageV2))
	canary := map[string]int{"prefill v1": 4, "prefill v2": 2}
	w.awaitMix(mix(0, 0, canary))
	s.awaitReady(llm, "Partitioned")

	w.Reset()
	s.deletePod("llm-0-prefill-0-w1")
	w.awaitReplaced(2, 3)
	s.kubectl("delete", "pods", "--force", "llm-0-prefill-1", "llm-0-prefill-1-w1")
	w.awaitReplaced(4, 3)
	w.awaitMix(mix(0, 0, canary))

	s.edit(llm, "replicas: 2")
	w.awaitMix(mix(0, 1, canary))
	s.awaitReady(llm, "Partitioned")
	s.edit(llm, roles(imageV1))
	w.awaitMix(mix(0, 1, map[string]int{"prefill v1": 6}))
	s.awaitReady(llm, "Complete")
}

func TestARoleWhoseOldRevisionIsGoneDoesNotMoveOn(t *testing.T) {
	s := newScene(t)
	roles := func(image string) string { return withRoles(roleOn("prefill", image, "rollout: {partition: 100%}")) }
	llm := s.create(groupSet("llm", 1, roleByRole, roles(imageV1)))
	w := s.running(1)
	s.awaitReady(llm)
	s.edit(llm, roles(imageV2))
	s.awaitReady(llm, "the partition protects every replica")
	old := w.Pods()[0].Labels[v1alpha1.LabelRevision]
	s.remove(manifest("{apiVersion: apps/v1, kind: ControllerRevision, metadata: {name: %s}}", old))
	s.awaitStalled(llm, "RevisionMissing", old)
	s.deletePod("llm-0-prefill-0")
	w.settle(0)
	w.quiet()
	w.saw(0, witness.Created)
}

func TestRolesAreAddedScaledAndRemoved(t *testing.T) {
	t.Parallel()
	for unit, replaced := range map[string]int{"Group": 8, "Role": 0} {
		t.Run(unit, func(t *testing.T) {
			s := newScene(t)
			prefill := func(replicas int) map[string]any {
				return roleOn("prefill", imageV1, fmt.Sprint("replicas: ", replicas))
			}
			llm := s.create(groupSet("llm", 2, "rollout: {unit: "+unit+"}", withRoles(prefill(1))))
			kept, all := s.running(2, ofRole("prefill", witness.Options{})), s.watch()
			revision := s.awaitReady(llm).UpdateRevision
			s.edit(llm, withRoles(prefill(3)))
			kept.settle(6)
			s.edit(llm, withRoles(prefill(2)))
			kept.settle(4)
			kept.saw(2, witness.Deleted)
			s.must(differs("revision", s.awaitReady(llm).UpdateRevision, revision))

			kept.Reset()
			s.edit(llm, withRoles(prefill(2), roleOn("router", imageV1)))
			all.awaitMix(mix(0, 1, map[string]int{"prefill v1": 2, "router v1": 1}))
			s.awaitReady(llm, "Complete")
			s.edit(llm, withRoles(prefill(2)))
			all.awaitMix(mix(0, 1, map[string]int{"prefill v1": 2}))
			s.awaitReady(llm, "Complete")
			s.awaitRoles(llm, "prefill 4/4/4")
			s.must(differs("PodSets", s.kubectl("get", "podsets", "-o", "jsonpath={.items[*].metadata.name}"), "llm-0-prefill llm-1-prefill"))
			kept.saw(replaced, witness.Deleted)
			kept.within(2, 4)
		})
	}
}

func TestARoleWithoutACountKeepsTheAutoscalers(t *testing.T) {
	t.Parallel()
	for name, rollout := range map[string]string{"Group": "rollout: {maxSurge: 1}", "Role": roleByRole} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			llm := s.create(groupSet("llm", 1, rollout, withRoles(roleOn("decode", imageV1, "replicas: null"))))
			w := s.running(1)
			s.kubectl("scale", "podset/llm-0-decode", "--replicas=3")
			w.settle(3)
			s.awaitRoles(llm, "decode 3/3/3")
			w.Reset()
			s.edit(llm, withRoles(roleOn("decode", imageV2, "replicas: null")))
			w.awaitMix(map[string]int{"0 decode v2": 3})
			s.awaitReady(llm, "Complete")
			w.within(3, 6)
		})
	}
}

func TestARolesClaimsOutliveUpdatesOfItsGroup(t *testing.T) {
	onBothUnits(t, func(s *scene, unit string) {
		roles := func(image string) string {
			return withRoles(roleOn("cache", image, "identity: Stable", dataClaim, "persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}"))
		}
		llm := s.create(groupSet("llm", 2, unit, roles(imageV1)))
		w := s.running(2)
		claims := s.awaitClaims("data-llm-0-cache-0", "data-llm-1-cache-0")
		s.edit(llm, roles(imageV2))
		w.settleOn(2, imageV2)
		s.must(differs("claims", s.awaitClaims("data-llm-0-cache-0", "data-llm-1-cache-0"), claims))
		s.edit(llm, "replicas: 1")
		s.must(differs("claim", s.awaitClaims("data-llm-0-cache-0")["data-llm-0-cache-0"], claims["data-llm-0-cache-0"]))
	})
}

func TestAnEditToRetainReachesTheClaimsOfGroupsThatGo(t *testing.T) {
	s := newScene(t)
	roles := func(policy string) string {
		return withRoles(roleOn("cache", imageV1, "identity: Stable", dataClaim, "persistentVolumeClaimRetentionPolicy: "+policy))
	}
	llm := s.create(groupSet("llm", 2, roles("{whenScaled: Delete, whenDeleted: Delete}")))
	s.awaitReady(llm, "Complete")
	s.edit(llm, "replicas: 1", roles("{whenScaled: Retain, whenDeleted: Retain}"))
	s.eventually(func() error {
		return differs("PodSets", s.kubectl("get", "podsets", "-o", "name"), "podset.changeover.dev/llm-0-cache")
	})
	s.awaitClaims("data-llm-0-cache-0", "data-llm-1-cache-0")
	s.eventually(func() error {
		return differs("owners", s.kubectl("get", "pvc", "-o", "jsonpath={..ownerReferences}"), "")
	})
}

func TestChecksHoldBothUnits(t *testing.T) {
	onBothUnits(t, func(s *scene, unit string) {
		healthy := s.serveHealth()
		llm, w := s.launchGroups(2, unit, healthCheck())
		s.edit(llm, splitRoles(imageV2, imageV1))
		s.awaitWaiting(llm, "CheckFailed", "kubectl changeover skip groupset/llm healthy")
		w.quiet()
		w.deleted()
		s.waive(llm, "healthy", *patience)
		w.awaitMix(mix(0, 1, splitMix("v2", "v1")))
		s.awaitReady(llm, "Complete")

		s.patch(llm, "metadata: {annotations: null}")
		s.edit(llm, splitRoles(imageV3, imageV1))
		s.awaitWaiting(llm, "CheckFailed")
		healthy.Store(true)
		w.awaitMix(mix(0, 1, splitMix("v3", "v1")))
	})
}

func TestDrainsOfRolesTakeOneGroupAtATime(t *testing.T) {
	s := newScene(t)
	_, w := s.launchGroups(2, roleByRole, "drain: {strategy: Budget}")
	s.annotatePod("llm-0-decode-0-w1", cluster.StopTime, "1h")
	_ = s.evict("llm-0-decode-0-w1") // one request is enough for a pod whose name does not return
	w.awaitDeleted(2)
	s.evictionWaits("llm-1-prefill-0", "other groups")
	s.annotatePod("llm-0-decode-0-w1", cluster.StopTime, "0s")
	w.awaitReplaced(3, 2)
	w.deleted("llm-0-decode-0", "llm-0-decode-0-w1", "llm-1-prefill-0")
	w.within(1, 2)
}

func TestADrainOfARoleSurgesOneReplica(t *testing.T) {
	s := newScene(t, nodes(2))
	s.launchGroups(1, roleByRole, "drain: {strategy: Surge}")
	decode := s.running(1, ofRole("decode", wholeReplicas(2)))
	node := s.pod("llm-0-decode-0-w1").Spec.NodeName
	s.kubectl("drain", node, "--timeout="+patience.String())
	decode.settle(1, func(pod *corev1.Pod) bool { return pod.Spec.NodeName != node })
	decode.within(1, 2)
}

func TestOnTimeoutReachesOnlyTheRolesThatSurge(t *testing.T) {
	s := newScene(t)
	roles := withRoles(roleOn("router", imageV1), roleOn("cache", imageV1, "identity: Stable"))
	s.awaitReady(s.create(groupSet("llm", 1, roleByRole, roles, "drain: {onTimeout: Hold}")), "Complete")
	s.must(differs("onTimeout", s.kubectl("get", "podsets", "-o", "jsonpath={..onTimeout}"), "Hold"))
}

func TestAProtectedGroupReturnsWithTheCountAndClaimsOfARoleThatIsGone(t *testing.T) {
	s := newScene(t)
	cache := roleOn("cache", imageV1, "identity: Stable", dataClaim, "replicas: 2")
	llm := s.create(groupSet("llm", 2, "rollout: {partition: 2}", withRoles(roleOn("router", imageV1), cache)))
	s.awaitReady(llm, "Complete")
	s.edit(llm, withRoles(roleOn("router", imageV1)))
	s.awaitReady(llm, "Partitioned")
	s.kubectl("delete", "podset", "llm-1-cache")
	s.eventually(func() error {
		got := s.kubectl("get", "podset", "llm-1-cache", "--ignore-not-found", "-o", "jsonpath={.spec.replicas} {.spec.volumeClaimTemplates..name}")
		return differs("count and claims", got, "2 data")
	})
}
