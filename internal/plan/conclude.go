package plan

import (
	"fmt"
	"slices"
	"time"
)

// conclude sums the workload up, and watches its progress.
func (p *planner) conclude() Plan {
	left := p.workLeft()
	blocked := 0
	if p.hold != nil {
		blocked = p.countIf(func(m *member) bool { return m.live && m.fate == stays && !m.taken && p.wantsUpdate(m) })
		blocked = max(blocked, len(p.memory.Kept)-p.budget.Partition) // those that are missing return outdated
	}
	if blocked > 0 {
		hold := *p.hold
		hold.Message += fmt.Sprintf("; %d of %d replicas are outdated", blocked, p.budget.Wanted)
		p.wait(hold)
	}
	if left > 0 {
		p.explainReplicas()
	}
	p.forgetDomain(left == 0 && blocked == 0)
	p.forgetHandOff()
	if p.Rollout.StepInterval == 0 {
		p.memory.LastRemoval = time.Time{}
	}
	if p.memory.Current != p.Update && p.rolledOut() {
		p.memory.Current, p.memory.KeptOn = p.Update, nil
	}
	p.forgetUnkept()
	p.memory.Whole = p.Restart.ByParent && (p.memory.Whole || left == 0)
	p.watchProgress(left)

	p.out.State, p.out.Reason = p.state(left, blocked)
	slices.SortStableFunc(p.out.Waits, func(a, b Wait) int { return a.Reason.urgency() - b.Reason.urgency() })
	p.out.Budget, p.out.Memory = p.budget, p.memory
	if !p.memory.sameInEssence(&p.Memory) {
		// What one part of the planner has noted may move an earlier part, as the end of a rollout frees a held scale-in.
		p.out.Record = true
		p.reached(p.now.Add(time.Millisecond))
	}
	return p.out
}

// rolledOut reports whether every replica runs the wanted revision and has shown that it works.
func (p *planner) rolledOut() bool {
	t := p.out.Tally
	old := func(m *member) bool { return !m.updated && m.holds }
	return len(p.memory.Kept) == 0 && t.Updated == t.Replicas && !slices.ContainsFunc(p.members, old) &&
		p.countIf(func(m *member) bool { return m.home && m.wasAvailable }) >= p.budget.Wanted
}

// answersFor reports whether the replicas' health is the planner's concern. A policy for drains alone is
// done when no drain is under way, whatever the workload does.
func (p *planner) answersFor() bool {
	return p.creates() || p.Rollout.Steer || p.Owner.Counted && p.Owner.Rolling
}

// workLeft is zero at rest, and falls with each replica that goes or comes.
func (p *planner) workLeft() int {
	left := len(p.drains) + len(p.memory.Stops)
	if p.Owner.Borrowed || p.Owner.Counted && p.Owner.Rolling {
		left++
	}
	for _, m := range p.marked {
		if m.Gated && m.live || m.Grant.Held || m.Grant.Wanted {
			left++
		}
	}
	if !p.answersFor() {
		return left
	}
	ready := 0
	for _, m := range p.members {
		switch {
		case !m.live:
			if m.holds {
				left++
			}
		case m.fate != stays || p.Owner.Counted && !m.updated:
			left += 2
		case m.wasAvailable && m.home && !m.taken:
			ready++
		}
	}
	return left + max(0, p.budget.Wanted-ready) + p.budget.Wanted - p.Wanted
}

// onlyCordoned reports whether all the work that is left waits for evictions that nobody asks for.
func (p *planner) onlyCordoned(left int) bool {
	if p.Owner.Borrowed {
		left--
	}
	return left > 0 && left == len(p.drains) && !slices.ContainsFunc(p.drains, func(d *drain) bool { return !d.cordoned() })
}

// deadline leaves out the waiting that the settings themselves ask for.
func (p *planner) deadline() time.Time {
	r := &p.Rollout
	return p.memory.Progress.At.Add(r.ProgressDeadline + r.MinReady + r.StepInterval)
}

func (p *planner) overdue() bool {
	progress := p.memory.Progress
	return p.Rollout.ProgressDeadline > 0 && !progress.At.IsZero() && progress.Generation == p.Generation && p.reached(p.deadline())
}

func (p *planner) watchProgress(left int) {
	progress := &p.memory.Progress
	// Drains and hooks have time-outs of their own, and a group's parts their own deadlines.
	evicting := slices.ContainsFunc(p.drains, func(d *drain) bool { return d.from != nil && d.asked })
	timed := evicting || p.onlyCordoned(left) || p.waitsFor(HookPending) || slices.ContainsFunc(p.marked, func(m *member) bool { return m.Grant.Busy })
	if left == 0 || timed || !p.answersFor() {
		*progress = Progress{}
		return
	}
	if progress.At.IsZero() || progress.Generation != p.Generation || left < progress.Left {
		*progress = Progress{Generation: p.Generation, Left: left, At: p.now}
	}
	if !p.overdue() {
		return
	}
	t := p.out.Tally
	p.wait(Wait{Reason: DeadlineExceeded, Message: fmt.Sprintf("no progress for %s since %s: %d of %d updated, %d available%s",
		p.Rollout.ProgressDeadline, progress.At.Format(time.RFC3339), t.Updated, p.budget.Wanted, t.Available, p.culprit())})
}

func (p *planner) waitsFor(reason Reason) bool {
	return slices.ContainsFunc(p.out.Waits, func(w Wait) bool { return w.Reason == reason })
}

func (p *planner) state(left, blocked int) (State, Reason) {
	if i := slices.IndexFunc(p.out.Waits, func(w Wait) bool { return w.Reason.Stalls() }); i >= 0 {
		return Stalled, p.out.Waits[i].Reason
	}
	// The parent acts on these, and a change of the reason is stored at once.
	for _, reason := range []Reason{GroupRestart, DrainGrant, GrantPending} {
		if p.waitsFor(reason) {
			return Working, reason
		}
	}
	switch {
	case blocked > 0 && p.hold.Reason != Paused:
		return Working, p.hold.Reason
	case p.onlyCordoned(left):
		return Working, Cordoned
	case len(p.drains) > 0 || p.Owner.Borrowed:
		return Working, Draining
	case left > 0 && p.unfinished():
		return Working, RollingOut
	case left > 0:
		return Working, Scaling
	case blocked > 0 || p.Control == Granting && p.Rollout.Paused && p.unfinished():
		return Resting, Paused
	case p.answersFor() && p.out.Tally.Updated < p.out.Tally.Replicas:
		return Done, Partitioned
	default:
		return Done, Completed
	}
}

// urgency puts first what needs a person, then causes, then what merely takes its time.
func (r Reason) urgency() int {
	switch r {
	case Unschedulable, ContainerFailed, QuotaExceeded, CreateRefused, CheckFailed, GroupRestart:
		return 1
	case Starting, Terminating, MinReady, UpdatingInPlace, UpdatingRoles, ScaleInHeld:
		return 3
	}
	if r.Stalls() {
		return 0
	}
	return 2
}
