package plan

import (
	"cmp"
	"slices"
)

// assignFates says which replicas are to be updated and which are to go.
func (p *planner) assignFates() {
	for _, m := range p.members {
		if m.live && p.wantsUpdate(m) && !p.held(m) {
			m.fate = outdated
		}
	}
	switch {
	case !p.creates():
	case p.Stable:
		p.trimTemporaries()
	default:
		p.trimInterchangeable()
	}
}

func (p *planner) wantsUpdate(m *member) bool {
	if !p.Rollout.Steer || m.updated || m.kept || m.pinned {
		return false
	}
	// Another controller's temporary replica goes soon enough, unless it blocks the drain that it serves.
	return m.home || p.creates() || p.broken(m)
}

// keeper reports whether an interchangeable replica counts towards the wanted number for good.
func (p *planner) keeper(m *member) bool {
	switch {
	case !m.live || m.listed || m.fate == surplus:
		return false
	case !m.available && m.InPlace.Phase != NotInPlace && m.InPlace.Possible:
		return true
	case m.drain != nil:
		return !m.drain.surging && !m.cleared && m.drain.heir(p) == nil
	default:
		return m.fate == stays
	}
}

func (p *planner) spare() int {
	if p.memory.Spare == nil {
		return 0
	}
	return *p.memory.Spare
}

func (p *planner) trimInterchangeable() {
	keepers := make([]*member, 0, len(p.members))
	for _, m := range p.members {
		if m.live && m.listed {
			m.fate = surplus
		} else if p.keeper(m) && (m.drain == nil || m.fate == stays) {
			keepers = append(keepers, m)
		}
	}
	// A protected replica that was lost just before a scale-in still has its place.
	p.trim(keepers, max(0, p.budget.Wanted+p.spare()-p.vacancies()))
}

// trimTemporaries keeps as many replicas outside the homes as the rollout and the drains can use.
func (p *planner) trimTemporaries() {
	var usable []*member
	for _, m := range p.members {
		switch {
		case m.home || !m.live:
		case m.listed || m.fate == outdated:
			m.fate = surplus
		default:
			usable = append(usable, m)
		}
	}
	p.trim(usable, p.mostTemporaries(p.temporaries()))
}

// mostTemporaries is how many of them may run.
func (p *planner) mostTemporaries(forRollout, forDrains int) int {
	return min(max(forRollout, p.spare())+forDrains, p.budget.MaxSurge+1)
}

// temporaries returns how many replicas outside the homes a stable workload can use.
func (p *planner) temporaries() (forRollout, forDrains int) {
	forRollout = p.countIf(func(m *member) bool { return m.home && m.fate == outdated })
	if p.surgeFirst && p.hold == nil {
		// The new set stays whole until each home is back. A home that is merely missing needs no stand-in.
		away := p.budget.Wanted - p.countIf(func(m *member) bool { return m.home && (m.available || m.fate == outdated) })
		running := p.countIf(func(m *member) bool { return !m.home && m.live && m.updated })
		forRollout = max(forRollout, min(forRollout+away, running))
	}
	for _, d := range p.drains {
		if d.surging && p.isHome(d.Ordinal) {
			forDrains++
		}
	}
	return min(forRollout, p.budget.MaxSurge), forDrains
}

// trim marks the cheapest replicas as surplus until only keep remain.
func (p *planner) trim(members []*member, keep int) {
	if len(members) <= keep {
		return
	}
	slices.SortFunc(members, func(a, b *member) int {
		return cmp.Or(
			trueFirst(a.spent(), b.spent()),
			trueFirst(!a.kept, !b.kept),
			trueFirst(a.Failed, b.Failed),
			trueFirst(!a.Ready, !b.Ready),
			trueFirst(!a.available, !b.available),
			trueFirst(a.drain != nil, b.drain != nil),
			trueFirst(!a.updated, !b.updated),
			b.Ordinal-a.Ordinal)
	})
	for _, m := range members[:len(members)-keep] {
		m.fate = surplus
	}
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	default:
		return 1
	}
}
