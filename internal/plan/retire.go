package plan

import "slices"

// retire updates outdated replicas and removes surplus ones, as far as the guards allow.
func (p *planner) retire() {
	if p.hold != nil && p.hold.Reason == TemplateRejected {
		_ = p.templateGuard() // asks again in due course
	}
	candidates := p.candidates()
	if len(candidates) == 0 {
		return
	}
	if slices.ContainsFunc(candidates, func(m *member) bool { return m.fate == outdated }) {
		if p.verdicts.template = p.templateGuard(); p.verdicts.template != nil {
			p.wait(*p.verdicts.template)
			candidates = slices.DeleteFunc(candidates, func(m *member) bool { return m.fate == outdated })
		}
	}
	room := p.budget.Wanted - p.countIf(p.keeper) - p.vacancies()
	refused, explained := map[likeness]bool{}, map[Reason]bool{}
	for _, m := range candidates {
		if p.broken(m) && (m.fate == outdated || m.NeverReady || m.Failed || m.Incomplete || m.CrashLooping || !p.Application.HasSay()) {
			p.remove(m)
			continue
		}
		d, like := disruption{member: m, floor: p.budget.Floor()}, p.likenessOf(m)
		if !like.spent && refused[like] {
			continue
		}
		if refusal := p.admit(d); refusal != nil {
			if !explained[refusal.Reason] {
				p.wait(*refusal)
			}
			explained[refusal.Reason], refused[like] = true, refusal.Reason != LeaderLast && m.Name != p.out.Leader
			continue
		}
		if !p.prepare(d) {
			continue
		}
		// An interchangeable replica that the surge has already replaced has nothing to be updated for.
		if m.fate == outdated && m.InPlace.Possible && (p.Stable || room > 0) {
			room--
			p.beginInPlace(m)
		} else {
			p.remove(m)
		}
	}
}

// HasSay reports whether the application is asked before a replica goes.
func (a *Application) HasSay() bool {
	return a.Leader || len(a.Checks) > 0 || len(a.BeforeStop) > 0
}

// likeness is all that the guards ask about a replica, the leader aside. What they refuse one, they refuse the next.
type likeness struct {
	fate                                        fate
	available, stands, spent, inDisruptedDomain bool
}

func (p *planner) likenessOf(m *member) likeness {
	return likeness{m.fate, m.available, m.stands, m.spent(), p.Rollout.TopologyKey != "" && p.disruptedDomains().has(m.Domain)}
}

// candidates returns the replicas to retire, the cheapest first and otherwise from the highest ordinal down.
func (p *planner) candidates() []*member {
	var ranks [8][]*member
	for _, m := range slices.Backward(p.members) {
		switch {
		case m.fate == stays || m.taken:
		case !m.available && m.InPlace.Phase == Leaving && m.InPlace.Possible && m.fate == outdated && !m.Failed:
		case (m.evicting() && m.fate == outdated || m.cleared) && !p.broken(m):
		default:
			rank := p.rank(m)
			ranks[rank] = append(ranks[rank], m)
		}
	}
	return slices.Concat(ranks[:]...)
}

func (p *planner) rank(m *member) int {
	switch {
	case p.broken(m):
		return 0
	case m.spent():
		return 1
	case !m.available:
		return 2
	case m.listed:
		return 3
	case m.fate == surplus && !m.updated:
		return 4
	case m.fate == surplus:
		return 7 // a temporary replica is worth more as long as it frees slots for the others
	case p.memory.Domain != nil && p.memory.Domain.Name == m.Domain:
		return 5
	default:
		return 6
	}
}

// take counts a replica as out of service from this plan on.
func (p *planner) take(m *member) {
	if m.stands {
		m.stands = false
		p.standing--
	}
	p.spend(m)
	m.taken = true
	if m.drain != nil && m.drain.cordoned() && m.fate == outdated {
		m.drain.Revision = "" // the rollout takes it, so it returns updated
	}
	p.memory.Whole = false
}

func (p *planner) remove(m *member) {
	p.take(m)
	p.step(Remove, m)
	if p.Control == Own && !p.Stable && m.Ordinal >= p.memory.Next {
		p.advanceNext()
		p.out.Record = true // or its name could be used again
	}
}
