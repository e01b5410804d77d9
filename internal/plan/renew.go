package plan

import "slices"

// renew lets each outdated replica that this plan removes return by itself, which spares a write and a round trip.
// It takes a renewal back once the replica would no longer be created just so.
func (p *planner) renew() {
	for i := range p.out.Steps {
		if step := &p.out.Steps[i]; step.Action == Remove {
			// One that is not available may be making a part at this moment, so it is stopped and seen to be idle.
			if m := p.at(step.Ordinal); m != nil && m.Renewable && m.wasAvailable && m.fate == outdated {
				step.Renewal = p.renewalOf(m)
			}
		}
	}
	for _, m := range p.marked {
		if m.Renewal != "" && m.Renewal != p.renewalOf(m) {
			p.step(Remove, m)
		}
	}
}

// renewalOf returns the revision at which a replica may return, or "" where that is best decided once it is gone.
// It returns to the place that it has held all along, so the footprint does not grow.
func (p *planner) renewalOf(m *member) string {
	keepsPlace := p.Stable && m.home && m.holds && !p.Rollout.IgnoreTerminating && p.footprint <= p.budget.Ceiling()
	if !keepsPlace || p.hold != nil || slices.Contains(p.memory.Kept, m.Ordinal) ||
		slices.ContainsFunc(p.drains, func(d *drain) bool { return d.Ordinal == m.Ordinal }) {
		return ""
	}
	return p.Update
}
