package simulator

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"changeover.dev/changeover/api/v1alpha1"
)

type groupNotes struct {
	// turns holds the groups that an update under unit Role has left short.
	turns map[string]bool
	// mostTurns is the largest budget since the last rest. A turn that has been given is not taken back.
	mostTurns int
	// shapes holds, by PodSet, what a role had when one edit changed both its template and its count.
	shapes map[string]shape
}

type shape struct {
	version string
	count   int
}

func (t *trial) noteGroups(top *level) {
	for _, g := range top.replicas {
		for _, l := range g.roles {
			had, known := t.had[l.name]
			if ready := count(l.replicas, func(r *replica) bool { return r.ready }); !g.live {
				delete(t.had, l.name)
			} else if ready >= l.wanted && (!known || had != l.wanted) && (!known || l.wanted < had || g.complete) {
				t.had[l.name], t.counted = l.wanted, nil
			}
		}
		if g.roles != nil && g.ready {
			delete(t.turns, g.name)
			t.eachPod(g, func(n *podNotes) {
				n.wasWhole, n.wasSurelyWhole = true, n.wasSurelyWhole || g.complete && g.serving && !t.blind() && t.Up()
			})
		}
	}
}

// surelyServesPartly reports whether a group has been whole, and still has a Ready replica of every role.
func (t *trial) surelyServesPartly(g *replica) bool {
	idle := func(l *level) bool {
		return l.most > 0 && !slices.ContainsFunc(l.replicas, func(r *replica) bool { return r.ready })
	}
	return g.roles != nil && t.anyPod(g, func(n *podNotes) bool { return n.wasSurelyWhole }) && !slices.ContainsFunc(g.roles, idle) && t.recast == [3]bool{}
}

// mayServePartly leaves out an updated group with a role that was never whole, and one with a role that is wholly down.
func (t *trial) mayServePartly(g *replica) bool {
	down := func(l *level) bool {
		return t.had[l.name] > 0 && l.wanted > 0 && l.role.present && !slices.ContainsFunc(l.replicas, func(r *replica) bool { return r.ready })
	}
	unproven := func(l *level) bool { return t.had[l.name] < l.wanted }
	return !slices.ContainsFunc(g.roles, down) && slices.ContainsFunc(g.leaves(), func(r *replica) bool { return r.ready }) && (t.byRole || !g.has(v1alpha1.AnnotationCleared)) &&
		(!g.updated || g.ready || !slices.ContainsFunc(g.roles, unproven) || t.anyPod(g, func(n *podNotes) bool { return n.wasWhole }))
}

func (t *trial) witnessGroupBudget(g *replica, floor int) {
	if g.complete {
		t.witnessFloor(g, floor, isAvailable)
	} else if t.surelyServesPartly(g) {
		t.demandOthers("partly", g, floor, t.mayServePartly)
	}
}

// witnessSlot demands a slot of the groups' budget for a stop in one role that leaves a group short, or shorter.
func (t *trial) witnessSlot(r *replica) {
	g := r.level.group
	if g == nil || r.others(isAvailable) >= r.level.wanted || !t.byRole {
		return
	}
	queued := func(l *level) bool { // a broken role that shrinks in its turn is mended only then
		return l.most != l.wanted && slices.ContainsFunc(l.replicas, func(other *replica) bool { return !other.updated && !other.ready })
	}
	if slices.ContainsFunc(g.level.withRoles()[1:], queued) {
		return
	}
	if floor := min(g.level.floor(), g.level.wanted-1); g.complete && g.available {
		t.demandOthers("slot", g, floor, isAvailable)
	} else if !g.ready && t.surelyServesPartly(g) {
		t.demandOthers("slot", g, floor, t.mayServePartly)
	}
}

func (t *trial) witnessTurn(g *replica) {
	surplus := count(g.level.replicas, func(other *replica) bool { return other.live && !other.needed() })
	if most, _ := g.level.budget(g.level.wanted); !t.turns[g.name] && len(t.turns) >= max(most, t.mostTurns)+surplus && !t.forgetful {
		t.fail("turns", "%s begins its update while %d other groups are in the middle of theirs", g.name, len(t.turns))
	}
	t.turns[g.name] = true
}

// witnessRoleRemoval demands that a role that has left the spec serves until the group's other roles do.
func (t *trial) witnessRoleRemoval(r *replica) {
	g := r.level.group
	if !r.ready || !r.needed() || !g.needed() || !t.byRole || t.blind() || slices.ContainsFunc(r.level.replicas, func(other *replica) bool { return !other.live }) {
		return
	}
	updating := slices.ContainsFunc(g.pods, func(pod *corev1.Pod) bool { return t.notes(pod).doomed }) // perhaps by the same plan
	if t.paused || t.halts() || t.freezes(g.level) || !g.serving && !updating {
		t.fail("roles", "%s goes while the set is on hold or the other roles of its group are not available", r.name)
	}
}

func (t *trial) noteShapes(before *settings, was *level) {
	for _, l := range was.withRoles()[1:] {
		old, now := before.role(l.role.name), t.role(l.role.name)
		switch {
		case old.version() == now.version() && old.replicas == now.replicas && old.present == now.present && before.byRole == t.byRole:
		case old.version() != now.version() && old.replicas != now.replicas && min(old.replicas, now.replicas) > 0 && now.present && before.byRole == t.byRole &&
			l.wanted == l.most && l.group.updated && l.group.complete && l.group.serving && t.Up() && t.settled(before):
			t.shapes[l.name] = shape{old.version(), old.replicas}
		default:
			delete(t.shapes, l.name)
		}
	}
}

// settled reports whether the operator had acted on all edits before the latest.
func (t *trial) settled(before *settings) bool {
	object, status := t.object()
	return status.ObservedGeneration == object.GetGeneration()-1 && before.main.replicas == t.main.replicas && !t.forgetful
}

// keptShape returns the count that a role must keep for now, if there is one.
func (t *trial) keptShape(l *level, version string) (int, bool) {
	s, noted := t.shapes[l.name]
	return s.count, noted && s.version == version && l.group.needed() && !t.blind() && !t.forgetful && (!t.byRole || l.partition == "")
}

func (t *trial) witnessGrownShape(l *level, pod *corev1.Pod) {
	version := pod.Labels[versionLabel]
	running := 1 + count(l.replicas, func(r *replica) bool { return r.live && r.version == version })
	if kept, noted := t.keptShape(l, version); noted && running > kept+when(t.drained && t.byRole, l.most)+len(l.listed) {
		t.fail("shape", "%s grows to %d replicas on %s, where it had %d", l.name, running, version, kept)
	}
}

func (t *trial) witnessShrunkShape(r *replica) {
	if slices.Contains(r.level.listed, r.ordinal) || t.unlisted && !r.needed() { // The user has asked for it by name.
		return
	}
	if kept, noted := t.keptShape(r.level, r.version); noted && !t.byRole && r.others(func(other *replica) bool { return other.live }) < kept {
		t.fail("shape", "%s goes before the turn of its group, which had %d of them", r.name, kept)
	}
}
