package plan

import (
	"fmt"
	"slices"
)

// Under ByRole a group is updated by giving it a turn, in which its roles replace their own replicas.
// The guards admit a turn as they admit any update, and it counts against the budget until the group is whole again.

func (l *layout) hasTurn(group int) bool { return slices.Contains(l.Memory.Turns, group) }

// assignTurns ends the turns that are over, and marks the groups that need one.
func (l *layout) assignTurns() {
	// A group that the step leaves out keeps its surge, as under a pause, and so cannot wait for that to go.
	midway := func(role *layout) bool {
		return role.tally.Terminating > 0 || len(role.drains) == 0 && !l.closed(role.role.Group) && role.has(func(r *replica) bool { return r.temporary })
	}
	l.memory.Turns = slices.DeleteFunc(l.memory.Turns, func(ordinal int) bool {
		group := l.at(ordinal)
		return l.Control != ByRole || l.slotAt(ordinal) == nil || group.available() && !l.needsTurn(group) && !slices.ContainsFunc(l.roles[ordinal], midway)
	})
	for _, group := range l.replicas {
		switch {
		case l.Control != ByRole || !group.live() || group.Failed || group.cause != noCause || !l.needsTurn(group):
		case len(l.holds) > 0:
			l.held++
		case !l.hasTurn(group.Ordinal):
			group.cause = forUpdate
		}
	}
}

// needsTurn is false of a group that the step leaves out, which could do nothing with one.
func (l *layout) needsTurn(group *replica) bool {
	return !l.closed(group.Ordinal) && slices.ContainsFunc(l.roles[group.Ordinal], func(role *layout) bool {
		return role.outdated > 0 || role.awaitsCount() || role.role.Retired && !role.gone()
	})
}

// busy reports whether a group is in its turn or being drained, so that the budget cannot count on what is left of it.
func (l *layout) busy(group *replica) bool {
	begun := func(d *drain) bool { return d.from == nil || d.from.cleared }
	return l.hasTurn(group.Ordinal) || slices.ContainsFunc(l.drains, func(d *drain) bool { return d.Ordinal == group.Ordinal && begun(d) }) ||
		slices.ContainsFunc(l.roles[group.Ordinal], func(role *layout) bool { return slices.ContainsFunc(role.drains, begun) || role.inHooks() })
}

// shortensGroup reports whether a change to a role's replica leaves its group short, or shorter.
func (a *admission) shortensGroup(c change) bool {
	short := a.available < a.budget.Wanted || a.available == a.budget.Wanted && c.staysAvailable()
	return a.group != nil && a.group.up() && !a.group.charged && c.up() && short && a.budget.Wanted > 0
}

// queuedForMend reports whether a group has every role, and only its own turn can make it whole. It must not hold back the turn before it.
func (l *layout) queuedForMend(g *replica) bool {
	return len(l.Memory.Turns) > 0 && !l.hasTurn(g.Ordinal) && g.up() && !g.roleDown && l.needsNewRevision(g)
}

// groupGuard makes a change within a role pay from the budget of groups too.
func groupGuard(a *admission, c change) *Wait {
	// Under unit Group a role sees no clearances, so its surplus may be what stands in for a replica that was cleared under unit Role.
	if g := a.group; g != nil && a.set.Control != ByRole && g.Eviction.Cleared && c.cause == forScaleIn && c.up() {
		return a.refuse(c, DrainGrant, "%s stays while %s is cleared for eviction", c.Name, g.Name)
	}
	if !a.shortensGroup(c) {
		return nil
	}
	set, floor, reason := a.set, a.set.budget.floorWithoutSurge(), GrantPending
	if c.cause == forDrain {
		reason = DrainGrant
	}
	// The group may have turned whole with that, and only a whole one can then make up for it. The next plan will know.
	if !a.group.Ready && set.available < floor && slices.ContainsFunc(set.roles[a.group.Ordinal], func(role *layout) bool { return role.rejoined }) {
		return a.refuse(c, reason, "%s%s goes once %s has been counted anew", set.culprit(), c.Name, a.group.Name)
	}
	inTurn := c.cause != forDrain && a.group.Ready && set.hasTurn(a.group.Ordinal)
	if left := set.leftWithout(change{replica: a.group, cause: c.cause}); left >= floor || inTurn && left+set.count(set.queuedForMend) >= floor {
		return nil
	}
	return a.refuse(c, reason, "%s%s would leave %s short; %d of %d groups are available, and %d must be",
		set.culprit(), c.Name, a.group.Name, set.available, set.budget.Wanted, floor)
}

// awaitsCount reports whether a role is to take a new count in its group's turn. A partition keeps its count with its replicas.
func (l *layout) awaitsCount() bool {
	return l.role != nil && l.role.NextCount != nil && !slices.ContainsFunc(l.slots, func(s slot) bool { return s.protected && s.pin != l.Update })
}

// shrinks reports whether that count is lower. Its new replicas may then be larger, so none is updated before, not even a broken one.
func (l *layout) shrinks() bool {
	return l.role.NextCount != nil && *l.role.NextCount < l.Wanted && l.partition(l.Wanted) == 0
}

// reshapes reports whether it takes the count now. From 2 replicas of 4 GPUs to 4 of 2 it grows once the old ones are gone,
// and the other way round it shrinks first. A role that runs nothing yet needs no turn.
func (l *layout) reshapes() bool {
	return l.awaitsCount() && len(l.set.holds) == 0 && !l.set.closed(l.role.Group) && (l.set.hasTurn(l.role.Group) || len(l.replicas) == 0 && len(l.pins()) == 0) &&
		(l.shrinks() && (l.order.awaits == nil || l.has(l.outdatedAndBroken)) || l.outdated == 0 && !l.has(func(r *replica) bool { return !r.updated && r.holds }))
}

// waitsForTurn is the hold on a role whose group has no turn. A broken replica serves nothing, and so need not wait.
func (l *layout) waitsForTurn() hold {
	message := fmt.Sprintf("its group waits for its turn, which %d others have", len(l.set.Memory.Turns))
	return hold{Wait: Wait{Reason: GrantPending, Message: message}, exempts: l.mendsAtOnce}
}

func (l *layout) mendsAtOnce(r *replica) bool { return l.needsNewRevision(r) && !l.shrinks() }

func (l *layout) outdatedAndBroken(r *replica) bool {
	return !r.updated && !r.standby && l.needsNewRevision(r)
}
