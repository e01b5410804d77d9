package plan

import (
	"slices"
	"time"
)

// followRevision notices a new wanted revision.
func (p *planner) followRevision() {
	if p.memory.Update == "" {
		// Nothing is remembered, as after a restore without status: the oldest replicas tell what ran before.
		if i := slices.IndexFunc(p.members, func(m *member) bool { return !m.updated }); i >= 0 && p.memory.Current == "" {
			p.memory.Current = p.members[i].Revision
		}
		p.advanceNext()
	}
	if p.memory.Current == "" {
		p.memory.Current = p.Update
	}
	if p.memory.Update == p.Update {
		return
	}
	if p.Update != p.memory.Current && p.allButRolledOut() {
		p.memory.Current = p.memory.Update
	}
	p.memory.Update, p.memory.Began = p.Update, p.now
	p.memory.Restarts, p.memory.LastRestart = 0, time.Time{}
	p.memory.Progress = Progress{}
	// An edit must be able to free a replacement that a drain pinned to a revision that cannot start.
	for _, move := range p.memory.Moves {
		if m := p.find(move.Name, move.Ordinal); m == nil || m.ID != move.ID || !m.live {
			move.Revision = ""
		}
	}
}

// allButRolledOut reports whether the revision that was wanted until now reached every replica within the budget.
// If 1 of 100 stayed Pending, a partition would otherwise protect the next rollout's replicas on a revision that none runs.
func (p *planner) allButRolledOut() bool {
	return len(p.memory.Kept) == 0 &&
		!slices.ContainsFunc(p.members, func(m *member) bool { return m.live && m.Revision != p.memory.Update }) &&
		p.countIf(func(m *member) bool { return m.available }) >= Resolve(p.Rollout, p.memory.Size, p.Stable).leastProof()
}

// unfinished reports whether a rollout is under way, be it to a new revision or back to the current one.
func (p *planner) unfinished() bool {
	return p.memory.Current != p.Update || slices.ContainsFunc(p.members, func(m *member) bool { return !m.updated })
}
