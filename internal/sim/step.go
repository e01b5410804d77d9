package sim

import "changeover.dev/changeover/internal/plan"

// apply carries a step out, and reports false where the API server would refuse it.
func (w *workload) apply(step plan.Step) bool {
	switch step.Action {
	case plan.Create:
		if w.at(step.Ordinal) != nil {
			return false
		}
		w.create(plan.Replica{Name: step.Name, Ordinal: step.Ordinal, Revision: step.Revision})
		return true
	case plan.Borrow, plan.Return:
		owner := &w.spec.Owner
		owner.Borrowed, owner.Overruled, owner.Lender = step.Action == plan.Borrow, false, ""
		if owner.Borrowed {
			owner.Lender = step.Member
		}
		w.touch()
		return true
	}
	r := w.target(step)
	if r == nil {
		return false
	}
	before := r.Replica
	if step.Action == plan.Remove {
		r.Renewal = step.Renewal
	}
	done := w.change(r, step.Action)
	if r.Replica != before {
		w.touch()
	}
	return done
}

// target returns the very replica that a step names, or nil.
func (w *workload) target(step plan.Step) *replica {
	for _, r := range w.replicas[w.position(step.Ordinal):] {
		if r.ID == step.ID {
			return r
		}
	}
	return nil
}

func (w *workload) change(r *replica, action plan.Action) bool {
	if r.Terminating {
		return true
	}
	switch action {
	case plan.Remove:
		w.terminate(r)
	case plan.Complete:
		w.complete(r)
	case plan.Ungate:
		r.Gated = false
		w.start(r, w.timing.Start)
	case plan.Leave:
		r.InPlace.Phase, r.InPlace.Due = plan.Leaving, w.now.Add(w.timing.Leave)
		w.setReady(r, false)
	case plan.Patch:
		if r.InPlace.Phase == plan.Leaving {
			r.Revision = w.spec.Update
		}
		w.restart(r)
	case plan.Rejoin:
		r.InPlace = plan.InPlace{Possible: r.InPlace.Possible && r.Revision != w.spec.Update}
		w.setRunning(r, r.running)
	case plan.Detach:
		r.Eviction.Detached = true
	case plan.Clear:
		r.Eviction.Cleared, r.Eviction.Partly = true, false
	case plan.Revoke:
		r.Eviction.Cleared, r.Eviction.Partly = false, false
	case plan.Release:
		r.Eviction = plan.Eviction{NodeDraining: r.Eviction.NodeDraining, CannotSurge: r.Eviction.CannotSurge}
	case plan.Evict:
		if !w.admitEviction(r) {
			return false
		}
		w.terminate(r)
	case plan.Permit, plan.Withdraw:
		r.grant(action == plan.Permit)
	}
	return true
}

func (w *workload) complete(r *replica) {
	r.Incomplete = false
	switch {
	case w.roles != nil:
		w.addParts(r)
	case r.InPlace.Phase == plan.Applying:
		w.restart(r)
	default:
		w.start(r, w.timing.Start)
	}
}

// admitEviction is the eviction webhook.
func (w *workload) admitEviction(r *replica) bool {
	e := &r.Eviction
	switch {
	case w.spec.Drain == nil || !r.Ready:
		return true
	case e.Cleared:
		e.Used = w.now
		return true
	case e.Requested.IsZero():
		e.Requested = w.now
	}
	e.Retried = w.now
	return false
}
