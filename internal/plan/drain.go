package plan

import (
	"fmt"
	"slices"
	"time"
)

// drain serves eviction requests, the oldest first, and undoes those that have lapsed.
func (p *planner) drain() {
	for _, m := range p.marked {
		e := &m.Eviction
		marked := e.Cleared || e.Detached || !e.Requested.IsZero()
		// The rest of a replica that has lost a pod to the drain stays cleared until the replica is back.
		healing := p.Drain != nil && e.Cleared && !m.up()
		if marked && m.live && m.drain == nil && !m.taken && !healing && p.unused(m) {
			p.step(Release, m)
		}
	}
	// Replicas that have paid go first, so that they are not refused for what a later drain spends.
	slices.SortStableFunc(p.drains, func(a, b *drain) int {
		return trueFirst(a.from != nil && a.from.spent(), b.from != nil && b.from.spent())
	})
	for _, d := range p.drains {
		switch m := d.from; {
		case m == nil || m.taken:
		case m.cleared:
			p.followClearance(d)
		default:
			p.clear(d)
		}
	}
	p.surgeThroughOwner()
}

// unused reports whether no eviction that was admitted on the clearance can still arrive.
func (p *planner) unused(m *member) bool {
	return m.Eviction.Used.IsZero() || p.reached(m.Eviction.Used.Add(ClearanceLife))
}

// floorOf is the fewest replicas that must stay available when this one goes.
func (p *planner) floorOf(d *drain) int {
	if !d.surging {
		return p.budget.drainFloor()
	}
	if heir := d.heir(p); heir != nil && (heir.wasAvailable || heir.spent() && heir.Ready) {
		return p.budget.Floor()
	}
	// The replacement need not make up for replicas that were down before the drain began.
	if p.verdicts.downBefore == nil {
		began := p.memory.Moves[0].Since.Truncate(time.Second)
		p.verdicts.downBefore = new(p.countIf(func(m *member) bool { return !p.Stable && m.live && !m.Ready && m.Created.Before(began) }))
	}
	return max(p.budget.Floor(), p.budget.Wanted-*p.verdicts.downBefore)
}

func (p *planner) clear(d *drain) {
	m := d.from
	if m.Failed || !m.Ready && p.broken(m) {
		p.take(m)
		p.step(Clear, m)
		return
	}
	proposal := disruption{member: m, floor: p.floorOf(d), forDrain: true}
	if refusal := p.drainRefusal(d, proposal); refusal != nil {
		refusal.Replica = m.Name
		p.wait(*refusal)
		return
	}
	if p.prepare(proposal) {
		d.Surged = d.surging
		p.take(m)
		p.step(Clear, m)
	}
}

func (p *planner) drainRefusal(d *drain, proposal disruption) *Wait {
	m := d.from
	lent := p.Control != Borrowing || d.Borrowed || !m.home
	switch {
	case p.Rollout.Ungranted && d.asked:
		return &Wait{Reason: DrainGrant, Message: fmt.Sprintf("the drain of %s waits, as other groups hold every slot", m.Name)}
	case d.obstacle != "" && p.Drain.Hold:
		return &Wait{Reason: SurgeFailed, Message: fmt.Sprintf("%s cannot surge: %s; onTimeout: Budget would let it go without", m.Name, d.obstacle)}
	case d.surging && (!lent || !p.affords(m, proposal.floor)) && (!m.spent() || p.hooksDone(m)):
		p.contend(d)
		return p.surgeWait(d, proposal.floor)
	case !d.asked:
		return &Wait{Reason: Cordoned, Message: fmt.Sprintf("the node of %s is marked for drain; it goes when its eviction is asked for", m.Name)}
	case !d.surging && p.Owner.Rolling && !m.spent() && !p.reached(p.dueOf(d)):
		// Two controllers that each see one free slot would spend two.
		return &Wait{Reason: OwnerRolling, Message: fmt.Sprintf("the workload's own rollout is spending the budget; %s waits for it until %s",
			m.Name, p.dueOf(d).Format(time.RFC3339))}
	}
	refusal := p.admit(proposal)
	if refusal == nil {
		return nil
	}
	p.contend(d) // a rollout that keeps its domain busy, or the application's answers void, would starve the drain
	if d.obstacle != "" {
		refusal.Message += "; it cannot surge: " + d.obstacle
	} else if d.late && !d.surging {
		refusal.Message += fmt.Sprintf("; its surge took over %s", p.Drain.Timeout)
	}
	return refusal
}

// contend holds the rollout back for a drain, until that times out.
func (p *planner) contend(d *drain) {
	if p.contender == nil && !p.reached(p.dueOf(d)) {
		p.contender = d
	}
}

func (p *planner) surgeWait(d *drain, floor int) *Wait {
	message := fmt.Sprintf("%s goes once its replacement is available: %d are, and %d are needed%s", d.Name, p.available, floor+1, p.culprit())
	if d.late {
		return &Wait{Reason: SurgeFailed, Message: fmt.Sprintf("%s; the surge has taken over %s, and onTimeout: Budget would end the wait", message, p.Drain.Timeout)}
	}
	return &Wait{Reason: Surging, Message: message}
}

// followClearance evicts a cleared replica, unless the budget has been lost meanwhile.
// A name that will return is left to the drainer, whose retry would otherwise hit the successor.
func (p *planner) followClearance(d *drain) {
	m := d.from
	if m.up() && (!d.asked || d.obstacle != "" && p.Drain.Hold || !p.affords(m, p.floorOf(d))) {
		if p.unused(m) {
			p.step(Revoke, m)
		}
		p.wait(Wait{Replica: m.Name, Reason: BudgetSpent, Message: fmt.Sprintf("the clearance of %s is taken back: %d of %d available%s",
			m.Name, p.available, p.budget.Wanted, p.culprit())})
		return
	}
	p.take(m)
	if m.Eviction.Partly {
		p.step(Clear, m)
	} else if !p.Stable {
		p.step(Evict, m)
	}
	p.wait(Wait{Replica: m.Name, Reason: EvictionPending, Message: m.Name + " is cleared and waits to be evicted"})
}

// surgingForDrain reports whether the footprint may be one larger.
func (p *planner) surgingForDrain() bool { return p.out.Tally.Surges > 0 }
