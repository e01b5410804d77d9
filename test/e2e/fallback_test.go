package e2e

import (
	"testing"

	"changeover.dev/changeover/test/cluster"
	"changeover.dev/changeover/test/witness"
)

func TestASurgeWithNoRoomSaysWhy(t *testing.T) {
	forDrainables(t, func(s *scene, build drainable) {
		web := build(2).onePerNode()
		holder, w := s.protect(web, 2, surgeOnDrain)
		old := w.Pods()[0]
		awaitEvicted := s.drainNodeOf(old)
		s.awaitWaiting(holder, "Unschedulable", "anti-affinity")
		w.saw(0, witness.Deleted)
		_, err := shared.AddNodes(s.Context(), cluster.Nodes{Pool: s.namespace, Count: 2})
		s.must(err)
		awaitEvicted()
		s.awaitAsItBegan(web)
		w.settle(2, isOtherThan(old))
		w.within(2, 3)
	}, "Deployment", "StatefulSet", "PodSet")
}

func TestASurgeOverQuotaSaysWhyAndResumes(t *testing.T) {
	forDrainables(t, func(s *scene, build drainable) {
		web := build(1)
		holder, w := s.protect(web, 1, surgeOnDrain)
		quota, old := s.capPods(1), w.Pods()[0]
		awaitEvicted := s.drainNodeOf(old)
		s.awaitWaiting(holder, "QuotaExceeded", "quota")
		w.saw(0, witness.Deleted)
		s.edit(quota, `hard: {pods: "3"}`)
		awaitEvicted()
		s.awaitAsItBegan(web)
		w.settle(1, isOtherThan(old))
		w.within(1, 2)
	}, "Deployment", "ReplicaSet", "StatefulSet", "PodSet")
}

func TestWhatCannotSurgeIsWarnedOfAndFollowsOnTimeout(t *testing.T) {
	t.Parallel()
	for reason, web := range map[string]object{
		"Recreate":      deployment("web", 1, "strategy: {type: Recreate}"),
		"ReadWriteOnce": deployment("web", 1).podSpec("volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]"),
	} {
		t.Run(reason, func(t *testing.T) {
			s := newScene(t, nodes(2))
			s.create(manifest(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data},
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`))
			policy, w := s.protect(web, 1, "drain: {onTimeout: Hold}")
			s.awaitWarning(policy, reason, "onTimeout")
			old := w.Pods()[0]
			awaitEvicted := s.drainNodeOf(old)
			s.awaitStalled(policy, "SurgeFailed", reason)
			w.untouched()

			s.edit(policy, "drain: {onTimeout: Budget}")
			awaitEvicted()
			w.settle(1, isOtherThan(old))
			s.must(differs("the first step", w.Events()[0].Kind, witness.Deleted))
		})
	}
}

func TestWarningsNameWhatDefeatsASurge(t *testing.T) {
	s := newScene(t, nodes(2))
	web := deployment("web", 1).podSpec(`{volumes: [{name: scratch, emptyDir: {}}],
  containers: [{name: app, image: "app:v1", ports: [{containerPort: 80, hostPort: 8080}]}]}`)
	policy, _ := s.protect(web, 1, surgeOnDrain)
	tight := s.create(disruptionBudget("web", "minAvailable: 1"))
	s.create(disruptionBudget("web", "maxUnavailable: 1").named("second"))
	s.awaitWarning(policy, "HostPort")
	s.awaitWarning(policy, "EmptyDir")
	s.awaitWarning(policy, "PDBAllowsNothing", "PDB web", "Karpenter")
	s.awaitWarning(policy, "PDBOverlap", "second", "web")

	s.remove(tight)
	s.edit(web, templateImage(imageV2), "template: {spec: {volumes: null}}")
	s.awaitStatus(policy, func(now status) error { return differs("warnings", now.Warnings, nil) })
}

func TestAPDBStillHoldsAClearedPod(t *testing.T) {
	s := newScene(t, nodes(2))
	policy, w := s.protect(deployment("web", 1), 1, surgeOnDrain)
	pdb := s.create(disruptionBudget("web", "minAvailable: 2"))
	s.awaitBudgetStatus("web", 1)
	old := w.Pods()[0]
	s.refused(s.evict(old.Name))
	s.awaitWaiting(policy, "EvictionRefused", "disruption budget")
	w.saw(0, witness.Deleted)
	s.remove(pdb)
	w.settle(1, isOtherThan(old))
	w.within(1, 2)
}

func TestTheOwnersCountWinsInMidSurge(t *testing.T) {
	forDrainables(t, func(s *scene, build drainable) {
		web := build(1)
		holder, w := s.protect(web, 1, surgeOnDrain)
		old, letGo := w.Pods()[0], s.holdNewPods()
		awaitEvicted := s.drainNodeOf(old)
		w.await(1, "starting pod", isStarting)
		s.edit(web, "replicas: 3")
		letGo()
		awaitEvicted()
		s.awaitAsItBegan(web.spec("replicas: 3"))
		w.settle(3, isOtherThan(old))
		// A stand-in that is about to join its ReplicaSet leaves the drain to another, for which the default maxSurge has room.
		w.within(1, 4+map[string]int{"Deployment": 1}[web.GetKind()])
		s.awaitReady(holder)
	})
}
