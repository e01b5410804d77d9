package plan

import "slices"

// A role that has left the spec is a part of its group like any other until it retires, which is a step of the rollout.

// dismissed reports whether the last plan had such a role go, so that its group is whole without it.
func (s *situation) dismissed() bool {
	return s.role.Retired && (s.Wanted == 0 || s.Memory.Size == 0 && s.Memory.Update != "")
}

// gone reports whether it has had all its replicas stopped.
func (s *situation) gone() bool { return s.Wanted == 0 || s.dismissed() && !s.has((*replica).live) }

// retires reports whether it goes now. It may have been renamed, or merged into another, so it goes last
// in its group's turn, unless none of its replicas can run. Only a pause keeps one that was never any good.
func (l *layout) retires() bool {
	if l.role == nil || !l.role.Retired {
		return false
	}
	set, proven := l.set, l.role.InCurrent && !l.set.memory.Unproven
	// A role that has served may only be waiting for a node, as after a drain.
	useless := len(l.replicas) > 0 && !l.has(func(r *replica) bool {
		return r.Trouble == nil || (proven || l.role.Reached != nil) && !l.reached(later(r.Since, r.Renewed).Add(set.Rollout.ProgressDeadline))
	})
	due := set.hasTurn(l.role.Group) && !slices.ContainsFunc(l.siblings, (*situation).behind) && (l.group == nil || !l.group.Incomplete)
	free := len(set.holds) == 0 && !set.closed(l.role.Group)
	return l.gone() || free && (due || useless) || useless && !proven && !set.Rollout.Paused
}

// hasYetToGo reports whether such a role is work that the rollout has left, which it is until its PodSet is deleted or is to stay.
func (l *layout) hasYetToGo() bool {
	if l.role == nil || !l.role.Retired || l.role.MayReturn && l.gone() {
		return false
	}
	return l.retiring || !l.set.closed(l.role.Group)
}

// behind reports whether a role that stays is yet to be available, and as updated as its partition allows.
// It goes by places, since a drain's standby runs the revision of the place that it stands by for.
func (s *situation) behind() bool {
	kept := map[int]bool{}
	for _, pin := range s.Memory.Pins {
		if pin.Protected && pin.Revision != s.Update {
			kept[pin.Ordinal] = true
		}
	}
	for _, move := range s.Memory.Moves {
		if kept[move.Ordinal] && move.Replacement != nil {
			kept[*move.Replacement] = true
		}
	}
	places := setOf(s.OrdinalsOf(s.Wanted))
	return !s.role.Retired && (s.count((*replica).available) < s.Wanted || s.role.NextCount != nil && len(kept) == 0 ||
		s.has(func(r *replica) bool {
			return r.live() && !r.updated && !kept[r.Ordinal] && (!s.Stable || places[r.Ordinal])
		}))
}
