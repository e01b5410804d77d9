package plan

import (
	"maps"
	"slices"
	"time"
)

// A steered Deployment still makes the pods, but each is gated, and it cannot shrink its ReplicaSets. So the planner lets in
// the pods that a revision may have, and leaves the others parked. To update a replica it deletes the pod, and lowers the
// ReplicaSet once that has made another: lowered first, the ReplicaSet would choose which pod goes.

// remakePause keeps us from deleting pods as fast as a ReplicaSet can make them, should they get past the gate.
const remakePause = 10 * time.Second

// OwnerSet is one of the other controller's ReplicaSets. Refused counts the pods that it has failed to create.
type OwnerSet struct{ Size, Refused int }

// holding is what one revision has of a steered Deployment, and is due.
type holding struct {
	// running pods are past the gate, and parked ones stay behind it. shed counts the unready ones that this plan has their ReplicaSet delete.
	running, available, parked, shed int
	// due is how many its ReplicaSet must supply, and admits how many may run. That is more where lost pods are needed for the floor.
	due, admits int
}

func (s *situation) holdsOwner() bool { return s.Control == Detaching && s.Rollout.Steer }

func attached(r *replica) bool { return r.live() && !r.Gated && !r.Eviction.Detached }

// movedByOwner counts the places that a Deployment's own rollout has moved, so that steps which come later take none back.
func (l *layout) movedByOwner() int {
	if !l.holdsOwner() {
		return 0
	}
	moved := l.count(func(r *replica) bool { return attached(r) && r.Revision == l.Canary.Revision })
	return max(0, min(moved, l.Wanted-l.count(attached)+moved))
}

func (l *layout) holdingOf(revision string) *holding {
	if l.holdings[revision] == nil {
		l.holdings = with(l.holdings, revision, &holding{})
	}
	return l.holdings[revision]
}

// park takes the gated pods that no revision is due out of the plan.
func (l *layout) park() {
	if !l.holdsOwner() {
		return
	}
	var all holding
	for _, r := range l.replicas {
		if h := l.holdingOf(r.Revision); attached(r) {
			if h.running, all.running = h.running+1, all.running+1; r.available() {
				h.available, all.available = h.available+1, all.available+1
			}
		}
	}
	fresh, current, kept := l.holdingOf(l.Update), l.holdingOf(l.memory.Current), l.partition(l.budget.Wanted)
	if len(l.holds) > 0 {
		current.due = l.budget.Wanted - (all.running - current.running)
	} else if fresh.due = l.budget.Wanted - kept; current != fresh {
		current.due = kept - (all.running - current.running - fresh.running)
	}
	fresh.admits, current.admits = fresh.due, max(current.due, l.budget.Floor()-(all.available-current.available))

	admitted, parked := map[string]int{}, map[*replica]bool{}
	for _, r := range l.marked {
		if h := l.holdingOf(r.Revision); r.live() && r.Gated && h.running+admitted[r.Revision] < h.admits {
			admitted[r.Revision]++
			all.running++
		} else {
			parked[r] = r.live() && r.Gated
		}
	}
	places := l.budget.Wanted - l.detached()
	for _, r := range l.marked {
		if parked[r] && l.Owner.Paused && all.running < places {
			parked[r], all.running = false, all.running+1 // no ReplicaSet can be resized, so a lost pod returns as it was
		} else if parked[r] {
			l.holdingOf(r.Revision).parked++
		}
	}
	isParked := func(r *replica) bool { return parked[r] }
	l.replicas, l.marked = slices.DeleteFunc(l.replicas, isParked), slices.DeleteFunc(l.marked, isParked)
}

// assignHeldCauses leaves the choice of old replicas to the guards, since they have no slots. heldGuard keeps enough of them.
func (l *layout) assignHeldCauses() {
	var fresh []*replica
	beyond := l.count(func(r *replica) bool { return attached(r) && !r.updated }) - l.partition(l.budget.Wanted)
	for _, r := range l.replicas {
		switch {
		case !attached(r):
		case r.updated:
			fresh = append(fresh, r)
		case beyond <= 0 && (r.Revision == l.memory.Current || !l.broken(r)):
		case l.holdsBack(r):
			l.held++
		default:
			r.cause = forUpdate
		}
	}
	if len(l.holds) == 0 && !l.Owner.Rolling {
		l.trim(fresh, l.holdingOf(l.Update).due)
	}
}

// heldGuard stops no pod that the Deployment may be about to stop, or that would only be let in again.
func heldGuard(a *admission, c change) *Wait {
	if !a.holdsOwner() || c.cause == forDrain {
		return nil
	}
	if a.Owner.Rolling {
		return a.refuse(c, OwnerRolling, "waiting for the Deployment's own controller to act on its latest change; %d of %d available", a.available, a.budget.Wanted)
	}
	if c.moment == mend && c.Revision == a.Canary.Revision && !a.reached(c.Created.Add(remakePause)) {
		return a.refuse(c, Starting, "%s has only just been made, and goes at %s", c.Name, c.Created.Add(remakePause).Format(time.RFC3339))
	}
	if c.cause != forUpdate || c.paid() {
		return nil
	}
	kept, isCurrent := a.partition(a.budget.Wanted), c.Revision == a.memory.Current
	staying := a.count(func(r *replica) bool {
		return attached(r) && !r.updated && !r.charged && !r.paid() && (!isCurrent || r.Revision == c.Revision)
	})
	if staying <= kept && (isCurrent || c.moment != mend) {
		return a.refuse(c, StepHeld, "%s keeps %d replicas as they are", a.stepName(), kept)
	}
	if isCurrent && staying <= a.holdingOf(c.Revision).admits {
		return a.refuse(c, BudgetSpent, "%s%s goes once more new replicas are available; %d of %d are", a.culprit(), c.Name, a.available, a.budget.Wanted)
	}
	return nil
}

// sheds reports whether a replica is left to its ReplicaSet, which deletes unready pods first. The Deployment would raise its newest again.
func (w *work) sheds(r *replica) bool {
	return w.holdsOwner() && !r.Ready && r.Revision != w.Canary.Revision
}

// resizeSets keeps the sum of the ReplicaSets within the ceiling. When the count changes, the Deployment
// spreads that much over them in proportion, and parked pods would take their part from those that serve.
func (w *work) resizeSets() {
	if !w.holdsOwner() || w.Owner.Rolling || w.Owner.Paused {
		return
	}
	running, room := w.count(attached), w.budget.Ceiling()
	resize := func(revision string, wanted int) int {
		set, h := w.Owner.Sets[revision], w.holdingOf(revision)
		size := max(0, wanted, set.Size-h.parked-h.shed-set.Refused)
		if size != set.Size {
			w.add(Step{Action: Resize, Name: revision, Revision: revision, Count: size})
		}
		return size
	}
	for _, revision := range slices.Sorted(maps.Keys(w.Owner.Sets)) {
		if h := w.holdingOf(revision); revision != w.Canary.Revision {
			room -= resize(revision, min(h.due, w.budget.Ceiling()-running+h.running))
		}
	}
	if newest, exists := w.Owner.Sets[w.Canary.Revision]; exists {
		resize(w.Canary.Revision, min(newest.Size, w.budget.Wanted, room))
	}
}
