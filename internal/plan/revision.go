package plan

import (
	"fmt"
	"slices"
	"time"
)

// followRevision notices a new wanted revision.
func (p *planner) followRevision() {
	if p.memory.Update == "" {
		// Nothing is remembered, as after a restore without status: the oldest replicas tell what ran before.
		if i := slices.IndexFunc(p.members, func(m *member) bool { return !m.updated }); i >= 0 && p.memory.Current == "" {
			p.memory.Current = p.members[i].Revision
		}
		p.advanceNext()
	}
	if p.memory.Current == "" {
		p.memory.Current = p.Update
	}
	if p.memory.Update == p.Update {
		return
	}
	p.memory.Update, p.memory.Began = p.Update, p.now
	p.memory.Restarts, p.memory.LastRestart = 0, time.Time{}
	p.memory.Progress = Progress{}
	// An edit must be able to free a replacement that a drain pinned to a revision that cannot start.
	for _, move := range p.memory.Moves {
		if m := p.find(move.Name, move.Ordinal); m == nil || m.ID != move.ID || !m.live {
			move.Revision = ""
		}
	}
}

// unfinished reports whether a rollout is under way, be it to a new revision or back to the current one.
func (p *planner) unfinished() bool {
	return p.memory.Current != p.Update || slices.ContainsFunc(p.members, func(m *member) bool { return !m.updated })
}

// HomesOf returns the ordinals that a stable workload of some size ends on: the lowest that are not to be removed.
func (s *Snapshot) HomesOf(size int) []int {
	return s.ordinalsFrom(0, size, func(int) bool { return true })
}

func (p *planner) findHomes() {
	if p.homes = p.Homes; p.Stable && p.creates() {
		p.homes = p.HomesOf(p.budget.Wanted)
	}
	homes := p.homes
	for _, m := range p.members {
		for len(homes) > 0 && homes[0] < m.Ordinal {
			homes = homes[1:]
		}
		m.home = !p.Stable || len(homes) > 0 && homes[0] == m.Ordinal
	}
}

func (p *planner) isHome(ordinal int) bool {
	_, found := slices.BinarySearch(p.homes, ordinal)
	return found
}

// ordinalsFrom returns the count lowest ordinals from first on that are free and not to be removed.
func (s *Snapshot) ordinalsFrom(first, count int, free func(int) bool) []int {
	listed := setOf(s.Remove)
	ordinals := make([]int, 0, max(count, 0))
	for ordinal := first; len(ordinals) < count; ordinal++ {
		if !listed[ordinal] && free(ordinal) {
			ordinals = append(ordinals, ordinal)
		}
	}
	return ordinals
}

func setOf[T comparable](list []T) map[T]bool {
	if len(list) == 0 {
		return nil
	}
	set := make(map[T]bool, len(list))
	for _, item := range list {
		set[item] = true
	}
	return set
}

// findHold looks for what stops all updates. Healing, scaling and drains go on under a hold.
func (p *planner) findHold() {
	if p.Rollout.Steer && p.unfinished() {
		switch {
		case p.Rollout.Paused:
			p.hold = &Wait{Reason: Paused, Message: "the rollout is paused"}
		case p.templateRejection() != nil:
			p.hold = p.templateRejection()
		case p.Rollout.Ungranted:
			p.hold = &Wait{Reason: GrantPending, Message: "other groups hold every slot"}
		case p.Rollout.After != nil && !p.skipped(SkipAfter):
			p.hold = p.Rollout.After
		}
	}
	if p.hold == nil {
		p.memory.Spare = nil
		return
	}
	// A pause must not remove the surge in flight, and a scale-in under it must still take effect.
	live := p.countIf(func(m *member) bool { return m.live && (p.Stable || !m.listed) }) + p.vacancies()
	spare := live - max(p.budget.Wanted, p.Memory.Size)
	if p.memory.Spare != nil {
		spare = min(*p.memory.Spare, live-p.budget.Wanted)
	}
	outdated := p.countIf(func(m *member) bool { return m.live && !m.updated }) + p.vacancies() - p.partition(p.budget.Wanted)
	p.memory.Spare = new(max(0, min(spare, outdated, p.budget.MaxSurge)))
}

// held reports whether the hold applies to this outdated replica. A broken one does not wait for another workload,
// unless it is merely a lost replica's replacement that is still starting.
func (p *planner) held(m *member) bool {
	if p.hold == nil {
		return false
	}
	starting := m.NeverReady && !m.CrashLooping && !m.Created.Before(p.memory.Began.Truncate(time.Second))
	return p.hold != p.Rollout.After || starting || !p.broken(m)
}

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
