package plan

import (
	"fmt"
	"slices"
	"time"
)

// layout is the second stage: the slots of one level, the revision of each, and what the spec asks of each replica.
type layout struct {
	*situation
	// set is the first level, also of itself. roles are its other levels, by the ordinal of their group.
	set   *layout
	roles map[int][]*layout

	// holds say why no replica may be updated now.
	holds []hold
	// order is a role's standing towards those that are updated before it, and retiring says that it has left the spec and goes now.
	order    order
	retiring bool
	budget   Budget
	// batch is what the written budgets add up to, which surgeFirst overrides.
	batch      int
	surgeFirst bool

	// proven lists the revisions that have an available replica, while a rollout is under way.
	proven []string
	slots  []slot
	drains []*drain
	// lackStandby lists the drained slots that a temporary replica is to be made for, and surge is how many more the rollout may have.
	lackStandby []*slot
	surge       int
	// freshOrdinal counts up from nextOrdinal, past those that are reserved.
	nextOrdinal int
	reserved    map[int]bool
	tally       Tally
	// outdated counts the slots that the rollout has yet to move, and held those of them that a hold keeps.
	outdated, held int
	// skewed counts those that wait for another role.
	skewed int

	// rejoined says that a replica has passed its afterReady hooks since the first stage.
	rejoined bool

	stage stage
	// open holds the stable ordinals that the step lets run the wanted revision, and is nil where all may.
	open map[int]bool
	// sharedFailure is set while new replicas fail for what may not be their revision's fault.
	sharedFailure *Wait
	// routed says that traffic goes where this plan wants it.
	routed bool
	// awaited is the reason for which a trial goes on although no replica may be left to change.
	awaited Reason
	// holdings are those of a steered Deployment, by revision.
	holdings map[string]*holding
}

func assign(situations []*situation) []*layout {
	set := &layout{situation: situations[0]}
	set.set = set
	set.lay()
	levels := []*layout{set}
	for _, s := range situations[1:] {
		role := &layout{situation: s, set: set}
		role.lay()
		levels, set.roles = append(levels, role), with(set.roles, s.role.Group, append(set.roles[s.role.Group], role))
	}
	set.assignTurns()
	return levels
}

func (l *layout) lay() {
	l.followTarget()
	l.followTrial()
	l.order = l.findOrder()
	l.holds = l.findHolds()
	l.memory.Halted = slices.ContainsFunc(l.holds, hold.halts)
	l.resolveBudget()
	l.park()
	l.drains = l.findDrains()
	l.slots = l.findSlots()
	l.weighDrains()
	l.assignStandIns()
	l.assignCauses()
	l.followStops()
	l.tally = l.takeTally()
	l.route()
	l.takeStep()
}

// followTarget notices a new wanted revision, and settles which one counts as current.
func (l *layout) followTarget() {
	m := l.memory
	if m.Update == "" {
		// Nothing is remembered, as after a restore without status: the oldest replicas tell what ran before.
		if i := slices.IndexFunc(l.replicas, func(r *replica) bool { return r.side() != l.Update }); i >= 0 && m.Current == "" {
			m.Current = l.replicas[i].side()
		}
		l.retireOrdinals()
	}
	if m.Current == "" {
		m.Current, m.Unproven = l.Update, true
	}
	m.Unproven = m.Unproven && !l.has(func(r *replica) bool {
		return r.Revision == m.Current && (!r.NeverReady && !r.neverWhole || r.up() && !r.roleDown)
	})
	m.Shapes, m.Common = l.Shapes, l.Common
	if m.Update == l.Update {
		return
	}
	if i := slices.IndexFunc(l.replicas, func(r *replica) bool { return r.available() && r.Revision != "" }); m.Unproven && i >= 0 {
		m.Current, m.Unproven = l.replicas[i].Revision, false // an earlier one has come to work after all
	} else if m.Unproven {
		m.Current = l.Update // a revision that never worked is nothing to keep, or to go back to
	} else if l.Update != m.Current && l.allButRolledOut() {
		m.Current = m.Update
	}
	m.Update, m.Began = l.Update, l.now
	m.Restarts, m.LastRestart, m.Progress, m.Refilling = 0, time.Time{}, Progress{}, time.Time{}
}

// allButRolledOut reports whether the revision that was wanted until now reached every replica within the budget.
// If 1 of 100 stayed Pending, a partition would otherwise protect the next rollout's replicas on a revision that none runs.
func (l *layout) allButRolledOut() bool {
	last := l.memory.Update
	return !l.unproved(l.memory.Trial) && !slices.ContainsFunc(l.memory.Pins, func(p Pin) bool { return p.Revision != last }) &&
		!l.has(func(r *replica) bool { return r.live() && r.Revision != last }) &&
		l.count((*replica).available) >= Resolve(l.Rollout, l.memory.Size, l.Stable).leastProof()
}

// unfinished reports whether a rollout is under way, be it to a new revision or back to the current one.
func (l *layout) unfinished() bool {
	return l.memory.Current != l.Update || len(l.Memory.Pins)+len(l.Shapes) > 0 || l.has(func(r *replica) bool { return !r.updated })
}

func (l *layout) resolveBudget() {
	wanted := l.Wanted
	if l.Rollout.HoldScaleIn && l.memory.Size > wanted && wanted > 0 && l.rollingTowards(l.memory.Size) {
		wanted = l.memory.Size
		l.wait(Wait{Reason: ScaleInHeld, Message: fmt.Sprintf("keeping %d replicas until the rollout ends; then %d", wanted, l.Wanted)})
	}
	if l.retiring = l.retires(); l.retiring {
		wanted = 0
	}
	l.budget = Resolve(l.Rollout, wanted, l.Stable)
	l.batch = l.budget.Slots()
	if l.surgeFirst = l.Rollout.SurgeFirst && l.unfinished(); l.surgeFirst {
		l.budget.MaxSurge, l.budget.MaxUnavailable = wanted, 0
	}
	l.memory.Size, l.stage = wanted, l.stageOf(wanted)
}

// rollingTowards reports whether a rollout over so many replicas has neither ended nor come to rest nor stalled.
func (l *layout) rollingTowards(size int) bool {
	return l.unfinished() && !l.heldForGood() && !l.overdue() &&
		(l.count(func(r *replica) bool { return r.live() && !r.updated }) > l.partition(size) || l.count((*replica).available) < size)
}

// partition is how many of so many slots are protected, by the setting or by a step.
func (l *layout) partition(size int) int {
	return max(l.writtenPartition(size), size-l.stageOf(size).replicas)
}

// writtenPartition is ignored on the way back to the current revision. In a rollback that is the set's, since a role may have finished.
func (l *layout) writtenPartition(size int) int {
	if l.memory.Current == l.Update || l.set.RollsBack() {
		return 0
	} else if l.order.partitioned {
		return size
	}
	return min(l.Rollout.Partition.RoundedUp(size), size)
}

func (l *layout) takeTally() (t Tally) {
	t.Surges = countOf(l.drains, func(d *drain) bool { return d.surging })
	for _, r := range l.replicas {
		if r.holds {
			t.Footprint++
		}
		if !r.live() {
			t.Terminating++
			continue
		}
		if t.Replicas++; r.updated {
			t.Updated++
		}
		if r.available() {
			t.Available++
		}
	}
	return t
}
