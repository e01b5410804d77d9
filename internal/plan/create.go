package plan

import (
	"cmp"
	"slices"
)

// create fills the places that are free in the footprint.
func (p *planner) create() {
	switch {
	case !p.creates():
		p.ungate()
	case p.Stable:
		p.fillHomes()
		p.addTemporaries()
	default:
		p.addInterchangeable()
	}
}

func (p *planner) createAt(ordinal int, revision string, forDrain bool) bool {
	name := p.nameOf(ordinal)
	if revision == p.Update && p.verdicts.template != nil || p.wouldStarve(ordinal, revision) || !p.claim(name, forDrain) {
		return false
	}
	p.add(Step{Action: Create, Name: name, Ordinal: ordinal, Revision: revision})
	return true
}

// ungate lets in what another controller has created, the wanted revision first.
func (p *planner) ungate() {
	var gated []*member
	for _, m := range p.marked {
		if m.Gated && m.live {
			gated = append(gated, m)
		}
	}
	slices.SortStableFunc(gated, func(a, b *member) int {
		return cmp.Or(trueFirst(a.updated, b.updated), a.Created.Compare(b.Created))
	})
	if p.Control == Borrowing && len(gated) > 0 {
		// What a ReplicaSet makes for an evicted replica is not needed where the temporary one has taken its place.
		needed := p.budget.Wanted + min(p.out.Tally.Surges, 1) - p.countIf(isRunning)
		gated = gated[:max(0, min(needed, len(gated)))]
	}
	for _, m := range gated {
		if p.Owner.Counted && !p.claim(m.Name, p.surgingForDrain()) {
			return
		}
		p.step(Ungate, m)
	}
}

func (p *planner) fillHomes() {
	var revisions map[int]string
	for _, ordinal := range p.homes {
		if p.at(ordinal) != nil {
			continue
		}
		if revisions == nil {
			revisions = map[int]string{}
			for _, d := range p.drains {
				revisions[d.Ordinal] = d.pin
			}
			for _, kept := range p.memory.Kept {
				revisions[kept] = p.keptOn(kept)
			}
		}
		if !p.createAt(ordinal, cmp.Or(revisions[ordinal], p.Update), p.surgingForDrain()) {
			return
		}
	}
}

// addTemporaries surges a stable workload on the ordinals above its homes.
func (p *planner) addTemporaries() {
	forRollout, forDrains := p.temporaries()
	if forRollout+forDrains == 0 || p.countIf(func(m *member) bool { return m.home }) < len(p.homes) {
		return
	}
	running := p.countIf(func(m *member) bool { return !m.home && m.live && m.fate == stays })
	missing := p.mostTemporaries(forRollout, forDrains) - running
	// A terminating home needs its place back, also where terminating replicas are not counted.
	reserved := p.countIf(func(m *member) bool { return m.home && !m.holds })
	p.footprint += reserved
	defer func() { p.footprint -= reserved }()

	waiting := slices.DeleteFunc(slices.Clone(p.drains), func(d *drain) bool { return !d.surging || d.from == nil || !d.from.home })
	for i, ordinal := range p.ordinalsFrom(slices.Max(p.homes)+1, missing, func(o int) bool { return p.at(o) == nil }) {
		revision, forDrain := p.Update, i < len(waiting)
		if forDrain {
			revision = cmp.Or(waiting[i].pin, p.Update)
		} else if forRollout == 0 {
			return
		}
		if !p.createAt(ordinal, revision, forDrain) {
			return
		}
	}
}
