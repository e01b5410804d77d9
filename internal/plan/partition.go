package plan

import (
	"fmt"
	"slices"
)

// protect settles which ordinals stay on the current revision. They are remembered, so that losing a
// protected replica shifts nothing: of 4, 5, 6 and 7 with partition 2, 6 stays unprotected when 4 is lost.
// A hold protects every replica that has not been updated yet.
func (p *planner) protect() {
	if !p.Rollout.Steer || p.memory.Current == p.Update || p.hold == nil && p.budget.Partition == 0 {
		p.memory.Kept = nil
		return
	}
	limit := p.budget.Partition
	if p.hold != nil {
		limit = p.budget.Wanted
	}
	if p.Stable {
		p.memory.Kept = p.keptHomes(limit)
	} else {
		p.memory.Kept = p.keptInterchangeable(limit)
	}
	for rank, ordinal := range p.memory.Kept {
		if m := p.at(ordinal); m != nil {
			m.kept = !m.listed && p.withinPartition(rank, ordinal)
		}
	}
	p.spareOthers()
	if len(p.memory.Kept) > 0 && p.Rollout.CurrentMissing {
		p.wait(Wait{Reason: RevisionMissing, Message: fmt.Sprintf(
			"revision %s is no longer stored, so the %d replicas kept on it cannot be replaced; restore it, or let the rollout finish",
			p.memory.Current, len(p.memory.Kept))})
	}
}

// spareOthers fills the partition with sound replicas of a rollout that the next one overtook. With 95 of 100
// on v2, a canary of v3 with partition 90 would otherwise take all 95. They are not remembered, so a lost one returns updated.
func (p *planner) spareOthers() {
	room := p.budget.Partition - len(p.memory.Kept)
	for _, m := range p.members {
		if p.sparable(m) && (p.Stable && m.home && p.withinPartition(0, m.Ordinal) || !p.Stable && p.spared < room) {
			m.kept = true
			p.spared++
		}
	}
}

// sparable leaves out what has shown that it cannot run, but not what is merely unready, which all may be at once.
func (p *planner) sparable(m *member) bool {
	return m.live && !m.listed && !m.updated && m.Revision != p.memory.Current &&
		m.InPlace.Phase == NotInPlace && !m.NeverReady && !m.CrashLooping && !p.failed(m)
}

func (p *planner) withinPartition(rank, ordinal int) bool {
	if p.Stable {
		rank, _ = slices.BinarySearch(p.homes, ordinal)
	}
	return rank < p.budget.Partition
}

// firstNewSlot is the rank from which a missing replica was never updated, so that protecting it downgrades nothing.
// Those are all of them as a rollout begins, and later the ones that a scale-out adds.
func (p *planner) firstNewSlot() int {
	if p.Memory.Update == p.memory.Current {
		return 0
	}
	return p.Memory.Size
}

// escapes reports whether a replica that only the hold would protect is updated all the same.
func (p *planner) escapes(m *member, rank int) bool {
	return rank >= p.budget.Partition && m.live && !p.held(m)
}

func (p *planner) keptHomes(limit int) []int {
	var kept []int
	was := setOf(p.memory.Kept)
	for rank, ordinal := range p.homes[:min(limit, len(p.homes))] {
		m := p.at(ordinal)
		switch {
		case m == nil || !m.live && (was[ordinal] || p.firstNewSlot() == 0):
			if was[ordinal] || rank >= p.firstNewSlot() {
				kept = append(kept, ordinal)
			}
		case m.Revision != p.memory.Current || p.escapes(m, rank):
		case m.live || rank < p.budget.Partition || rank >= p.firstNewSlot():
			kept = append(kept, ordinal)
		}
	}
	return kept
}

// keptInterchangeable may list ordinals with no live replica. create fills those first.
func (p *planner) keptInterchangeable(limit int) []int {
	successors := p.protectionMoves()
	kept := make([]int, 0, min(limit, len(p.members)))
	for _, ordinal := range p.memory.Kept {
		if successor, moves := successors[ordinal]; moves {
			ordinal = successor
		}
		m := p.at(ordinal)
		if len(kept) < limit && (m == nil || !m.kept && m.Revision == p.memory.Current && !p.escapes(m, len(kept))) {
			if kept = append(kept, ordinal); m != nil {
				m.kept = true
			}
		}
	}

	counts := func(m *member) bool { return m.live && !m.listed }
	limit = min(limit, p.budget.Wanted-p.countIf(func(m *member) bool { return counts(m) && m.updated }))
	for _, m := range p.members {
		if len(kept) < limit && counts(m) && m.Revision == p.memory.Current && !m.kept && !p.escapes(m, len(kept)) {
			if _, moves := successors[m.Ordinal]; !moves {
				kept = append(kept, m.Ordinal)
			}
		}
	}
	limit = min(limit, p.budget.Wanted-p.countIf(func(m *member) bool { return counts(m) && m.Revision != p.memory.Current }))
	if p.hold == nil {
		limit = min(limit, p.budget.Partition-p.countIf(p.sparable)) // a scale-out takes no running replica's place
	}
	for slot := p.firstNewSlot(); slot < p.budget.Wanted && len(kept) < limit; slot++ {
		kept = append(kept, unassigned)
	}
	return kept
}

// protectionMoves passes a drained replica's protection to its replacement while that lives, and otherwise back.
func (p *planner) protectionMoves() map[int]int {
	successors := map[int]int{}
	for _, move := range p.memory.Moves {
		if heir := move.heir(p); heir != nil && heir.Revision == p.memory.Current {
			successors[move.Ordinal] = heir.Ordinal
		} else if move.Heir != nil {
			successors[*move.Heir] = move.Ordinal
		}
	}
	return successors
}

// vacancies counts the interchangeable replicas that the partition protects and that have to be made again.
func (p *planner) vacancies() int {
	n := 0
	for _, ordinal := range p.memory.Kept[:min(len(p.memory.Kept), p.budget.Partition)] {
		if !p.Stable && p.vacant(ordinal) {
			n++
		}
	}
	return n
}

// unassigned stands in Memory.Kept for a replica that has no ordinal yet.
const unassigned = -1
