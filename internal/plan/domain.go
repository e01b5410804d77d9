package plan

import (
	"fmt"
	"slices"
)

// unknownDomain stands for the domain of a replica that is missing without a record. No label can have this value.
const unknownDomain = "(unknown)"

// disruptions maps each disrupted domain to a replica that shows it, or to nil for a missing one.
type disruptions struct {
	cause map[string]*member
	// down is false of a domain whose replicas have only paid for their slots, or are new.
	down map[string]bool
	// order keeps the messages the same from plan to plan.
	order []string
}

func (d *disruptions) add(domain string, m *member, down bool) {
	if !d.has(domain) {
		d.order = append(d.order, domain)
	}
	d.cause[domain], d.down[domain] = m, d.down[domain] || down
}

func (d *disruptions) has(domain string) bool {
	_, found := d.cause[domain]
	return found
}

func (p *planner) domainGuard(d disruption) *Wait {
	if p.Rollout.TopologyKey == "" {
		return nil
	}
	// A missing replica that needs room must not hold back a surplus one, nor one that the surplus waits for.
	inTheWay := (d.fate == surplus || d.spent()) && p.footprint >= p.ceiling(p.surgingForDrain())
	disrupted := p.disruptedDomains()
	for _, domain := range disrupted.order {
		m, cause := disrupted.cause[domain], "a replica is missing"
		// Two replicas that have both paid for their slots must not wait for each other.
		if domain == p.domainAtStake(d.member) || m == nil && inTheWay || d.spent() && !disrupted.down[domain] {
			continue
		}
		if m != nil {
			cause = m.Name + " " + p.describe(m)
		}
		return &Wait{Reason: DomainBusy, Message: fmt.Sprintf("%s %q waits while %q is disrupted: %s; %d of %d available",
			p.Rollout.TopologyKey, d.Domain, domain, cause, p.available, p.budget.Wanted)}
	}
	return nil
}

func (p *planner) disruptedDomains() *disruptions {
	if p.verdicts.disrupted != nil {
		return p.verdicts.disrupted
	}
	disrupted := &disruptions{cause: map[string]*member{}, down: map[string]bool{}}
	for _, ordinal := range p.homes {
		if p.at(ordinal) == nil {
			disrupted.add(p.domainOf(ordinal, unknownDomain), nil, true)
		}
	}
	if !p.Stable && p.out.Tally.Replicas < p.budget.Wanted {
		disrupted.add(p.domainOf(p.memory.Next, unknownDomain), nil, true)
	}
	for _, m := range p.members {
		if p.disrupts(m) {
			// A new interchangeable replica may be waiting for the room of one that has paid for its slot.
			disrupted.add(p.domainOf(m.Ordinal, m.Domain), m, !m.spent() && (p.Stable || !m.NeverReady))
		}
	}
	p.verdicts.disrupted = disrupted
	return disrupted
}

// disrupts reports whether the replica's domain is the worse for it.
func (p *planner) disrupts(m *member) bool {
	switch {
	case m.available:
		return false
	case !m.live:
		return p.Stable && m.home || m.holds
	case !m.home:
		return m.spent()
	default:
		// A surge replica that is still starting has taken nothing away.
		return p.Stable || !m.NeverReady || p.available < p.budget.Wanted
	}
}

// domainOf prefers the recorded domain, since a replacement may land elsewhere.
func (p *planner) domainOf(ordinal int, seen string) string {
	d := p.memory.Domain
	if d == nil {
		return seen
	}
	if _, recorded := slices.BinarySearch(d.Ordinals, ordinal); recorded || !p.Stable && ordinal >= d.From {
		return d.Name
	}
	return seen
}

// domainAtStake is the domain that a replica's going disrupts. One that is unready or in its hooks belongs to the one that it left.
func (p *planner) domainAtStake(m *member) string {
	if m.Ready && m.stop == nil {
		return m.Domain
	}
	return p.domainOf(m.Ordinal, m.Domain)
}

// enterDomain records the domain of an admitted disruption.
func (p *planner) enterDomain(m *member) {
	if p.Rollout.TopologyKey == "" {
		return
	}
	domain := p.domainAtStake(m)
	p.disruptedDomains().add(domain, m, false)
	if d := p.memory.Domain; d != nil && len(d.Ordinals) > 0 && !m.home {
		return // the record is still needed
	}
	if p.memory.Domain == nil || p.memory.Domain.Name != domain {
		p.memory.Domain = &Domain{Name: domain}
		if !p.Stable {
			p.advanceNext()
			p.memory.Domain.From = p.memory.Next
		}
	}
	if p.Stable {
		p.memory.Domain.Ordinals = append(p.memory.Domain.Ordinals, m.Ordinal) // forgetDomain sorts them
	}
}

// forgetDomain drops the replicas that are back, and the domain once no work is left.
func (p *planner) forgetDomain(settled bool) {
	d := p.memory.Domain
	if d == nil {
		return
	}
	if settled || p.Rollout.TopologyKey == "" {
		p.memory.Domain = nil
		return
	}
	slices.Sort(d.Ordinals)
	d.Ordinals = slices.DeleteFunc(slices.Compact(d.Ordinals), func(ordinal int) bool {
		m := p.at(ordinal)
		return !p.isHome(ordinal) || m != nil && m.available
	})
}
