package plan

import (
	"fmt"
	"strings"
)

const checkKeyPrefix = "check/"

func isCheckKey(key string) bool { return strings.HasPrefix(key, checkKeyPrefix) }

// checkGuard asks all checks at once. One fresh pass releases every free slot.
func (p *planner) checkGuard(d disruption) *Wait {
	var refusal *Wait
	for _, check := range p.Application.Checks {
		entered := p.memory.Domain != nil && p.memory.Domain.Name == d.Domain
		if p.skipped(check.Name) || check.When == BeforeDomain && entered {
			continue
		}
		verdict, known := p.verdicts.checks[check.Name]
		if !known {
			if p.verdicts.checks == nil {
				p.verdicts.checks = map[string]*Wait{}
			}
			verdict = p.judge(check)
			p.verdicts.checks[check.Name] = verdict
		}
		if verdict != nil && (refusal == nil || refusal.Reason != CheckFailed && verdict.Reason == CheckFailed) {
			refusal = verdict
		}
	}
	return refusal
}

func (p *planner) judge(check Check) *Wait {
	pending := func(format string, args ...any) *Wait {
		return &Wait{Reason: CheckPending, Skip: check.Name, Message: "check " + check.Name + " " + fmt.Sprintf(format, args...)}
	}
	targets := p.namesOf(speaks)
	available := len(targets)
	if check.When == BeforeBatch && available < p.budget.Wanted {
		return pending("is asked once all %d replicas are available; %d are%s", p.budget.Wanted, available, p.culprit())
	}
	if check.FromLeader {
		leader := p.findLeader()
		if leader.refusal != nil {
			return pending("needs the leader: %s", leader.refusal.Message)
		}
		targets = []string{leader.Name}
	}
	if len(targets) == 0 {
		return pending("has no available replica to ask%s", p.culprit())
	}

	q := Question{Kind: RunCheck, Key: checkKeyPrefix + check.Name, Name: check.Name, Targets: targets}
	answer := p.Answers[q.Key]
	if answer.Failure != "" {
		if p.reached(answer.At.Add(retryInterval)) {
			p.askAfresh(q)
		}
		return &Wait{Reason: CheckFailed, Skip: check.Name, Message: fmt.Sprintf("check %s fails with %d of %d available: %s",
			check.Name, available, p.budget.Wanted, answer.Failure)}
	}
	if p.fresh(answer) {
		return nil
	}
	p.askAfresh(q)
	return pending("is being asked of %d replicas", len(targets))
}
