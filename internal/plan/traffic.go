package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"
)

// unsplit stands in a list of weights for the user's own route, which sends to the pods of every revision.
const unsplit = ""

// No event tells of a change to a route, so it is read this often while weights move, and while they stand.
const routePoll, routeCheck = 500 * time.Millisecond, 5 * time.Second

// splits reports whether traffic is to be split. Where only one replica can run, there is nothing to choose between.
func (l *layout) splits(ceiling int) bool {
	return l.Traffic != nil && l.Traffic.Wanted && l.Wanted > 0 && ceiling > 1
}

// capacity is the percent of the traffic that so many replicas can carry. The budget says how few can carry it all.
func (l *layout) capacity(replicas int) int {
	return min(100, percentOf(max(replicas, 0), max(1, l.budget.floorWithoutSurge())))
}

// holdsOfTraffic keep the first new replica from starting while the user's own route would send it requests.
func (l *layout) holdsOfTraffic() []hold {
	// A group in its turn gets no weight, so with only those no split would ever come.
	shares, takesWeight := l.Memory.Shares, func(r *replica) bool { return r.available() && !l.hasTurn(r.Ordinal) }
	if !l.splits(Resolve(l.Rollout, l.Wanted, l.Stable).Ceiling()) || len(shares) > 0 && shares[unsplit] == 0 || !l.has(takesWeight) || l.skipped(SkipTraffic) {
		return nil
	}
	return []hold{{Wait: *l.trafficWait(), exempts: l.needsNewRevision}}
}

func (l *layout) trafficWait() *Wait {
	if t := l.Traffic; t.Unusable != nil && t.Weights == nil {
		return t.Unusable
	}
	return waivable(SkipTraffic, TrafficPending, "waiting for traffic to move: %s",
		cmp.Or(l.Traffic.Pending, fmt.Sprintf("new weights count once their pods are endpoints, the gateway has accepted them, and %s have passed", l.Traffic.Delay)))
}

// route wants new weights at once, and counts on them only once the gateway has had its time.
func (l *layout) route() {
	m, t := l.memory, l.Traffic
	if l.routed = true; t == nil {
		m.Shares, m.Routed = nil, time.Time{}
		return
	}
	orUnsplit := func(weights map[string]int) map[string]int {
		if len(weights) == 0 {
			return map[string]int{unsplit: 100}
		}
		return weights
	}
	sides := l.sides()
	l.out.Split.Weights = l.weights(sides)
	wanted := maps.Clone(orUnsplit(l.out.Split.Weights))
	for _, side := range sides {
		wanted[side] += 0
	}
	m.Shares = orUnsplit(m.Shares)
	for _, weights := range []map[string]int{orUnsplit(t.Weights), wanted} {
		for side, weight := range weights {
			m.Shares[side] = max(m.Shares[side], weight)
		}
	}
	accepted := t.Pending == "" && maps.Equal(t.Weights, l.out.Split.Weights)
	if m.Routed = cmp.Or(m.Routed, l.now); !accepted {
		m.Routed = time.Time{}
	} else if maps.Equal(m.Shares, wanted) || l.reached(m.Routed.Add(t.Delay)) {
		m.Shares, m.Routed = wanted, time.Time{}
	}
	l.out.Split.Sides = slices.DeleteFunc(slices.Sorted(maps.Keys(m.Shares)), func(side string) bool { return side == unsplit })
	if len(l.out.Split.Sides) == 0 {
		// Once traffic is removed from the spec, only this memory makes the adapter look for what is left.
		if t.Standing {
			l.reached(l.now.Add(routeCheck))
		} else {
			m.Shares = nil
		}
		return
	}
	unreached := l.has(func(r *replica) bool {
		return slices.Contains(sides, r.side()) && r.available() && !slices.Contains(t.Reachable, r.side())
	})
	settled := accepted && (len(sides) == 0 || m.Routed.IsZero() && !unreached && (l.out.Split.Weights != nil || t.Unusable == nil))
	if l.routed = settled || l.skipped(SkipTraffic); !l.routed && len(l.holds) == 0 {
		l.await(*l.trafficWait())
	}
	if settled || t.Unusable != nil {
		l.reached(l.now.Add(routeCheck))
	} else {
		l.reached(l.now.Add(routePoll))
	}
}

// sides lists the revisions to split between, in the order in which they take what the wanted one does not. A split lasts
// for a trial, and after it for as long as another revision runs.
func (l *layout) sides() (sides []string) {
	if !l.splits(l.budget.Ceiling()) {
		return nil
	}
	// Of two abandoned revisions, the one that is to lose a replica comes last, or it might keep the weight that forbids that.
	shrinks := map[string]bool{}
	for _, r := range l.replicas {
		if r.live() && r.side() != "" && !slices.Contains(sides, r.side()) {
			sides = append(sides, r.side())
		}
		shrinks[r.side()] = shrinks[r.side()] || r.cause == forUpdate || l.Control == ByRole && !l.closed(r.Ordinal)
	}
	if l.memory.Trial == nil || l.RollsBack() {
		if l.Traffic.Weights == nil || !l.has(func(r *replica) bool { return r.live() && !r.updated }) {
			return nil
		}
	}
	sides = append(sides, l.memory.Current, l.Update)
	slices.SortFunc(sides, func(a, b string) int {
		return cmp.Or(trueFirst(a == l.memory.Current, b == l.memory.Current), trueFirst(a != l.Update, b != l.Update),
			trueFirst(!shrinks[a], !shrinks[b]), cmp.Compare(a, b))
	})
	return slices.Compact(sides)
}

// weights gives the wanted revision its step's share, and no side more than it can carry unless all together cannot.
// With 1 of 10 on a canary, 9 as the floor and a step of 50%, the canary gets 12%.
func (l *layout) weights(sides []string) (weights map[string]int) {
	t, serving, stays, surplus := l.Traffic, map[string]int{}, map[string]bool{}, map[string]int{}
	for _, r := range l.replicas {
		if r.available() && !l.hasTurn(r.Ordinal) {
			serving[r.side()]++
			if l.staysInService(r) {
				stays[r.side()] = true
			} else if r.temporary {
				surplus[r.side()]++
			}
		}
	}
	if shed := l.Memory.Shedding; serving[shed] > 1 {
		serving[shed]--
	} else {
		delete(serving, shed)
		delete(stays, shed) // or no side would be left to take its weight
	}
	total := 0
	for _, side := range sides {
		reachable := slices.Contains(t.Reachable, side)
		if t.Weights == nil && (t.Unusable != nil || serving[side] > 0 && !reachable) {
			return nil // the side whose endpoints came first would get everything
		}
		if !reachable || len(stays) > 0 && !stays[side] {
			serving[side] = 0
		} else if stays[side] {
			serving[side] -= surplus[side]
		}
		total += serving[side]
	}
	left := 100
	give := func(side string, upTo int) {
		if n := min(left, upTo-weights[side]); n > 0 {
			weights, left = with(weights, side, weights[side]+n), left-n
		}
	}
	if total > 0 && (!l.memory.Trial.failed() || l.RollsBack()) {
		give(l.Update, min(l.stage.weight, l.capacity(serving[l.Update])))
	}
	for _, side := range sides {
		give(side, l.capacity(serving[side]))
	}
	for excess, i := left, 0; total > 0 && i < len(sides); i++ {
		give(sides[i], weights[sides[i]]+(excess*serving[sides[i]]+total-1)/total)
	}
	return weights
}

// staysInService is false of a replica that only waits for its traffic to leave. A temporary one serves until the slots are back.
func (l *layout) staysInService(r *replica) bool {
	surplus := r.cause == forScaleIn && (!r.temporary || l.tally.Available > l.budget.Wanted)
	return !surplus && (!r.evicting() || r.drain.surging && !r.drain.covered)
}

// trafficGuard lets a replica go once the rest of its side can carry every weight that may still be in effect.
// A drain or a scale-in has a budget of its own, and only waits where it would take a side's last replica.
func trafficGuard(a *admission, c change) *Wait {
	share, left := a.memory.Shares[c.side()], a.bySide[c.side()]
	if c.staysAvailable() && !a.hasTurn(c.Ordinal) {
		left--
	}
	ownBudget := c.cause == forDrain || c.cause == forScaleIn && !c.temporary
	if share == 0 || c.side() == unsplit || !c.up() || a.capacity(left) >= share || ownBudget && left > 0 ||
		c.cause == forDrain && a.reached(a.dueOf(c.drain)) || a.skipped(SkipTraffic) {
		return nil
	}
	refusal := a.refuse(c, TrafficPending, "%s goes once traffic has left it: revision %s may still get %d%%, and its other %d replicas can carry %d%%",
		c.Name, c.side(), share, left, a.capacity(left))
	if refusal.Skip = SkipTraffic; c.cause != forDrain {
		a.overweight = cmp.Or(a.overweight, c.side())
	}
	return refusal
}

// shed ends a standstill in which only the weights keep a replica, and nothing is on its way that would change them.
// With 3 old, 1 new and 1 abandoned replica and a floor of 4, the old ones get 75%, and none could go until the abandoned one takes 25%.
func (a *admission) shed() {
	m, underWay := a.memory, func(r *replica) bool { return !r.available() }
	if m.Shedding = ""; m.Shares == nil || len(a.admitted) > 0 || len(m.Turns) > 0 || a.has(underWay) {
		return
	}
	if a.has(func(r *replica) bool { return r.cause != noCause && r.side() == a.Memory.Shedding }) {
		m.Shedding = a.Memory.Shedding
	} else if a.routed && a.tally.Footprint >= a.budget.Ceiling() {
		m.Shedding = a.overweight
	}
}
