package plan

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// remountAfter is how long a kubelet gets to grow a file system under its running pod. It looks every minute or two.
const remountAfter = 5 * time.Minute

// Growth is a replica's standing where one of its claims is smaller than its template asks.
type Growth struct {
	// Unasked says that a claim has yet to be given the template's request, and Asked that one waits for its storage.
	Unasked, Asked bool
	// Claim names one that waits, and Failure is the storage's reason why that does not grow.
	Claim, Failure string
	// Unmounted is since when the file system of a grown volume has been left to a pod that was already running. It may be zero.
	Unmounted time.Time
}

// growthOfGroup returns what a group must know of its roles' claims, which is when it has to restart for one.
func growthOfGroup(roles []*situation) (growth *Growth) {
	for _, role := range roles {
		for _, r := range role.marked {
			if g := r.Growth; g != nil && r.live() && !g.Unmounted.IsZero() && (growth == nil || g.Unmounted.Before(growth.Unmounted)) {
				growth = &Growth{Unmounted: g.Unmounted}
			}
		}
	}
	return growth
}

// findRemounts has a replica replaced whose file system grows only when it is mounted. That is an update in all but
// its revision, so it passes the same guards. It waits for the end of a rollout, which will probably replace the replica anyway.
func (l *layout) findRemounts() {
	for _, r := range l.marked {
		if r.Growth == nil || r.Growth.Unmounted.IsZero() || !r.live() || r.temporary || !l.reached(r.Growth.Unmounted.Add(remountAfter)) {
			continue
		}
		if l.set.mayRemount() && !l.unfinished() {
			r.cause = forUpdate
		}
	}
}

func (l *layout) mayRemount() bool { return !l.Rollout.Paused && !l.unfinished() && l.closure() == nil }

// growClaims lets one batch of replicas grow at a time, since a volume may be slow meanwhile, and none can ever shrink.
// A size that the storage cannot give thus reaches no more than that batch.
func (w *work) growClaims() {
	asked := func(r *replica) bool { return r.Growth != nil && r.Growth.Asked }
	free := max(w.batch, 1) - countOf(w.marked, asked)
	for _, r := range slices.Backward(w.marked) {
		if r.Growth == nil || !r.Growth.Unasked || !r.live() || !asked(r) && free <= 0 {
			continue
		}
		if w.step(GrowClaims, r); !asked(r) {
			free--
		}
	}
}

// explainGrowth reports whether any claim has yet to grow. That is no part of the work that is left,
// or slow storage would make a sound revision miss its deadline.
func (w *work) explainGrowth() bool {
	var first *replica
	left := 0
	for _, r := range slices.Backward(w.marked) {
		if g := r.Growth; g != nil && g.Claim != "" {
			if left++; first == nil || cmp.Or(trueFirst(g.Failure != "", first.Growth.Failure != ""), trueFirst(g.Asked, first.Growth.Asked)) < 0 {
				first = r
			}
		}
	}
	if first == nil {
		return false
	}
	g := first.Growth
	wait := Wait{Replica: first.Name, Reason: ClaimsGrowing, Message: "waiting for claim " + g.Claim + " to grow"}
	switch closure := w.set.closure(); {
	case !g.Unmounted.IsZero() && w.set.mayRemount():
		wait.Message += fmt.Sprintf("; unless its node does that, %s is restarted from %s on", first.Name, g.Unmounted.Add(remountAfter).Format(time.RFC3339))
	case !g.Unmounted.IsZero() && closure != nil:
		wait.Message += fmt.Sprintf("; unless its node does that, %s is restarted once its schedule allows: %s", first.Name, closure.Message)
	case !g.Unmounted.IsZero():
		wait.Message += fmt.Sprintf("; unless its node does that, delete %s, or it is restarted once no rollout is under way, partitioned or paused", first.Name)
	case g.Failure != "":
		wait.Reason, wait.Message = ClaimCannotGrow, "claim "+g.Claim+" does not grow: "+g.Failure
	}
	wait.Message += fmt.Sprintf("; replicas whose claims have yet to grow: %d", left)
	w.wait(wait)
	return true
}
