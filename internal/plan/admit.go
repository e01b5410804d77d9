package plan

import (
	"cmp"
	"slices"
	"time"
)

// change is a proposal to stop one replica.
type change struct {
	*replica
	// cause hides the replica's own, since a drain or a restart may come before its update.
	cause  cause
	moment moment
	// floor is the fewest replicas that must stay available.
	floor int
}

// admission is the third stage: the changes of one level that may go ahead now.
type admission struct {
	*layout
	// set is the first level, also of itself. It asks the application and keeps the pace for all.
	set *admission
	account

	admitted []change
	// revoked lists the cleared replicas that may no longer go, and returns says that a borrowed replica may.
	revoked []*replica
	returns bool

	// contender is the first drain that waits for a slot that a rollout could take.
	contender *drain
	// drainsFloor is the highest floor under which this plan has cleared a replica.
	drainsFloor int
	// handOff is the change for which leadership has to move.
	handOff *change
	// favoured is the starved replica that gets the next free quota.
	favoured *replica
	// overweight is the first side whose weight keeps a replica that is to go.
	overweight string
	// explained holds the reasons that have been given for an update's or a scale-in's wait.
	explained map[Reason]*Wait
	findings
}

// findings are what the guards work out once for all changes.
type findings struct {
	template      *Wait
	leader        *leaderVerdict
	checks        map[string]*Wait
	disrupted     []disruption
	disruptedAt   map[string]int
	surgeCounts   *surgeCounts
	worst         *string
	witnessIDs    []string
	downBefore    *int
	mending       *int
	mendingGroups map[int]bool
	blankStops    *int
	removingNow   bool
	templateSeen  bool
}

// admit serves restarts and drains on every level before any update, so that a drain takes the first slot that frees.
func admit(layouts []*layout) []*admission {
	levels := make([]*admission, len(layouts))
	for i, l := range layouts {
		levels[i] = &admission{layout: l, account: l.openAccount()}
		if levels[i].set = levels[0]; l.Rollout.TopologyKey != "" {
			levels[i].findDisruptions()
		}
	}
	for _, a := range levels {
		if !a.suspended() {
			a.admitRestarts()
			a.admitDrains()
		} else if a.group.live() && !a.group.taken {
			a.holdDrains()
		}
	}
	for _, a := range levels {
		if !a.suspended() {
			a.admitRollout()
			a.shed()
			a.shareQuota()
			a.yieldPlaces()
		}
	}
	return levels
}

// suspended reports whether a role must leave its replicas to its group, which has failed or is being stopped.
// A cleared group heals, since a PDB may need the pod that was evicted back before it lets the next one go.
func (a *admission) suspended() bool {
	g := a.group
	return g != nil && (!g.live() || g.Failed || g.taken && (!g.cleared || g.drain == nil))
}

// propose passes a change through the guards, and returns their refusal if there is one.
func (a *admission) propose(c change) *Wait {
	if refusal := a.guard(c); refusal != nil {
		return refusal
	}
	if c.lapsed() {
		*a.mending++
		if a.memory.LastMend = a.now.Truncate(time.Second); a.role != nil {
			a.set.mendingGroups[a.role.Group] = true
		}
	}
	if a.Control == ByRole && c.cause == forUpdate {
		a.memory.Turns = append(a.memory.Turns, c.Ordinal)
		a.openTurn(c.replica)
		return nil
	}
	if c.moment == begin {
		a.pay(c)
	} else if c.moment == stop && a.shortensGroup(c) {
		a.set.charge(a.group)
	}
	if c.moment == mend || a.hooksDone(c.replica) {
		a.take(c.replica)
	}
	a.admitted = append(a.admitted, c)
	return nil
}

// momentOf says how far a change to a sound replica has come.
func (a *admission) momentOf(r *replica) moment {
	if !r.paid() {
		return begin
	} else if a.hooksDone(r) {
		return stop
	}
	return inHooks
}

// pay notes a new change wherever a guard will look, so that a batch sees its own earlier picks.
func (a *admission) pay(c change) {
	if a.shortensGroup(c) {
		a.set.charge(a.group)
	}
	a.charge(c.replica)
	a.enterDomain(c.replica)
	a.memory.Whole = false
	if c.cause != forDrain && a.set.Rollout.StepInterval > 0 {
		a.set.removingNow, a.set.memory.LastRemoval = true, a.now
	}
	if counts := a.surgeCounts; counts != nil && c.cause == forUpdate {
		counts.going, counts.old = counts.going+1, counts.old-1
	}
	a.beginStop(c.replica, c.cause)
}

// admitRollout proposes updates and scale-ins.
func (a *admission) admitRollout() {
	rejected := slices.ContainsFunc(a.holds, func(h hold) bool { return h.Reason == TemplateRejected })
	refills := a.Control == Own && (a.set == a || a.set.Control == ByRole) && a.memory.Current != a.Update && a.hasOpenPlace()
	if a.set == a && rejected || refills {
		_ = a.set.tryTemplate() // asks again in due course, or before an empty place is given to the wanted revision
	}
	for _, r := range a.candidates() {
		c := change{replica: r, cause: r.cause, moment: a.momentOf(r), floor: a.budget.Floor()}
		if r.cause == forScaleIn && r.temporary && r.neverWhole && r.Trouble != nil {
			c.floor = a.budget.floorWithoutSurge() // a surge that never came about must not keep the room from the place that it was for
		} else if r.cause == forScaleIn {
			c.floor = max(c.floor, a.drainsFloor) // a drain that has just been cleared may count on this surplus
		}
		if a.holdsOwner() {
			c.floor += a.detached() // a stand-in has no place in a ReplicaSet until its drain frees one
		}
		if a.beyondAsking(r) {
			c.moment = mend
		}
		if refusal := a.propose(c); refusal != nil && a.explained[refusal.Reason] == nil {
			a.explained = with(a.explained, refusal.Reason, refusal)
			a.waitFor(r, refusal)
		}
	}
}

// hasOpenPlace reports whether a place lacks its replica, and has no pin to say what it returns on.
func (l *layout) hasOpenPlace() bool {
	pinned := countOf(l.slots, func(s slot) bool { return s.pin != "" && !s.occupant.live() })
	return pinned+l.count(func(r *replica) bool { return r.live() && !r.temporary }) < l.budget.Wanted
}

// beyondAsking reports whether a replica goes without the application's say. One that is to be scaled away
// and has merely turned unready may still hold data that its hooks must move.
func (a *admission) beyondAsking(r *replica) bool {
	if r.cause == forUpdate {
		return a.needsNewRevision(r)
	}
	return a.broken(r) && (r.health != unready && r.health != degraded || r.Incomplete || r.CrashLooping || !a.set.Application.HasSay() && !a.Application.HasSay())
}

// candidates returns the replicas to update or remove. What serves is stopped last, and otherwise the highest ordinal goes first.
func (a *admission) candidates() []*replica {
	var ranks [9][]*replica
	for _, r := range slices.Backward(a.replicas) {
		switch {
		case r.cause == noCause || r.taken:
		case r.health == updating && r.InPlace.Phase == Leaving && r.InPlace.Possible && r.cause == forUpdate: // it is under way
		case (r.evicting() && r.cause == forUpdate || r.cleared) && (r.up() && r.health != failed && r.drain != nil || !a.broken(r)): // its drain takes it
		default:
			rank := a.rank(r)
			ranks[rank] = append(ranks[rank], r)
		}
	}
	slices.SortStableFunc(ranks[3], func(a, b *replica) int {
		return cmp.Or(trueFirst(a.roleDown, b.roleDown), trueFirst(a.NeverReady, b.NeverReady), a.servingParts-b.servingParts)
	})
	return slices.Concat(ranks[:]...)
}

func (a *admission) rank(r *replica) int {
	switch {
	case r.health == degraded:
		return 3
	case a.broken(r):
		return 0
	case r.paid():
		return 1
	case !r.available():
		return 2
	case r.listed:
		return 4
	case r.cause == forScaleIn && !r.updated:
		return 5
	case r.cause == forScaleIn:
		return 8 // an updated surplus replica goes last, since the updates can spend its availability
	case a.entered(r.Domain):
		return 6
	default:
		return 7
	}
}

func (a *admission) waitFor(r *replica, refusal *Wait) {
	a.wait(Wait{Replica: r.Name, Reason: refusal.Reason, Message: refusal.Message, Skip: refusal.Skip})
}
