package plan

import "cmp"

// Amount is a number of replicas, or a percent of them.
type Amount struct {
	Value   int
	Percent bool
}

func (a *Amount) roundedDown(of int) int {
	if a != nil && a.Percent {
		return a.Value * of / 100
	}
	return a.RoundedUp(of)
}

// RoundedUp is the amount as a surge or a partition takes it. A nil one is 0.
func (a *Amount) RoundedUp(of int) int {
	if a != nil && a.Percent {
		return (a.Value*of + 99) / 100
	}
	return cmp.Or(a, &Amount{}).Value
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

// leastProof is the fewest available replicas that show a revision to work: the floor, and more than half.
func (b Budget) leastProof() int { return max(b.Floor(), b.Wanted/2+1) }

// floorWithoutSurge takes maxUnavailable as at least 1, or a stop that no surge precedes could never take its turn.
func (b Budget) floorWithoutSurge() int { return max(0, b.Wanted-max(b.MaxUnavailable, 1)) }
