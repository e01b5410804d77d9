package plan

import (
	"fmt"
	"slices"
	"strings"
)

// leaderVerdict holds the leader, or why it is not known.
type leaderVerdict struct {
	*member
	refusal *Wait
	answer  Answer
	// elsewhere says that a replica outside the leader's domain is still to be updated.
	elsewhere bool
}

// mindsLeader is false where there is nobody to hand off to, or nobody will be left.
func (p *planner) mindsLeader() bool {
	return p.Application.Leader && max(p.out.Tally.Replicas, p.budget.Wanted) > 1 && p.budget.Wanted > 0 && !p.skipped(SkipLeader)
}

func (p *planner) leaderQuestion() Question {
	return Question{Kind: FindLeader, Key: LeaderKey, Targets: p.namesOf(func(m *member) bool { return m.live && !m.NeverReady })}
}

func (p *planner) findLeader() *leaderVerdict {
	if p.verdicts.leader != nil {
		return p.verdicts.leader
	}
	v := &leaderVerdict{answer: p.Answers[LeaderKey]}
	p.verdicts.leader = v
	var leaders []string
	var last *member
	claimed := setOf(v.answer.Leaders)
	for _, m := range p.members {
		if claimed[m.Name] && m.live {
			leaders, last = append(leaders, m.Name), m
		}
	}
	if len(leaders) == 1 && p.fresh(v.answer) {
		v.member = last
		v.elsewhere = p.Rollout.TopologyKey != "" &&
			slices.ContainsFunc(p.members, func(m *member) bool { return m.fate == outdated && m.Domain != v.Domain })
		p.out.Leader = v.Name
		return v
	}

	message := fmt.Sprintf("asking %d replicas which of them leads", p.out.Tally.Replicas)
	switch {
	case v.answer.At.IsZero() || len(leaders) == 1:
	case len(leaders) > 1:
		message = fmt.Sprintf("%d replicas claim to lead: %s", len(leaders), strings.Join(leaders[:min(len(leaders), 5)], ", "))
	default:
		message = strings.TrimSuffix(fmt.Sprintf("none of %d replicas leads: %s", p.out.Tally.Replicas, v.answer.Failure), ": ")
	}
	if len(leaders) == 1 || p.reached(v.answer.At.Add(retryInterval)) {
		p.askAfresh(p.leaderQuestion())
	}
	v.refusal = &Wait{Reason: LeaderUnknown, Skip: SkipLeader, Message: message}
	return v
}

// leaderGuard makes the leader, and its domain, go last. A drain cannot choose its order.
func (p *planner) leaderGuard(d disruption) *Wait {
	if !p.mindsLeader() {
		return nil
	}
	leader := p.findLeader()
	if leader.refusal != nil || d.forDrain {
		return leader.refusal
	}
	last := func(format string, args ...any) *Wait {
		return &Wait{Reason: LeaderLast, Skip: SkipLeader, Message: fmt.Sprintf(format, args...)}
	}
	if leader.member != d.member {
		entered := p.memory.Domain != nil && p.memory.Domain.Name == d.Domain
		if d.fate == outdated && d.available && leader.elsewhere && leader.fate == outdated && d.Domain == leader.Domain &&
			!entered && !p.disruptedDomains().has(d.Domain) {
			return last("the leader %s is in %q, which goes last", leader.Name, d.Domain)
		}
		return nil
	}
	if d.fate != outdated {
		return nil
	}
	if ahead := p.countIf(func(m *member) bool { return m != d.member && m.fate == outdated && !m.evicting() }); ahead > 0 {
		return last("%s leads, and goes after the %d other outdated replicas", d.Name, ahead)
	}
	if others := p.countIf(func(m *member) bool { return m != d.member && m.available && m.home }); others < p.budget.Wanted-1 && !d.spent() {
		return last("%s leads, and goes once the other %d are available; %d are%s", d.Name, p.budget.Wanted-1, others, p.culprit())
	}
	return nil
}
