package engine

import (
	"context"
	"slices"
	"time"

	"changeover.dev/changeover/internal/plan"
)

// maxRefill bounds the steps of one pass, whose status waits for them all.
const maxRefill = 128

// takeSteps does the round's steps. While they are under way it plans again for each pod event, so that a slot
// that frees waits for no slow write of another.
func (r *round) takeSteps(ctx context.Context, writes []write) {
	if len(writes) == 0 {
		return
	}
	type batch struct {
		writes []write
		began  time.Time
	}
	finished, underWay := make(chan batch, maxRefill), 0
	begin := func(b batch) {
		underWay++
		r.Process.Go(func() {
			r.send(ctx, b.writes)
			finished <- b
		})
	}
	var sent []plan.Step
	var stirred <-chan struct{}
	// After a live read the cache may be behind what the round has seen.
	if len(r.all()) == 1 && !r.live && r.plans[0].refillable() {
		sent, stirred = slices.Clone(r.plans[0].Steps), r.stirred
	}
	for begin(batch{writes, r.now}); underWay > 0; {
		select {
		case b := <-finished:
			underWay--
			r.settle(b.writes, b.began)
		case <-stirred:
			if later := r.planAgain(ctx, sent); later != nil {
				sent = append(sent, later.plans[0].Steps...)
				begin(batch{later.steps(later.plans[0]), later.now})
			}
		}
	}
}

// planAgain returns a round whose one plan has only the steps that may join those sent, or nil where there are none.
func (r *round) planAgain(ctx context.Context, sent []plan.Step) *round {
	if r.ledger.doubted() || r.Process.Now().Before(r.restUntil) {
		return nil
	}
	later, err := r.observe(ctx, r.tracker, false)
	if err != nil || later.object.GetResourceVersion() != r.object.GetResourceVersion() || len(later.view.Workloads) != 1 {
		return nil // the next pass sees to it
	}
	later.plan()
	p := later.plans[0]
	if p.Record || !p.refillable() {
		return nil
	}
	if p.Steps = beyond(sent, p.Steps, p.Snapshot.Replicas); len(p.Steps) == 0 || len(sent)+len(p.Steps) > maxRefill {
		return nil
	}
	// This pass may yet store that an ordinal is used, and then a create whose reply is lost would be made again under another.
	if slices.ContainsFunc(p.Steps, func(s plan.Step) bool { return s.Action == plan.Create && s.Ordinal < r.plans[0].Memory.Next }) {
		return nil
	}
	return later
}

// refillable reports whether each step is one write, which a view shows wholly or not at all, and rests on that view alone.
func (p *workloadPlan) refillable() bool {
	return len(p.Steps) < maxRefill && len(p.before)+len(p.after) == 0 && !p.Snapshot.Application.HasSay() && p.singlePods() &&
		!slices.ContainsFunc(p.Steps, func(s plan.Step) bool { return s.Action != plan.Create && s.Action != plan.Remove })
}

// beyond returns the planned steps that have not been sent. The view that they were planned from may lack some of
// those that have, so the plan must repeat each of them: then all that is under way is one plan, and within its budget.
func beyond(sent, planned []plan.Step, seen []plan.Replica) []plan.Step {
	shown := func(step plan.Step) bool {
		if step.Action == plan.Create {
			return slices.ContainsFunc(seen, func(r plan.Replica) bool { return r.Name == step.Name })
		}
		return !slices.ContainsFunc(seen, func(r plan.Replica) bool { return r.ID == step.ID && !r.Terminating })
	}
	if slices.ContainsFunc(sent, func(step plan.Step) bool { return !slices.Contains(planned, step) && !shown(step) }) {
		return nil
	}
	return slices.DeleteFunc(planned, func(step plan.Step) bool { return slices.Contains(sent, step) })
}
