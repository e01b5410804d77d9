package simulator

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// The witness's arithmetic follows docs/concepts.md, and shares no code with the planner's.

func share100(text string, of int, round func(float64) float64) int {
	digits, percent := strings.CutSuffix(cmp.Or(text, "0"), "%")
	if percent {
		return int(round(float64(number(digits)*of) / 100))
	}
	return number(digits)
}

func (l limits) withDefaults(stable bool) (unavailable, surge string) {
	if l.maxSurge == "" && (l.maxUnavailable == "" && !stable || l.maxUnavailable == "0") {
		return "0", "25%"
	}
	return cmp.Or(l.maxUnavailable, "0"), cmp.Or(l.maxSurge, "0")
}

// budget returns maxUnavailable and maxSurge for a count.
func (l *level) budget(count int) (unavailable, surge int) {
	u, s := l.withDefaults(l.stable)
	if unavailable, surge = share100(u, count, math.Floor), share100(s, count, math.Ceil); unavailable+surge == 0 {
		return 1, 0
	}
	return unavailable, surge
}

// floor is the lower of those for the two counts that the level may have.
func (l *level) floor() int {
	of := func(count int) int {
		unavailable, _ := l.budget(count)
		return max(0, count-unavailable)
	}
	return min(of(l.wanted), of(l.most))
}

func (l *level) protected(count int) int { return min(count, share100(l.partition, count, math.Ceil)) }

// rank is a stable replica's place among the ordinals that the level ends on, or -1.
func (l *level) rank(member, ordinal int) int {
	rank, each := ordinal-count(l.listed, func(removed int) bool { return removed < ordinal }), l.wanted/l.members
	if rank >= each || slices.Contains(l.listed, ordinal) {
		return -1
	}
	return member*each + rank
}

func count[T any](all []T, holds func(T) bool) (n int) {
	for _, one := range all {
		if holds(one) {
			n++
		}
	}
	return n
}
