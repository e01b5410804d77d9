package plan

import "slices"

// hold stops all updates. Healing, scaling and drains go on under it.
type hold struct {
	Wait
	// exempts picks the broken replicas that need not wait for it. It is nil for a hold that only a person ends.
	exempts func(*replica) bool
	// quiet says that the set's own status accounts for it.
	quiet bool
	// finishes says that an update which has begun goes on.
	finishes bool
}

// halts reports whether the hold lets no update through, not even that of a broken replica or one that has begun.
func (h hold) halts() bool { return h.exempts == nil && !h.quiet && !h.finishes }

// findHolds returns the holds in force, the one to report first.
func (l *layout) findHolds() (holds []hold) {
	if l.Owner.Paused {
		return []hold{{Wait: Wait{Reason: Paused, Message: "the workload's own rollout is paused"}}}
	}
	// The roles of a group that is restarting may be in mid-rollout, and no pod shows it.
	if !l.Rollout.Steer || !l.unfinished() && (l.Control != ByRole || len(l.empty) == 0) {
		return nil
	}
	if l.role != nil {
		return l.holdsOnRole()
	}
	if holds = l.holdsOfTrial(); l.Rollout.Paused {
		holds = append(holds, hold{Wait: Wait{Reason: Paused, Message: "the rollout is paused"}})
	}
	if rejection := l.templateRejection(); rejection != nil {
		holds = append(holds, hold{Wait: *rejection})
	}
	if l.Rollout.After != nil && !l.RollsBack() && !l.skipped(SkipAfter) {
		holds = append(holds, hold{Wait: *l.Rollout.After, exempts: l.needsNewRevision})
	}
	return append(holds, l.holdsOfSchedule()...)
}

// holdsOnRole are those on its set, a step that leaves its group out, a role that goes first, and the lack of a turn. A group that is new starts without one.
func (l *layout) holdsOnRole() []hold {
	switch {
	case l.set.Control != ByRole || l.role.Retired:
		return []hold{{quiet: true}}
	case l.set.closed(l.role.Group):
		// What an abandoned revision has broken returns on the current one.
		abandoned := func(r *replica) bool { return r.Revision != l.memory.Current && l.needsNewRevision(r) }
		return append(slices.Clone(l.set.holds), hold{quiet: true, exempts: abandoned})
	case l.set.hasTurn(l.role.Group) && l.order.awaits != nil:
		return append(slices.Clone(l.set.holds), l.waitsForRole())
	case l.set.hasTurn(l.role.Group) && !l.shrinks() || l.Memory.Update == "" && len(l.replicas) == 0:
		return l.set.holds
	default:
		return append(slices.Clone(l.set.holds), l.waitsForTurn())
	}
}

func (l *layout) heldForGood() bool {
	return slices.ContainsFunc(l.holds, func(h hold) bool { return h.exempts == nil || h.quiet })
}

// holdsBack reports whether a hold applies to an outdated replica.
func (l *layout) holdsBack(r *replica) bool {
	return slices.ContainsFunc(l.holds, func(h hold) bool { return (h.exempts == nil || !h.exempts(r)) && (!h.finishes || !r.begun) })
}

// keptSurge is the part of the spare that is refilled when it is lost. While places run a revision that is neither current
// nor wanted, those may be the surge. So no loss is charged to it, or an abandoned revision would inherit the lost place.
func (l *layout) keptSurge(slots []slot) int {
	if l.Stable || len(l.holds) == 0 || l.Memory.Spare == nil {
		return 0
	}
	abandoned := countOf(slots, func(s slot) bool {
		return !s.protected && !slices.Contains([]string{"", l.memory.Current, l.Update}, s.pin) && (s.occupant == nil || s.occupant.cause != forUpdate)
	})
	scaledOut := max(0, l.budget.Wanted-l.Memory.Size)
	return max(0, min(abandoned, *l.Memory.Spare-scaledOut, l.budget.MaxSurge))
}

// spare is the surge that was in flight when updates were put on hold. A pause must not remove it, and
// a scale-in under the pause must still take effect: so it is remembered, and only ever shrinks.
func (l *layout) spare() int {
	if len(l.holds) == 0 {
		l.memory.Spare = nil
		return 0
	}
	vacant := l.vacancies()
	forDrains := countOf(l.drains, func(d *drain) bool { return d.from != nil && l.replacementOf(d) != nil })
	if l.Stable {
		vacant = countOf(l.slots, func(s slot) bool { return !s.occupant.live() })
		// The surge may stand by for a while, also once its revision has been abandoned.
		forDrains = l.count(func(r *replica) bool {
			return r.live() && r.standby && !r.updated && (l.Memory.Spare == nil || r.Revision == l.memory.Current)
		})
	}
	places := l.count(func(r *replica) bool { return r.live() && (l.Stable || !r.listed) }) + vacant - forDrains
	spare := places - max(l.budget.Wanted, l.Memory.Size)
	if l.Memory.Spare != nil {
		spare = min(*l.Memory.Spare, max(places-l.budget.Wanted, l.keptSurge(l.slots)))
	}
	outdated := l.count(func(r *replica) bool { return r.live() && !r.updated }) + vacant - l.partition(l.budget.Wanted)
	if l.Stable && l.onlyScheduled() {
		spare = 0 // a temporary replica would otherwise run all through a freeze
	}
	l.memory.Spare = new(max(0, min(spare, outdated, l.budget.MaxSurge)))
	return *l.memory.Spare
}
