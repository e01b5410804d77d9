package plan

import "time"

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
