package plan

import (
	"slices"
)

// unknownDomain stands for the domain of a replica that is missing without a record. No label can have this value.
const unknownDomain = "(unknown)"

// disruptions maps each disrupted domain to a replica that shows it, or to nil for a missing one.
type disruptions struct {
	cause map[string]*replica
	// down is false of a domain whose replicas have only paid for their slots, or are new.
	down map[string]bool
	// order keeps the messages the same from plan to plan.
	order []string
}

func (d *disruptions) add(domain string, r *replica, down bool) {
	if !d.has(domain) {
		d.order = append(d.order, domain)
	}
	d.cause[domain], d.down[domain] = r, d.down[domain] || down
}

func (d *disruptions) has(domain string) bool {
	_, found := d.cause[domain]
	return found
}

func domainGuard(a *admission, c change) *Wait {
	if a.Rollout.TopologyKey == "" {
		return nil
	}
	// A missing replica that needs room must not hold back a surplus one, nor one that the surplus waits for.
	inTheWay := (c.cause == forScaleIn || c.paid()) && a.tally.Footprint >= a.ceiling(a.tally.Surges > 0)
	disrupted := a.disruptedDomains()
	for _, domain := range disrupted.order {
		r, cause := disrupted.cause[domain], "a replica is missing"
		// Two replicas that have both paid for their slots must not wait for each other.
		if domain == a.domainAtStake(c.replica) || r == nil && inTheWay || c.paid() && !disrupted.down[domain] {
			continue
		}
		if r != nil && (a.explained[DomainBusy] == nil || c.cause == forDrain) {
			cause = r.Name + " " + a.describe(r)
		}
		return a.refuse(c, DomainBusy, "%s %q waits while %q is disrupted: %s; %d of %d available",
			a.Rollout.TopologyKey, c.Domain, domain, cause, a.available, a.budget.Wanted)
	}
	return nil
}

func (a *admission) disruptedDomains() *disruptions {
	if a.disrupted != nil {
		return a.disrupted
	}
	disrupted := &disruptions{cause: map[string]*replica{}, down: map[string]bool{}}
	for _, s := range a.slots {
		if a.Stable && s.occupant == nil {
			disrupted.add(a.domainOf(s.ordinal, unknownDomain), nil, true)
		}
	}
	if !a.Stable && a.tally.Replicas < a.budget.Wanted {
		disrupted.add(a.domainOf(a.memory.Next, unknownDomain), nil, true)
	}
	for _, r := range a.replicas {
		if a.disrupts(r) {
			// A new interchangeable replica may be waiting for the room of one that has paid for its slot.
			disrupted.add(a.domainOf(r.Ordinal, r.Domain), r, !r.paid() && (a.Stable || !r.NeverReady))
		}
	}
	a.disrupted = disrupted
	return disrupted
}

// disrupts reports whether the replica's domain is the worse for it.
func (a *admission) disrupts(r *replica) bool {
	switch {
	case r.staysAvailable():
		return false
	case !r.live():
		return a.Stable && !r.temporary || r.holds
	case r.temporary:
		return r.paid()
	default:
		// A surge replica that is still starting has taken nothing away.
		return a.Stable || !r.NeverReady || a.available < a.budget.Wanted
	}
}

// domainOf prefers the recorded domain, since a replacement may land elsewhere.
func (a *admission) domainOf(ordinal int, seen string) string {
	d := a.memory.Domain
	if d == nil {
		return seen
	}
	if _, recorded := slices.BinarySearch(d.Ordinals, ordinal); recorded || !a.Stable && ordinal >= d.From {
		return d.Name
	}
	return seen
}

// domainAtStake is the domain that a replica's going disrupts. One that is unready or in its hooks belongs to the one that it left.
func (a *admission) domainAtStake(r *replica) string {
	if r.Ready && r.stop == nil {
		return r.Domain
	}
	return a.domainOf(r.Ordinal, r.Domain)
}

// enterDomain records the domain of an admitted disruption.
func (a *admission) enterDomain(r *replica) {
	if a.Rollout.TopologyKey == "" {
		return
	}
	domain := a.domainAtStake(r)
	a.disruptedDomains().add(domain, r, false)
	if d := a.memory.Domain; d != nil && len(d.Ordinals) > 0 && r.temporary {
		return // the record is still needed
	}
	if a.memory.Domain == nil || a.memory.Domain.Name != domain {
		a.memory.Domain = &Domain{Name: domain}
		if !a.Stable {
			a.retireOrdinals()
			a.memory.Domain.From = a.memory.Next
		}
	}
	if a.Stable {
		a.memory.Domain.Ordinals = append(a.memory.Domain.Ordinals, r.Ordinal) // forgetDomain sorts them
	}
}

// forgetDomain drops the replicas that are back, and the domain once no work is left.
func (a *admission) forgetDomain(settled bool) {
	d := a.memory.Domain
	if d == nil {
		return
	}
	if settled || a.Rollout.TopologyKey == "" {
		a.memory.Domain = nil
		return
	}
	slices.Sort(d.Ordinals)
	d.Ordinals = slices.DeleteFunc(slices.Compact(d.Ordinals), func(ordinal int) bool {
		r := a.at(ordinal)
		return a.slotAt(ordinal) == nil || r != nil && r.staysAvailable()
	})
}
