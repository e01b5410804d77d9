package plan

import (
	"fmt"
	"strings"
)

const checkKeyPrefix = "check/"

// AsksHealth reports whether a key is that of a check or of the leader's question, whose answers a disruption outdates.
func AsksHealth(key string) bool { return key == LeaderKey || strings.HasPrefix(key, checkKeyPrefix) }

// checkGuard asks all checks at once, of the whole set. One fresh pass releases every free slot, on every level.
func checkGuard(a *admission, c change) (refusal *Wait) {
	set := a.set
	for _, check := range set.Application.Checks {
		if set.skipped(check.Name) || check.When == BeforeDomain && a.entered(c.Domain) {
			continue
		}
		verdict, known := set.checks[check.Name]
		if !known {
			verdict = set.judge(check)
			set.checks = with(set.checks, check.Name, verdict)
		}
		if verdict != nil && (refusal == nil || refusal.Reason != CheckFailed && verdict.Reason == CheckFailed) {
			refusal = verdict
		}
	}
	return refusal
}

func (a *admission) judge(check Check) *Wait {
	pending := func(format string, args ...any) *Wait {
		return &Wait{Reason: CheckPending, Skip: check.Name, Message: "check " + check.Name + " " + fmt.Sprintf(format, args...)}
	}
	targets := a.namesOf(speaks)
	available := a.tally.Available
	if check.When == BeforeBatch && a.count(intact) < a.budget.Wanted {
		return pending("is asked once all %d replicas are available; %d are%s", a.budget.Wanted, available, a.culprit())
	}
	if check.FromLeader {
		leader := a.findLeader()
		if leader.refusal != nil {
			return pending("needs the leader: %s", leader.refusal.Message)
		}
		targets = []string{leader.Name}
	}
	if len(targets) == 0 {
		return pending("has no available replica to ask%s", a.culprit())
	}

	q := Question{Kind: RunCheck, Key: checkKeyPrefix + check.Name, Name: check.Name, Targets: targets}
	answer := a.Answers[q.Key]
	if answer.Failure != "" {
		if a.reached(answer.At.Add(retryInterval)) {
			a.askAfresh(q)
		}
		return &Wait{Reason: CheckFailed, Skip: check.Name, Message: fmt.Sprintf("check %s fails with %d of %d available: %s",
			check.Name, available, a.budget.Wanted, answer.Failure)}
	}
	if a.fresh(answer) {
		return nil
	}
	a.askAfresh(q)
	return pending("is being asked of %d replicas", len(targets))
}
