package plan

import (
	"fmt"
	"slices"
)

// templateKey files the API server's verdict on a pod of the wanted revision.
func (p *planner) templateKey() string { return "template/" + p.Update }

// templateUntried reports whether nothing shows yet that the API server accepts the wanted revision.
func (p *planner) templateUntried() bool {
	if p.verdicts.untried == nil {
		accepted := func(m *member) bool { return m.updated && !m.Incomplete }
		p.verdicts.untried = new(p.Control == Own && !slices.ContainsFunc(p.members, accepted))
	}
	return *p.verdicts.untried
}

func (p *planner) templateRejection() *Wait {
	answer := p.Answers[p.templateKey()]
	if answer.Failure == "" || !p.templateUntried() {
		return nil
	}
	return &Wait{Reason: TemplateRejected, Message: "running pods are left alone, because the new ones would be refused: " + answer.Failure}
}

// templateGuard tries the wanted revision before the first replica makes room for it.
func (p *planner) templateGuard() *Wait {
	answer, answered := p.Answers[p.templateKey()]
	if answered && answer.Failure == "" || !p.templateUntried() {
		return nil
	}
	if !answered || p.reached(answer.At.Add(templateRetry)) {
		p.ask(Question{Kind: TryTemplate, Key: p.templateKey(), Name: p.Update})
	}
	return &Wait{Reason: TemplatePending, Message: fmt.Sprintf("asking the API server whether it accepts pods of revision %s", p.Update)}
}
