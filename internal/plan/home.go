package plan

import "slices"

// HomesOf returns the ordinals that a stable workload of some size ends on: the lowest that are not to be removed.
func (s *Snapshot) HomesOf(size int) []int {
	return s.ordinalsFrom(0, size, func(int) bool { return true })
}

func (p *planner) findHomes() {
	if p.homes = p.Homes; p.Stable && p.creates() {
		p.homes = p.HomesOf(p.budget.Wanted)
	}
	homes := p.homes
	for _, m := range p.members {
		for len(homes) > 0 && homes[0] < m.Ordinal {
			homes = homes[1:]
		}
		m.home = !p.Stable || len(homes) > 0 && homes[0] == m.Ordinal
	}
}

func (p *planner) isHome(ordinal int) bool {
	_, found := slices.BinarySearch(p.homes, ordinal)
	return found
}

// ordinalsFrom returns the count lowest ordinals from first on that are free and not to be removed.
func (s *Snapshot) ordinalsFrom(first, count int, free func(int) bool) []int {
	listed := setOf(s.Remove)
	ordinals := make([]int, 0, max(count, 0))
	for ordinal := first; len(ordinals) < count; ordinal++ {
		if !listed[ordinal] && free(ordinal) {
			ordinals = append(ordinals, ordinal)
		}
	}
	return ordinals
}

func setOf[T comparable](list []T) map[T]bool {
	if len(list) == 0 {
		return nil
	}
	set := make(map[T]bool, len(list))
	for _, item := range list {
		set[item] = true
	}
	return set
}
