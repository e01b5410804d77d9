package simulator

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"changeover.dev/changeover/api/v1alpha1"
)

// witnessRest checks a workload that has settled. If it says that it has nothing left to do, it must have left no marks,
// and neither this process nor the next may write.
func (t *trial) witnessRest() {
	top := t.census()
	if t.halted || !t.Up() {
		return
	}
	if t.witnessUndone(top, t.resting()); !t.resting() {
		return
	}
	for _, object := range t.Server.everything() {
		pod, isPod := object.(*corev1.Pod)
		if isPod && IsPuller(pod) && t.state() == "Complete" {
			t.fail("marks", "puller %s is left", pod.Name)
		}
		for _, mark := range []string{
			v1alpha1.AnnotationEvictionRequested, v1alpha1.AnnotationCleared, v1alpha1.AnnotationDetached, v1alpha1.AnnotationInPlace,
			v1alpha1.AnnotationSurge, v1alpha1.AnnotationQuotaSeen, v1alpha1.AnnotationGranted, v1alpha1.LabelMarked,
			v1alpha1.AnnotationEvictionOptions, evictionInProgress,
		} {
			if object.GetLabels()[v1alpha1.LabelHeld] != "" && t.steer {
				continue // the hold must be there before the next edit
			}
			if object.GetAnnotations()[mark]+object.GetLabels()[mark] != "" && (!isPod || object.GetDeletionTimestamp() == nil) {
				t.fail("marks", "%s is left with %s", object.GetName(), mark)
			}
		}
	}
	t.witnessSharesAtRest(top)
	t.witnessMovable()
	t.witnessOwners()
	if t.state() == "Complete" {
		t.witnessNoSplit()
	}
	if t.drained, t.largestCount = slices.ContainsFunc(top.replicas, t.cordoned), t.main.replicas; t.state() == "Complete" {
		t.recast, t.counted, t.mostTurns, t.unitChanged, t.unlisted = [3]bool{}, nil, 0, false, false
	}

	const watch = resync + resync/2
	writes, began := t.writes, t.now
	t.crashAt, t.refused.to, t.lingering = 0, 0, nil
	t.Run(watch)
	t.Crash()
	t.Start()
	if t.Run(time.Minute); t.writes > writes {
		t.fail("rest", "the operator writes %d times with nothing to do", t.writes-writes)
	}
	t.began = t.began.Add(t.now.Sub(began))
}

// witnessEnd checks a run whose faults are over and whose spec can be met.
func (t *trial) witnessEnd() {
	top := t.census()
	object, status := t.object()
	if t.halted || t.remountsWait(top) {
		return
	}
	if i := slices.IndexFunc(t.pods, func(pod *corev1.Pod) bool { return bad(imageOf(pod)) }); i >= 0 && t.steer && !t.forgetful {
		t.fail("unproven", "%s stays on %s, which never had an available replica; the waits are %v", t.pods[i].Name, imageOf(t.pods[i]), status.Waiting)
		return
	} else if i >= 0 && t.forgetful && slices.ContainsFunc(top.withRoles(), func(l *level) bool { return l.partition != "" }) {
		return // without its memory the operator cannot tell a bad revision from one whose pods a restore has just made, and obeys the partition
	}
	if !meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionReady) || status.ObservedGeneration != object.GetGeneration() {
		t.fail(when(t.forgetful, "memory")+when(!t.forgetful, "deadlock"), "it ends as %s with the waits %v", t.state(), status.Waiting)
		return
	}
	for _, l := range top.withRoles() {
		t.witnessLevelAtEnd(l)
	}
	t.witnessSizes(top)
	for _, set := range t.roleSets {
		if replicas, scaled := t.autoscaled[set.UID]; scaled && int(*set.Spec.Replicas) != replicas {
			t.fail("end", "an autoscaler has set %s to %d, and it ends at %d", set.Name, replicas, *set.Spec.Replicas)
		}
	}
}

func (t *trial) witnessLevelAtEnd(l *level) {
	// A group that a partition protects keeps its roles and their counts.
	// Where a role's partition keeps a step's groups from their update, the others wait too.
	bounded := t.byRole && t.stepping() && t.state() == "Partitioned"
	bounded = bounded || t.behindAPartition(l)
	protected := l.group != nil && (bounded || !l.group.updated && (t.mainLimits().partition != "" || l.partition != ""))
	present := slices.DeleteFunc(slices.Clone(l.replicas), func(r *replica) bool {
		return len(r.pods) > 0 && !slices.ContainsFunc(r.pods, func(pod *corev1.Pod) bool { return !t.abandoned(pod, t.now) })
	})
	n := count(present, isAvailable)
	if _, surge := l.budget(l.most); bounded && l.group != nil && n == len(present) && n > l.most && n <= l.most+surge {
		return // a group that the step leaves out keeps the surge of an earlier turn, as under a pause
	}
	if n != len(present) || (n != l.wanted || l.group != nil && l.most != l.wanted) && (!protected || n != l.most && n != l.wanted) {
		t.fail("end", "%s has %d replicas, %d of them available, and wants %d to %d", l.name, len(present), n, l.wanted, l.most)
	}
	if i := slices.IndexFunc(present, func(r *replica) bool { return !r.needed() }); i >= 0 && !protected {
		t.fail("end", "%s should be gone", present[i].name)
	}
	if l.group != nil && !l.role.present && (t.byRole && !bounded || !protected) {
		t.fail("end", "%s should be gone with its role", l.name)
	}
	updatesItself := t.steer && (!t.grouped() || t.byRole == (l.group != nil)) && !bounded
	if old := count(present, func(r *replica) bool { return !r.updated }); updatesItself && old > l.protected(l.most) {
		t.fail("end", "%s has %d outdated replicas, and a partition of %d", l.name, old, l.protected(l.most))
	}
}
