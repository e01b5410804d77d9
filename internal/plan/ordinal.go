package plan

import "strconv"

// OrdinalsOf returns the ordinals that a stable workload of some size ends on: the lowest that are not to be removed.
func (s *Snapshot) OrdinalsOf(size int) []int { return s.ordinalsFrom(0, size, nil) }

// ordinalsFrom returns the count lowest ordinals from first on that are free and not to be removed.
func (s *Snapshot) ordinalsFrom(first, count int, free func(int) bool) []int {
	listed := setOf(s.Remove)
	ordinals := make([]int, 0, max(count, 0))
	for ordinal := first; len(ordinals) < count; ordinal++ {
		if !listed[ordinal] && (free == nil || free(ordinal)) {
			ordinals = append(ordinals, ordinal)
		}
	}
	return ordinals
}

func (s *Snapshot) nameOf(ordinal int) string { return s.Name + "-" + strconv.Itoa(ordinal) }

// freshOrdinal fills gaps above Memory.Next, so that a new process repeats a create that may still be on its way
// instead of adding to it.
func (l *layout) freshOrdinal() int {
	if l.reserved == nil {
		l.reserved = with(setOf(l.Remove), unnamed, true)
		for _, pin := range l.Memory.Pins {
			if pin.Ordinal >= l.memory.Next {
				l.reserved[pin.Ordinal] = true
			}
		}
		for _, move := range l.memory.Moves {
			if move.Replacement != nil {
				l.reserved[*move.Replacement] = true
			}
		}
		l.nextOrdinal = l.memory.Next
	}
	for l.reserved[l.nextOrdinal] || l.at(l.nextOrdinal) != nil {
		l.nextOrdinal++
	}
	l.nextOrdinal++
	return l.nextOrdinal - 1
}

// unused reports whether no replica has had this ordinal yet.
func (s *situation) unused(ordinal int) bool { return ordinal >= s.memory.Next && s.at(ordinal) == nil }

// retireOrdinals keeps the names of the replicas so far from being used again.
func (s *situation) retireOrdinals() {
	if n := len(s.replicas); n > 0 && s.creates() && !s.Stable {
		s.memory.Next = max(s.memory.Next, s.replicas[n-1].Ordinal+1)
	}
}
