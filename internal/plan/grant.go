package plan

import (
	"fmt"
	"slices"
)

// spendGrants counts a replica that holds a grant as down, since it may be at any moment.
func (p *planner) spendGrants() {
	for _, m := range p.marked {
		if m.Grant.Held {
			p.spend(m)
		}
	}
}

// grant hands out the slots in which replicas update their own parts.
// A replica that is short of parts holds a slot anyway, and so may always go on.
func (p *planner) grant() {
	if p.Control != Granting {
		return
	}
	var waiting []*member
	for _, m := range p.marked {
		switch {
		case !m.live || m.fate == surplus:
		case m.Grant.Wanted && (m.Grant.Held || !m.Ready):
			p.spend(m)
			p.step(Permit, m)
		case m.Grant.Wanted:
			waiting = append(waiting, m)
		case m.Grant.Held && !m.Grant.Busy:
			p.step(Withdraw, m)
		}
	}
	slices.Reverse(waiting)
	slices.SortStableFunc(waiting, func(a, b *member) int { return trueFirst(a.Grant.Urgent, b.Grant.Urgent) })
	for _, m := range waiting {
		if refusal := p.budgetGuard(disruption{member: m, floor: p.budget.Floor()}); refusal != nil {
			refusal.Replica = m.Name
			p.wait(*refusal)
			return
		}
		p.spend(m)
		p.step(Permit, m)
	}
}

// grantGuard lets a workload without a grant scale in, but not dip below the wanted count on the way.
func (p *planner) grantGuard(d disruption) *Wait {
	if !p.Rollout.Ungranted || p.affords(d.member, p.budget.Wanted) {
		return nil
	}
	return &Wait{Reason: GrantPending, Message: fmt.Sprintf("%s would leave fewer than %d available, and other groups hold every slot",
		d.Name, p.budget.Wanted)}
}
