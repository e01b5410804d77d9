package simulator

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"changeover.dev/changeover/api/v1alpha1"
)

// witnessFloor demands that so many other replicas count.
func (t *trial) witnessFloor(r *replica, floor int, counts func(*replica) bool) {
	t.demandOthers("floor", r, floor, counts)
}

func (t *trial) demandOthers(promise string, r *replica, floor int, counts func(*replica) bool) {
	// With its memory, the operator has lost which replicas are in their hooks.
	forgotten := t.forgetful && len(t.beforeStop) > 0
	if unseen, edits := t.unseen(); !edits && !forgotten && r.others(counts)+unseen < floor {
		t.fail(promise, "taking %s leaves %d, and %d must be left", r.name, r.others(counts), floor)
	}
}

// floorFor lets a drain that does not surge, or no longer does, take one replica whatever the budget.
func (t *trial) floorFor(r *replica, forDrain bool) int {
	l := r.level
	if !forDrain {
		if t.surgeFirst && r.needed() && !r.updated && !t.history(l).current[l.role.version()] {
			return l.wanted
		}
		return l.floor()
	}
	late := t.anyPod(r, func(n *podNotes) bool {
		return !n.asked.IsZero() && !t.now.Before(n.asked.Truncate(time.Second).Add(t.drainTimeout))
	})
	if t.drain == "Surge" && (t.hold || !late && !t.cannotSurge && !t.recreate && !t.overruled) {
		return l.floor()
	}
	return min(l.floor(), l.wanted-1)
}

// witnessBudget judges the moment at which a replica or a group stops.
func (t *trial) witnessBudget(r *replica, forDrain bool) {
	floor := t.floorFor(r, forDrain)
	switch {
	case r.roles != nil && t.lastRetirement.Equal(t.now):
		// A retirement may shorten one group whatever the budget. The plan admits it after this stop, and writes it before.
		t.witnessGroupBudget(r, min(floor, r.level.wanted-1))
	case r.roles != nil:
		t.witnessGroupBudget(r, floor)
	case r.level.group != nil && (!r.level.role.present || !r.level.group.needed()):
		if !forDrain {
			t.witnessRoleRemoval(r)
		}
	case r.level.group != nil && !t.byRole && r.level.group.has(v1alpha1.AnnotationCleared): // its group has paid for it
	case r.available:
		t.witnessFloor(r, floor, isAvailable)
		t.witnessSlot(r)
	case r.ready:
		// Replicas in their hooks have paid for their slot, and do not block each other.
		t.witnessFloor(r, floor, func(other *replica) bool { return other.serving && !other.has(v1alpha1.AnnotationCleared) })
		t.witnessSlot(r)
	case !forDrain && r.needed():
		t.witnessBroken(r, floor)
	}
	if !forDrain {
		t.witnessScaleIn(r)
	}
}

// witnessBroken judges the stop of an unready replica. One that has served costs budget until it is broken,
// and from then on goes with only so many others.
func (t *trial) witnessBroken(r *replica, floor int) {
	l := r.level
	unready := slices.DeleteFunc(slices.Clone(r.pods), serves)
	// Kubernetes keeps times to the second, so a pod that was Ready only within a second of its start cannot be told from one that never was.
	neverReady := func(pod *corev1.Pod) bool {
		return !t.notes(pod).wasReady || !readySince(pod).After(pod.Status.StartTime.Add(time.Second))
	}
	if slices.ContainsFunc(unready, neverReady) || r.others(func(other *replica) bool { return other.serving }) >= floor || t.blind() ||
		t.anyPod(r, func(n *podNotes) bool { return n.shed }) || len(t.beforeStop)+len(t.afterReady) > 0 && t.shaken() {
		return
	}
	brokenAfter := duration(cmp.Or(t.brokenAfter, when(l.stable, "2m"), "0s"))
	if !slices.ContainsFunc(unready, func(pod *corev1.Pod) bool { return crashLoops(pod) || !t.now.Before(readySince(pod).Add(brokenAfter)) }) {
		t.fail("floor", "%s is stopped with no budget, and is not broken yet", r.name)
	}
	unavailable, surge := l.budget(l.most)
	going := r.others(func(other *replica) bool {
		return slices.ContainsFunc(other.pods, func(pod *corev1.Pod) bool { return t.notes(pod).culled && !t.abandoned(pod, t.now) })
	})
	if most := max(1, unavailable+surge, when(t.surgeFirst, l.most)); going >= most {
		t.fail("broken", "%s is stopped while %d other broken replicas are stopping, and %d may be at a time", r.name, going, most)
	}
	t.eachPod(r, func(n *podNotes) { n.culled = true })
}

// witnessScaleIn demands that the last replica that serves stays, unless it holds the room that a wanted one needs.
func (t *trial) witnessScaleIn(r *replica) {
	l := r.level
	surplus := !r.needed() && (l.stable && (r.updated || l.most == l.wanted) || !l.stable && r.updated && !slices.Contains(l.listed, r.ordinal))
	if !surplus || l.wanted == 0 || l.floor() == 0 && !r.updated || t.room+t.quota > 0 || l.group != nil && (!l.role.present || !l.group.needed()) {
		return
	}
	missing := l.stable && r.others(func(other *replica) bool { return other.live && other.needed() }) < l.wanted
	_, surge := l.budget(l.most)
	if t.surgeFirst && r.others(func(other *replica) bool { return other.live && !other.updated }) > 0 {
		surge = max(surge, l.most)
	}
	if (r.ready || t.surelyServesPartly(r)) && (!missing || t.footprint(l) < l.wanted+surge) {
		t.demandOthers("scale-in", r, 1, func(other *replica) bool {
			return slices.ContainsFunc(other.leaves(), func(leaf *replica) bool { return leaf.ready })
		})
	}
}

// witnessEviction demands a clearance for each eviction of a pod that serves.
func (t *trial) witnessEviction(r *replica, pod *corev1.Pod) {
	if t.drain != "" && t.Up() && serves(pod) && pod.Annotations[v1alpha1.AnnotationCleared] != string(pod.UID) && r.live && !t.blindToEdits() {
		t.fail("drain", "%s is evicted without a clearance", pod.Name)
	}
}

// blindToEdits reports whether the webhook's cache lacks an edit, or a pod that is new.
func (t *trial) blindToEdits() bool {
	return slices.ContainsFunc(t.Unseen(), func(c Change) bool {
		_, isPod := c.Object().(*corev1.Pod)
		_, isNode := c.Object().(*corev1.Node)
		return !isPod && !isNode && (c.By == User || c.Before == nil)
	})
}
