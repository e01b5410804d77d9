package plan

import "fmt"

// Amount is a number of replicas, or a percent of them.
type Amount struct {
	Value   int
	Percent bool
}

func (a *Amount) roundedDown(of int) int {
	switch {
	case a == nil:
		return 0
	case a.Percent:
		return a.Value * of / 100
	default:
		return a.Value
	}
}

// RoundedUp is the amount as a surge or a partition takes it. A nil one is 0.
func (a *Amount) RoundedUp(of int) int {
	if a != nil && a.Percent {
		return (a.Value*of + 99) / 100
	}
	return a.roundedDown(of)
}

// Budget is a budget in whole replicas.
type Budget struct {
	Wanted, MaxUnavailable, MaxSurge, Partition int
}

// Resolve applies the defaults and rounds the percents, each towards the side that keeps more replicas serving.
func Resolve(r Rollout, wanted int, stable bool) Budget {
	unavailable, surge := r.MaxUnavailable, r.MaxSurge
	if surge == nil && (unavailable == nil && !stable || unavailable != nil && unavailable.Value == 0) {
		surge = &Amount{Value: 25, Percent: true}
	}
	b := Budget{
		Wanted:         wanted,
		MaxUnavailable: unavailable.roundedDown(wanted),
		MaxSurge:       surge.RoundedUp(wanted),
		Partition:      min(r.Partition.RoundedUp(wanted), wanted),
	}
	// 10% of 3 replicas is 0, and with no surge nothing could ever move.
	if b.MaxUnavailable == 0 && b.MaxSurge == 0 {
		b.MaxUnavailable = 1
	}
	return b
}

// Floor is the fewest replicas that a rollout keeps available.
func (b Budget) Floor() int { return max(0, b.Wanted-b.MaxUnavailable) }

// Ceiling is the largest footprint of a rollout.
func (b Budget) Ceiling() int { return b.Wanted + b.MaxSurge }

// Slots is how many replicas a rollout replaces at a time.
func (b Budget) Slots() int { return b.MaxSurge + b.MaxUnavailable }

// Unprotected is how many replicas the partition leaves to be updated.
func (b Budget) Unprotected() int { return b.Wanted - b.Partition }

// InReplicas restates the count and partition of a budget of groups in their replicas, from the sum
// of the roles' own over the groups that exist: 4 groups of 3 with partition 1 are 12 with partition 3.
func (b Budget) InReplicas(roles Budget, groups int) Budget {
	return Budget{
		Wanted:    (2*roles.Wanted*b.Wanted + groups) / (2 * groups),
		Partition: roles.Partition*b.Wanted/groups + roles.Wanted*b.Partition/groups,
	}
}

// leastProof is the fewest available replicas that show a revision to work: the floor, and more than half.
func (b Budget) leastProof() int { return max(b.Floor(), b.Wanted/2+1) }

// drainFloor takes maxUnavailable as at least 1, or a drain could never take its turn.
func (b Budget) drainFloor() int { return max(0, b.Wanted-max(b.MaxUnavailable, 1)) }

func (p *planner) resolveBudget() {
	wanted := p.Wanted
	if p.Rollout.HoldScaleIn && p.memory.Size > wanted && wanted > 0 && p.rollingTowards(p.memory.Size) {
		wanted = p.memory.Size
		p.wait(Wait{Reason: ScaleInHeld, Message: fmt.Sprintf("keeping %d replicas until the rollout ends; then %d", wanted, p.Wanted)})
	}
	p.budget = Resolve(p.Rollout, wanted, p.Stable)
	p.batch = p.budget.MaxSurge + p.budget.MaxUnavailable
	if p.surgeFirst = p.Rollout.SurgeFirst && p.unfinished(); p.surgeFirst {
		p.budget.MaxSurge, p.budget.MaxUnavailable = wanted, 0
	}
	p.memory.Size = wanted
}

// rollingTowards reports whether a rollout over so many replicas has neither ended nor come to rest nor stalled.
func (p *planner) rollingTowards(size int) bool {
	if !p.unfinished() || p.Rollout.Paused || p.templateRejection() != nil || p.overdue() {
		return false
	}
	outdated, available := 0, 0
	for _, m := range p.members {
		if m.live && !m.updated {
			outdated++
		}
		if m.available {
			available++
		}
	}
	return outdated > p.partition(size) || available < size
}

func (p *planner) partition(size int) int {
	if p.memory.Current == p.Update {
		return 0
	}
	return min(p.Rollout.Partition.RoundedUp(size), size)
}

// ceiling is the largest footprint that a creation may lead to.
func (p *planner) ceiling(forDrain bool) int {
	if forDrain {
		return p.budget.Ceiling() + 1
	}
	return p.budget.Ceiling()
}

// claim takes one place in the footprint, or records why there is none.
// A terminating pod still holds its GPU: with 4 replicas and a surge of 1, 4 running and 1 terminating leave no room.
func (p *planner) claim(name string, forDrain bool) bool {
	if ceiling := p.ceiling(forDrain); p.footprint >= ceiling {
		p.wait(Wait{Replica: name, Reason: FootprintFull, Message: fmt.Sprintf(
			"%d replicas hold capacity, %d of them terminating; %d wanted with maxSurge %d allows %d%s",
			p.footprint, p.leaving(), p.budget.Wanted, p.budget.MaxSurge, ceiling, p.culprit())})
		return false
	}
	p.footprint++
	return true
}

// affords reports whether the floor still holds once the replica is disrupted.
func (p *planner) affords(m *member, floor int) bool {
	switch {
	case m.stands:
		// Replicas that have paid for their slot and still run do not block each other,
		// or lowering maxUnavailable from 2 to 1 would leave both waiting for good.
		return p.available+p.standing-1 >= floor
	case m.spent() && m.Ready:
		return p.available+p.standing >= floor
	case m.available:
		return p.available-1 >= floor
	default:
		return p.available >= floor
	}
}

// spend takes the replica out of the available count, so that a batch sees its own earlier picks.
func (p *planner) spend(m *member) {
	if m.available {
		m.available = false
		p.available--
	}
}
