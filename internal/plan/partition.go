package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// protect settles which ordinals keep their revision. They are remembered, so that losing a
// protected replica shifts nothing: of 4, 5, 6 and 7 with partition 2, 6 stays unprotected when 4 is lost.
// A hold protects every replica that has not been updated yet.
func (p *planner) protect() {
	if !p.Rollout.Steer || p.memory.Current == p.Update || p.hold == nil && p.budget.Partition == 0 {
		p.memory.Kept, p.memory.KeptOn = nil, nil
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
	for _, revision := range p.Rollout.Missing {
		if n := len(slices.DeleteFunc(slices.Clone(p.memory.Kept), func(o int) bool { return p.keptOn(o) != revision })); n > 0 {
			p.wait(Wait{Reason: RevisionMissing, Message: fmt.Sprintf(
				"revision %s is no longer stored, so the %d replicas kept on it cannot be replaced; restore it, or let the rollout finish", revision, n)})
		}
	}
}

// keptOn returns the revision at which a protected ordinal returns.
func (p *planner) keptOn(ordinal int) string {
	return cmp.Or(p.memory.KeptOn[ordinal], p.memory.Current)
}

func (p *planner) keepOn(ordinal int, revision string) {
	if revision == p.memory.Current {
		delete(p.memory.KeptOn, ordinal)
		return
	}
	if p.memory.KeptOn == nil {
		p.memory.KeptOn = map[int]string{}
	}
	p.memory.KeptOn[ordinal] = revision
}

// forgetUnkept drops the revisions of ordinals that have lost their protection.
func (p *planner) forgetUnkept() {
	if len(p.memory.KeptOn) == 0 {
		return
	}
	kept := setOf(p.memory.Kept)
	maps.DeleteFunc(p.memory.KeptOn, func(ordinal int, revision string) bool { return !kept[ordinal] && revision != p.Update })
}

// roomForOvertaken lowers the limit by the protected replicas whose revision is wanted again. They hold their places
// in the partition, which would otherwise fill up with the canaries that the user is taking back.
func (p *planner) roomForOvertaken(limit int) int {
	room := p.budget.Partition
	for _, revision := range p.memory.KeptOn {
		if revision == p.Update {
			room--
			limit = min(limit, room)
		}
	}
	return limit
}

// protectable reports whether the replica may be kept as it is. So may a sound one of a rollout that the next one
// overtook: with 95 of 100 on v2, a canary of v3 with partition 90 would otherwise take all 95.
// Being unready does not make it unsound, since all may be at once, and once it is kept no trouble does.
func (p *planner) protectable(m *member) bool {
	switch {
	case m.Revision == p.memory.Current:
		return true
	case m.updated:
		return false
	default:
		return m.Revision == p.keptOn(m.Ordinal) || m.live && m.InPlace.Phase == NotInPlace && !m.NeverReady && !m.CrashLooping && !p.failed(m)
	}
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
			if p.keptOn(ordinal) != p.Update && (was[ordinal] || rank >= p.firstNewSlot()) {
				kept = append(kept, ordinal)
			}
		case !p.protectable(m) || p.escapes(m, rank):
		case m.live || rank < p.budget.Partition || rank >= p.firstNewSlot():
			kept = append(kept, ordinal)
			p.keepOn(ordinal, m.Revision)
		}
	}
	return kept
}

// keptInterchangeable may list ordinals with no live replica. create fills those first.
func (p *planner) keptInterchangeable(limit int) []int {
	successors, room := p.protectionMoves(), p.roomForOvertaken(limit)
	kept := make([]int, 0, min(limit, len(p.members)))
	for _, ordinal := range p.memory.Kept {
		revision := p.keptOn(ordinal)
		if successor, moves := successors[ordinal]; moves {
			ordinal = successor
		}
		m := p.at(ordinal)
		if len(kept) == limit || revision == p.Update || revision != p.memory.Current && len(kept) >= room {
			continue
		}
		p.keepOn(ordinal, revision)
		if m == nil || !m.kept && m.Revision == revision && p.protectable(m) && !p.escapes(m, len(kept)) {
			if kept = append(kept, ordinal); m != nil {
				m.kept = true
			}
		}
	}

	counts := func(m *member) bool { return m.live && !m.listed }
	limit = min(limit, p.budget.Wanted-p.countIf(func(m *member) bool { return counts(m) && m.updated }))
	admit := func(limit int, current bool) {
		for _, m := range p.members {
			if len(kept) < limit && counts(m) && !m.kept && current == (m.Revision == p.memory.Current) && p.protectable(m) && !p.escapes(m, len(kept)) {
				if _, moves := successors[m.Ordinal]; !moves {
					kept, m.kept = append(kept, m.Ordinal), true
					p.keepOn(m.Ordinal, m.Revision)
				}
			}
		}
	}
	admit(limit, true)
	admit(min(limit, room), false)
	limit = min(limit, p.budget.Wanted-p.countIf(func(m *member) bool { return counts(m) && !m.kept && m.Revision != p.memory.Current }))
	for slot := p.firstNewSlot(); slot < p.budget.Wanted && len(kept) < limit; slot++ {
		kept = append(kept, unassigned)
	}
	return kept
}

// protectionMoves passes a drained replica's protection to its replacement while that lives, and otherwise back.
func (p *planner) protectionMoves() map[int]int {
	if len(p.memory.Moves) == 0 {
		return nil
	}
	successors, kept := map[int]int{}, setOf(p.memory.Kept)
	for _, move := range p.memory.Moves {
		if heir := move.heir(p); heir != nil && !heir.updated && (!kept[move.Ordinal] || heir.Revision == p.keptOn(move.Ordinal)) {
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
