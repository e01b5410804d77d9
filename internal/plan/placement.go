package plan

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

const (
	// MostWaiters is how many of those ahead of a replica count.
	MostWaiters = 10
	// leastYield outlasts the scheduler's longest back-off, or a new pod would be tried before the one that has waited.
	leastYield = 15 * time.Second
	// yieldPoll is how often the queue is looked at, since no event tells of another set's waiters.
	yieldPoll = time.Second
)

// Waiter is a replica or a group that lacks places for its pods.
type Waiter struct {
	// Served says that it stands for one that was serving.
	Served bool      `json:"served,omitempty"`
	Since  time.Time `json:"since"`
	Name   string    `json:"name"`
}

// Compare sorts first the waiter with the better claim.
func (w Waiter) Compare(other Waiter) int {
	return cmp.Or(trueFirst(w.Served, other.Served), w.Since.Compare(other.Since), cmp.Compare(w.Name, other.Name))
}

// Yield keeps the places that replicas have given back empty, until no better claim waits or the pause is over.
type Yield struct {
	// Claim keeps their place in the queue until one more replica is available.
	Claim    Waiter `json:"claim,omitzero"`
	Ordinals []int  `json:"ordinals,omitempty"`
	// Keep is how many replicas there may be meanwhile.
	Keep int `json:"keep,omitempty"`
	// Pause runs from Since, which is when their pods were gone.
	Pause time.Duration `json:"pause,omitempty"`
	Since time.Time     `json:"since,omitzero"`
}

// lacksPlaces leaves out a group that lacks only a scale-out or a surge.
func (a *admission) lacksPlaces(r *replica) bool {
	short := r.Unplaced || r.Starved || slices.ContainsFunc(a.parts[r.Ordinal], func(role *situation) bool { return role.role.Starved })
	return short && r.live() && !r.Failed && !r.Ready && !r.growing && !r.taken
}

// yieldPlaces breaks a deadlock of the default scheduler. Of all that are partly placed, in any set, only the one with the
// best claim keeps its places. The others return one by one, in the order of theirs.
func (a *admission) yieldPlaces() {
	m, timeout := a.memory, a.Placement.Timeout
	if m.Partial = nil; timeout == 0 {
		m.Served, m.Yield = 0, Yield{}
		return
	}
	waiting := slices.DeleteFunc(slices.Clone(a.replicas), func(r *replica) bool { return !a.lacksPlaces(r) })
	slices.SortStableFunc(waiting, func(x, y *replica) int {
		return trueFirst(!x.NeverReady && !x.neverWhole, !y.NeverReady && !y.neverWhole)
	})
	m.Served = min(max(m.Served, a.tally.Available), a.budget.Wanted)
	owed, claims := m.Served-(a.tally.Replicas-len(waiting)), map[*replica]Waiter{}
	for i, r := range waiting {
		claim := Waiter{Served: i < owed, Since: r.Created, Name: a.Placement.Owner + "/" + r.Name}
		if kept := m.Yield.Claim; kept.Name != "" && m.Yield.Pause == 0 && i == max(owed, 0) {
			claim.Since = kept.Since
		}
		claims[r] = claim
	}
	slices.SortFunc(waiting, func(x, y *replica) int { return claims[x].Compare(claims[y]) })
	for i, r := range waiting {
		if i < MostWaiters {
			a.out.Waiters = append(a.out.Waiters, claims[r])
		}
		if !r.Placed || a.servesAsGroup(r) || len(m.Partial) >= maxFailing {
			continue
		}
		m.Partial = with(m.Partial, r.ID, cmp.Or(a.Memory.Partial[r.ID], a.now))
		ahead := i + countOf(a.Placement.Rivals, func(rival Waiter) bool { return rival.Compare(claims[r]) < 0 })
		if a.reached(m.Partial[r.ID].Add(timeout)) && ahead > 0 {
			a.giveBack(r, claims[r], time.Duration(min(ahead, MostWaiters))*max(timeout, leastYield))
		}
	}
	if len(waiting) > 0 {
		a.reached(a.now.Add(timeout))
	}
	a.followYield()
}

// servesAsGroup reports whether a group has a Ready replica of every role, or of all that it had before one was added. It then gives nothing back.
func (a *admission) servesAsGroup(r *replica) bool {
	down := func(role *situation) bool { return !role.role.Added && role.Wanted > 0 && !role.has((*replica).up) }
	return len(a.parts) > 0 && (!r.roleDown || r.up() && !slices.ContainsFunc(a.parts[r.Ordinal], down))
}

func (a *admission) giveBack(r *replica, claim Waiter, pause time.Duration) {
	c := change{replica: r, cause: forRestart, moment: mend}
	if !r.NeverReady && !r.neverWhole {
		c.floor = a.budget.floorWithoutSurge()
	}
	if refusal := a.propose(c); refusal != nil {
		a.waitFor(r, refusal)
		return
	}
	y := &a.memory.Yield
	if y.Pause == 0 {
		y.Claim = claim
	}
	if !slices.Contains(y.Ordinals, r.Ordinal) {
		y.Ordinals = append(slices.Clip(y.Ordinals), r.Ordinal)
	}
	y.Keep, y.Pause = a.count(func(r *replica) bool { return r.running() && !r.taken }), cmp.Or(min(y.Pause, pause), pause)
}

func (a *admission) followYield() {
	y := &a.memory.Yield
	y.Ordinals = slices.DeleteFunc(slices.Clone(y.Ordinals), func(ordinal int) bool {
		r := a.at(ordinal)
		return r == nil || !r.leaving() && !r.taken
	})
	ahead := slices.ContainsFunc(slices.Concat(a.out.Waiters, a.Placement.Rivals), func(w Waiter) bool { return w.Compare(y.Claim) < 0 })
	if y.Since = cmp.Or(y.Since, a.now); len(y.Ordinals) > 0 {
		y.Since = time.Time{}
	} else if !ahead || a.reached(y.Since.Add(y.Pause)) {
		y.Pause, y.Since = 0, time.Time{}
	}
	switch {
	case y.Keep >= a.budget.Wanted || y.Pause == 0 && a.tally.Available > y.Keep:
		*y = Yield{}
	case y.Pause > 0:
		a.out.Waiters = append(a.out.Waiters, y.Claim)
		a.reached(a.now.Add(yieldPoll))
	}
}

// yielding reports whether a new replica would take back what has been given up.
func (w *work) yielding(name string) bool {
	y := &w.memory.Yield
	if y.Pause == 0 || w.footprint-w.count((*replica).leaving) < y.Keep {
		return false
	}
	w.wait(Wait{Replica: name, Reason: PlacesYielded, Message: fmt.Sprintf(
		"%s leaves its places for up to %s to replicas that were serving or have waited longer, since it was only partly placed for %s", name, y.Pause, w.Placement.Timeout)})
	return true
}
