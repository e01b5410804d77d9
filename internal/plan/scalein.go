package plan

import (
	"cmp"
	"slices"
)

// trim marks the replicas that are worth least for a scale-in, until only keep remain.
func (l *layout) trim(replicas []*replica, keep int) {
	if keep = max(0, keep); len(replicas) <= keep {
		return
	}
	slices.SortFunc(replicas, func(a, b *replica) int { return cmp.Or(l.byWorth(a, b), a.Restarts-b.Restarts, a.Ordinal-b.Ordinal) })
	widest := slices.MaxFunc(replicas, func(a, b *replica) int { return len(a.Spread) - len(b.Spread) })
	for level := range slices.Backward(widest.Spread) {
		l.interleave(replicas, level)
	}
	for _, r := range replicas[keep:] {
		r.cause = forScaleIn
	}
}

// byWorth sorts first the replica that a scale-in should keep, wherever the two run.
func (l *layout) byWorth(a, b *replica) int {
	onHold := len(l.holds) > 0
	return cmp.Or(
		trueFirst(!a.paid(), !b.paid()),
		trueFirst(a.protected(), b.protected()),
		trueFirst(!a.Failed, !b.Failed),
		trueFirst(a.Ready, b.Ready),
		trueFirst(a.available(), b.available()),
		trueFirst(a.drain == nil, b.drain == nil),
		trueFirst(!onHold || a.updated || a.slot != nil, !onHold || b.updated || b.slot != nil), // an old one with no slot holds no place
		trueFirst(a.updated != onHold, b.updated != onHold),                                     // a scale-in must not finish a rollout that is on hold
		trueFirst(len(a.Spread) > 0, len(b.Spread) > 0),
		b.DeletionCost-a.DeletionCost,
		trueFirst(!a.Cordoned, !b.Cordoned))
}

// interleave reorders replicas of equal worth so that each domain has its first before any has its second:
// zones a a b b c c become a b c a b c, and any count that is kept from the front is spread evenly.
func (l *layout) interleave(replicas []*replica, level int) {
	seen, ranks := map[string]int{}, make(map[*replica]int, len(replicas))
	for _, r := range replicas {
		if level < len(r.Spread) {
			ranks[r] = seen[r.Spread[level]]
			seen[r.Spread[level]]++
		}
	}
	slices.SortStableFunc(replicas, func(a, b *replica) int { return cmp.Or(l.byWorth(a, b), ranks[a]-ranks[b]) })
}
