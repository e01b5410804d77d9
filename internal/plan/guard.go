package plan

import (
	"fmt"
	"time"
)

// disruption is a proposal to take a replica out of service.
type disruption struct {
	*member
	// floor is the fewest replicas that must stay available.
	floor int
	// forDrain is false for an update or a scale-in.
	forDrain bool
}

// guard returns why a disruption must wait, or nil.
type guard func(*planner, disruption) *Wait

// guards run in order, the cheap ones first, so that the application is asked only when a slot is free.
var guards = []guard{
	(*planner).drainsFirstGuard,
	(*planner).surgeFirstGuard,
	(*planner).budgetGuard,
	(*planner).grantGuard,
	(*planner).intervalGuard,
	(*planner).domainGuard,
	(*planner).leaderGuard,
	(*planner).checkGuard,
	(*planner).handOffGuard,
}

// lastGuards run again after a replica's hooks, which may have taken minutes.
var lastGuards = []guard{
	(*planner).budgetGuard,
	(*planner).domainGuard,
	(*planner).leaderGuard,
	(*planner).handOffGuard,
}

// verdicts holds what the guards work out once for all candidates.
type verdicts struct {
	template   *Wait
	untried    *bool
	standIns   *standIns
	leader     *leaderVerdict
	checks     map[string]*Wait
	disrupted  *disruptions
	surgeFirst *surgeFirstCounts
	culprit    *string
	witnesses  []string
	// downBefore counts the replicas that were down before the drains began.
	downBefore *int
	// removing says that this plan has begun a batch of removals.
	removing bool
}

func (p *planner) admit(d disruption) *Wait {
	list := guards
	if d.spent() {
		if !p.hooksDone(d.member) {
			return nil // prepare runs the next hook
		}
		list = lastGuards
	}
	for _, g := range list {
		if refusal := g(p, d); refusal != nil {
			named := *refusal
			named.Replica = d.Name
			if named.Reason == LeaderLast && d.spent() {
				abandon(d.stop) // elected during its hooks, it would hold a slot that the others need
			}
			return &named
		}
	}
	return nil
}

// prepare pays for an admitted disruption and runs its hooks. It reports whether the replica may go now.
func (p *planner) prepare(d disruption) bool {
	if !d.spent() {
		p.spend(d.member)
		p.enterDomain(d.member)
		p.memory.Whole = false
		if !d.forDrain {
			p.beginRemoval(d.member)
		}
		p.beginStop(d.member)
	}
	return d.stop == nil || p.passHooks(d.member, p.Application.BeforeStop)
}

func (p *planner) beginRemoval(m *member) {
	p.verdicts.removing = true
	if p.Rollout.StepInterval > 0 {
		p.memory.LastRemoval = p.now
	}
	if counts := p.verdicts.surgeFirst; counts != nil && m.fate == outdated {
		counts.going++
		counts.old--
	}
}

func (p *planner) budgetGuard(d disruption) *Wait {
	if p.affords(d.member, d.floor) {
		return nil
	}
	return &Wait{Reason: BudgetSpent, Message: fmt.Sprintf("%d of %d available; maxUnavailable %d needs %d%s",
		p.available, p.budget.Wanted, p.budget.Wanted-d.floor, d.floor, p.culprit())}
}

func (p *planner) intervalGuard(d disruption) *Wait {
	due := p.memory.LastRemoval.Add(p.Rollout.StepInterval)
	if d.forDrain || p.verdicts.removing || p.reached(due) {
		return nil
	}
	return &Wait{Reason: StepInterval, Message: fmt.Sprintf("stepInterval %s lets the next batch begin at %s",
		p.Rollout.StepInterval, due.Format(time.RFC3339))}
}

// drainsFirstGuard keeps a rollout from spending what a waiting drain's surge is meant to add.
func (p *planner) drainsFirstGuard(d disruption) *Wait {
	if d.forDrain || d.fate != outdated || !d.available || p.contender == nil {
		return nil
	}
	return &Wait{Reason: DrainsFirst, Message: fmt.Sprintf("the drain of %s takes the next free slot; %d of %d available",
		p.contender.Name, p.available, p.budget.Wanted)}
}

type surgeFirstCounts struct {
	// fresh replicas are updated and available, old ones are still to go, and going ones are on their way.
	fresh, old, going int
}

func (p *planner) surgeFirstGuard(d disruption) *Wait {
	if !p.surgeFirst || d.forDrain || d.fate != outdated {
		return nil
	}
	if p.verdicts.surgeFirst == nil {
		p.verdicts.surgeFirst = p.countSurgeFirst()
	}
	counts, target := p.verdicts.surgeFirst, p.budget.Wanted-len(p.memory.Kept)
	switch {
	case counts.old > target:
		return nil // a scale-in or a third revision has left more than the new set will replace, and they take its room
	case counts.fresh < target:
		return &Wait{Reason: SurgeFirst, Message: fmt.Sprintf("%d of %d new replicas available; surgeFirst needs them all%s",
			counts.fresh, target, p.culprit())}
	case counts.going >= p.batch:
		return &Wait{Reason: SurgeFirst, Message: fmt.Sprintf("%d old replicas are going; maxSurge and maxUnavailable add up to %d",
			counts.going, p.batch)}
	default:
		return nil
	}
}

func (p *planner) countSurgeFirst() *surgeFirstCounts {
	counts := &surgeFirstCounts{}
	for _, m := range p.members {
		switch {
		case m.updated:
			if m.available {
				counts.fresh++
			}
		case m.fate == outdated && !m.taken && !m.spent() && m.InPlace.Phase == NotInPlace:
			counts.old++
		case m.holds && (!m.live || m.fate == outdated):
			counts.going++
		}
	}
	return counts
}
