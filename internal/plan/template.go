package plan

import (
	"cmp"
	"fmt"
	"slices"
)

// templateKey files the API server's verdict on a pod of the wanted revision.
func (s *situation) templateKey() string { return "template/" + s.Update }

// templateUntried reports whether nothing shows yet that the API server accepts the wanted revision.
// A group shows that only once it is Ready and has a pod of each role.
func (s *situation) templateUntried() bool {
	shows := func(r *replica) bool {
		return r.updated && !r.Incomplete && (len(s.Roles) == 0 || r.Ready && !r.roleIdle)
	}
	if s.creates() {
		return !s.has(shows)
	}
	var shown map[string]bool // each member of a pool has a template of its own
	for _, r := range s.replicas {
		shown = with(shown, r.Member, shown[r.Member] || shows(r))
	}
	return s.has(func(r *replica) bool { return !shown[r.Member] }) && !s.skipped(SkipTemplate)
}

func (s *situation) templateRejection() *Wait {
	if failure := s.Answers[s.templateKey()].Failure; failure != "" && s.templateUntried() {
		rejection := &Wait{Reason: TemplateRejected, Message: "running pods are left alone, because the new ones would be refused: " + failure}
		if !s.creates() {
			rejection.Skip = SkipTemplate // admission may treat the workload's own controller better than us
		}
		return rejection
	}
	return nil
}

// refused reports whether an empty place of this level would stay so on the wanted revision.
func (l *layout) refused() bool {
	if l.role != nil && (l.set.Control != ByRole || !l.templateUntried() || slices.Contains(l.set.Answers[l.set.templateKey()].Accepted, l.role.Name)) {
		return false
	}
	return l.creates() && l.set.templateRejection() != nil
}

// templateGuard tries the wanted revision before the first replica makes room for it.
func templateGuard(a *admission, c change) *Wait {
	if c.cause == forDrain && c.moment != mend && !c.updated && !a.creates() && a.Stable && a.Rollout.Steer {
		// Its own controller brings it back on the wanted revision, or not at all.
		return cmp.Or(a.templateRejection(), a.tryTemplate())
	}
	if c.cause != forUpdate {
		return nil
	}
	return a.set.tryTemplate()
}

func (a *admission) tryTemplate() *Wait {
	if a.templateSeen {
		return a.template
	}
	a.templateSeen = true
	answer, answered := a.Answers[a.templateKey()]
	if answered && answer.Failure == "" || !a.templateUntried() {
		return nil
	}
	if !answered || a.reached(answer.At.Add(templateRetry)) {
		a.ask(Question{Kind: TryTemplate, Key: a.templateKey(), Name: a.Update})
	}
	a.template = &Wait{Reason: TemplatePending, Message: fmt.Sprintf("asking the API server whether it accepts pods of revision %s", a.Update)}
	return a.template
}
