package plan

import "slices"

// surgeThroughOwner gets replacements from another controller.
func (p *planner) surgeThroughOwner() {
	switch p.Control {
	case Detaching:
		p.detach()
	case Borrowing:
		p.borrow()
	case Own, Granting:
	}
}

func (p *planner) detach() {
	// The other controller will make what is missing, so those places are taken too.
	detached := p.countIf(func(m *member) bool { return m.live && m.Eviction.Detached })
	promised := p.footprint + max(0, p.budget.Wanted+detached-p.countIf(isRunning))
	for _, d := range p.drains {
		if m := d.from; d.surging && m != nil && !m.spent() && !m.taken && !m.Eviction.Detached && promised < p.ceiling(true) {
			promised++
			p.step(Detach, m)
		}
	}
}

func (p *planner) borrow() {
	surges := func(d *drain) bool { return d.surging && (!p.Stable || p.isHome(d.Ordinal)) }
	// A pool has one temporary replica, which a cordon must not keep from an eviction.
	evicting := slices.ContainsFunc(p.drains, func(d *drain) bool { return surges(d) && d.asked })
	needs := func(d *drain) bool { return surges(d) && (!evicting || !d.cordoned()) }
	switch {
	case p.Owner.Overruled:
		p.add(Step{Action: Return, Member: p.Owner.Lender})
	case p.Owner.Borrowed:
		if !slices.ContainsFunc(p.drains, func(d *drain) bool { return needs(d) && d.Borrowed }) {
			p.giveBack()
		}
	default:
		i := slices.IndexFunc(p.drains, func(d *drain) bool { return needs(d) && d.from != nil && !d.from.spent() && !d.from.taken })
		// A temporary replica that is still terminating has to be gone first, as has any other excess.
		if i >= 0 && max(p.footprint, p.budget.Wanted+p.leaving()) < p.ceiling(true) {
			p.step(Borrow, p.drains[i].from)
		}
	}
}

// giveBack returns the temporary replica. That is a disruption like any other where a Ready replica goes for it.
func (p *planner) giveBack() {
	if m := p.temporary(); m != nil && m.Ready {
		if refusal := p.budgetGuard(disruption{member: m, floor: p.budget.Floor()}); refusal != nil {
			refusal.Replica = m.Name
			p.wait(*refusal)
			return
		}
		p.take(m)
	}
	for _, d := range p.drains {
		d.Borrowed = false // or its going would read as the owner's doing
	}
	p.add(Step{Action: Return, Member: p.Owner.Lender})
}

// temporary returns the replica that the other controller would delete, or nil.
// A ReplicaSet takes an unready one if it can, and otherwise may take any.
func (p *planner) temporary() *member {
	var choice *member
	counted := 0
	for _, m := range p.members {
		if !m.live || m.Finished || p.Stable && m.home {
			continue
		}
		if counted++; choice == nil || !m.Ready || choice.Ready && m.available {
			choice = m
		}
	}
	if !p.Stable && counted <= p.budget.Wanted {
		return nil
	}
	return choice
}
