package plan

import (
	"fmt"
	"slices"
	"strings"
)

// leaderVerdict holds the leader, or why it is not known.
type leaderVerdict struct {
	*replica
	refusal *Wait
	answer  Answer
	// elsewhere says that a replica outside the leader's domain is still to be updated.
	elsewhere bool
}

// mindsLeader is false where there is nobody to hand off to, or nobody will be left.
func (a *admission) mindsLeader() bool {
	return a.Application.Leader && max(a.tally.Replicas, a.budget.Wanted) > 1 && a.budget.Wanted > 0 && !a.skipped(SkipLeader)
}

func (a *admission) leaderQuestion() Question {
	return Question{Kind: FindLeader, Key: LeaderKey, Targets: a.namesOf(func(r *replica) bool { return r.live() && !r.NeverReady })}
}

func (a *admission) findLeader() *leaderVerdict {
	if a.leader != nil {
		return a.leader
	}
	v := &leaderVerdict{answer: a.Answers[LeaderKey]}
	a.leader = v
	var leaders []string
	var last *replica
	claimed := setOf(v.answer.Leaders)
	for _, r := range a.replicas {
		if claimed[r.Name] && r.live() {
			leaders, last = append(leaders, r.Name), r
		}
	}
	if len(leaders) == 1 && a.fresh(v.answer) {
		v.replica = last
		v.elsewhere = a.Rollout.TopologyKey != "" &&
			slices.ContainsFunc(a.replicas, func(r *replica) bool { return r.cause == forUpdate && r.Domain != v.Domain })
		a.out.Leader = v.Name
		return v
	}

	message := fmt.Sprintf(AskingWhoLeads+"%d replicas which of them leads", a.tally.Replicas)
	switch {
	case v.answer.At.IsZero() || len(leaders) == 1:
	case v.answer.ExecForbidden:
		message = "the replicas cannot be asked which of them leads: " + v.answer.Failure
	case len(leaders) > 1:
		message = fmt.Sprintf("%d replicas claim to lead: %s", len(leaders), strings.Join(leaders[:min(len(leaders), 5)], ", "))
	default:
		message = strings.TrimSuffix(fmt.Sprintf("none of %d replicas leads: %s", a.tally.Replicas, v.answer.Failure), ": ")
	}
	if len(leaders) == 1 || a.reached(v.answer.At.Add(retryInterval)) {
		a.askAfresh(a.leaderQuestion())
	}
	v.refusal = &Wait{Reason: v.answer.reason(LeaderUnknown), Skip: SkipLeader, Message: message}
	return v
}

// leaderGuard makes the leader, and its domain, go last. A drain cannot choose its order.
func leaderGuard(a *admission, c change) *Wait {
	if !a.mindsLeader() {
		return nil
	}
	leader := a.findLeader()
	if leader.refusal != nil || c.cause == forDrain {
		return leader.refusal
	}
	if leader.replica != c.replica {
		_, disrupted := a.disruptedAt[c.Domain]
		if c.cause == forUpdate && c.staysAvailable() && leader.elsewhere && leader.cause == forUpdate && c.Domain == leader.Domain &&
			!a.entered(c.Domain) && !disrupted {
			return waivable(SkipLeader, LeaderLast, "the leader %s is in %q, which goes last", leader.Name, c.Domain)
		}
		return nil
	}
	if c.cause != forUpdate {
		return nil
	}
	outdated := func(r *replica) bool { return r != c.replica && r.cause == forUpdate && !r.evicting() }
	ahead := a.skewed + a.count(outdated)
	if c.side() != a.memory.Current { // it leads on an abandoned revision, and cannot wait for those that the step keeps
		kept := max(a.stage.kept, a.budget.Wanted-a.stage.replicas-a.count((*replica).protected))
		ahead -= min(kept, a.count(func(r *replica) bool { return outdated(r) && r.side() == a.memory.Current }))
	}
	if ahead > 0 {
		return waivable(SkipLeader, LeaderLast, "%s leads, and goes after the %d other outdated replicas", c.Name, ahead)
	}
	if others := a.count(func(r *replica) bool { return r != c.replica && r.staysAvailable() && !r.temporary }); others < a.budget.Wanted-1 && !c.paid() {
		return waivable(SkipLeader, LeaderLast, "%s%s leads, and goes once the other %d are available; %d are", a.culprit(), c.Name, a.budget.Wanted-1, others)
	}
	return nil
}
