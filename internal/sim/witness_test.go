package sim

import (
	"math"
	"slices"
	"time"

	"changeover.dev/changeover/internal/plan"
)

// ledger is what the witness knows of one workload. The witness takes no number from the planner.
type ledger struct {
	// view is what the planner last saw. It lacked the changes to unseen replicas.
	view, frozen []plan.Replica
	unseen       int
	// ahead says that the operator has written since the cache froze.
	ahead bool

	latest plan.Plan
	// refused says that the latest plan could not be stored.
	refused bool
	// plans counts all plans, and burst those since second.
	plans, burst int
	second       time.Time

	// waived says that a wait has been skipped.
	waived bool
	// largest is the highest wanted count since the last rest, and owed the fewest replicas that a partition must keep.
	largest, owed int
	// wanted lists the revisions that were wanted before, and protected is the partition as of the last edit.
	wanted    []string
	protected int
	// disrupted is the last plan that took an available replica, and passed the plan that asked for each check's last pass.
	disrupted int
	passed    map[string]int
	// told is who claimed to lead when the operator last asked.
	told []string
	// domains holds where each stable replica was when we took it, until it is back.
	domains map[int]string
	// shed holds the beforeStop hooks that each name has been sent and that no afterReady hook has undone.
	shed    map[string]*shedding
	removed []string
	// lastBatch is when an update last took a replica.
	lastBatch time.Time
}

type shedding struct {
	id      string
	ordinal int
	passed  []string
}

func (t *trial) ledger(w *workload) *ledger {
	l := t.ledgers[w]
	if l == nil {
		l = &ledger{}
		t.ledgers[w] = l
	}
	return l
}

func scaled(a *plan.Amount, of int, round func(float64) float64) int {
	switch {
	case a == nil:
		return 0
	case a.Percent:
		return int(round(float64(a.Value*of) / 100))
	default:
		return a.Value
	}
}

// limits returns maxUnavailable and maxSurge for a count.
func limits(s *plan.Snapshot, count int) (unavailable, surge int) {
	r := &s.Rollout
	unavailable, surge = scaled(r.MaxUnavailable, count, math.Floor), scaled(r.MaxSurge, count, math.Ceil)
	quarter := (count + 3) / 4
	switch {
	case r.MaxSurge == nil && r.MaxUnavailable == nil && !s.Stable:
		return 0, quarter
	case r.MaxSurge == nil && r.MaxUnavailable != nil && r.MaxUnavailable.Value == 0:
		return 0, quarter
	case unavailable+surge == 0:
		return 1, 0
	}
	return unavailable, surge
}

func floor(w *workload) int {
	unavailable, _ := limits(&w.spec, w.spec.Wanted)
	return w.spec.Wanted - unavailable
}

func (t *trial) ceiling(w *workload) int {
	count := w.spec.Wanted
	if w.spec.Rollout.HoldScaleIn {
		count = max(count, t.ledger(w).largest)
	}
	_, surge := limits(&w.spec, count)
	if w.spec.Rollout.SurgeFirst {
		surge = max(surge, count)
	}
	return count + surge
}

func protected(w *workload) int {
	if w.status.memory.Current == w.spec.Update {
		return 0
	}
	return min(w.spec.Wanted, scaled(w.spec.Rollout.Partition, w.spec.Wanted, math.Ceil))
}

func stopOf(w *workload, r *replica) *plan.Stop {
	for _, stop := range w.status.memory.Stops {
		if stop.Name == r.Name {
			return stop
		}
	}
	return nil
}

func moveOf(w *workload, r *replica) *plan.Move {
	for _, move := range w.status.memory.Moves {
		if move.ID == r.ID {
			return move
		}
	}
	return nil
}

func live(w *workload, r *replica) bool {
	return !r.Terminating && (w.spec.Control != plan.Borrowing || !w.spec.Stable || w.seated(r.Ordinal))
}

func serving(w *workload, r *replica) bool { return live(w, r) && w.proven(r) && !r.Failed }

func available(w *workload, r *replica) bool {
	return serving(w, r) && !r.Eviction.Cleared && stopOf(w, r) == nil
}

func countOf(w *workload, holds func(*workload, *replica) bool) int {
	return w.count(func(r *replica) bool { return holds(w, r) })
}

func footprint(w *workload) int {
	return w.count(func(r *replica) bool {
		if !r.Terminating {
			return r.holdsCapacity()
		}
		return r.holdsCapacity() && !w.spec.Rollout.IgnoreTerminating && (r.Abandoned.IsZero() || w.now.Before(r.Abandoned))
	})
}

// rankOf is a stable replica's place among the ordinals that the workload ends on, or -1.
func rankOf(w *workload, ordinal int) int {
	if w.spec.Control == plan.Borrowing {
		return slices.Index(w.spec.Homes, ordinal)
	}
	rank := 0
	for below := range ordinal {
		if !slices.Contains(w.spec.Remove, below) {
			rank++
		}
	}
	if rank >= w.spec.Wanted || slices.Contains(w.spec.Remove, ordinal) {
		return -1
	}
	return rank
}

// needed reports whether the workload would have to replace the replica if it went.
func needed(w *workload, r *replica) bool {
	if w.spec.Stable {
		return rankOf(w, r.Ordinal) >= 0
	}
	// A protected replica that is lost keeps its place.
	places, kept := w.spec.Wanted, w.status.memory.Kept
	for _, ordinal := range kept[:min(len(kept), protected(w))] {
		if other := w.at(ordinal); other == nil || other.Terminating {
			places--
		}
	}
	return !slices.Contains(w.spec.Remove, r.Ordinal) && countOf(w, live) <= places
}

func (t *trial) availableOf(w *workload, list []*replica) []*replica {
	for _, r := range w.replicas {
		if available(w, r) {
			list = append(list, r)
		}
	}
	return list
}

func (t *trial) witnessStore(w *workload, s status) {
	before, old := t.availableOf(w, make([]*replica, 0, 16)), w.status.memory
	w.status = s
	for _, was := range old.Stops {
		// A replica can end its hooks and be taken again in one write, now in the domain where it has landed.
		// One that is taken before they end keeps its domain, and only the record tells the two apart.
		if r := w.named(was.Name); was.After && r != nil && serving(w, r) && s.memory.Domain != nil && s.memory.Domain.Name == r.Domain {
			if stop := stopOf(w, r); stop != nil && !stop.After && t.ledger(w).domains[r.Ordinal] != "" {
				t.ledger(w).domains[r.Ordinal] = r.Domain
			}
		}
	}
	t.witnessLosses(w, before)
	t.witnessAbandoning(w, &old)
	if old.Update != s.memory.Update && s.memory.Update == w.spec.Update {
		t.oweOvertaken(w)
	}
	if now := s.memory.Current; now != old.Current && old.Current != "" && t.ledger(w).unseen == 0 &&
		w.count(func(r *replica) bool { return live(w, r) && r.Revision != now }) > 0 {
		t.fail("revision: %s counts as rolled out while a replica runs another", now)
	}
}

func (t *trial) witnessStep(w *workload, step plan.Step, do func() bool) bool {
	if r := w.target(step); r != nil && !r.Terminating {
		t.witnessTarget(w, r, step.Action)
	}
	before, held := t.availableOf(w, make([]*replica, 0, 16)), footprint(w)
	if !do() {
		return false
	}
	if t.tracing {
		revision := step.Renewal
		if step.Action == plan.Create {
			revision = step.Revision
		}
		t.trace(string(step.Action), step.Name, revision)
	}
	t.witnessLosses(w, before)
	t.witnessGrowth(w, step, held)
	t.measure()
	return true
}

// witnessLosses checks each replica that a write has taken out of service.
func (t *trial) witnessLosses(w *workload, before []*replica) {
	for _, r := range before {
		if !available(w, r) {
			t.witnessDisruption(w, r)
		}
	}
}

func (t *trial) witnessEdit(w *workload, before *plan.Snapshot) {
	l := t.ledger(w)
	l.largest = max(l.largest, before.Wanted, w.spec.Wanted)
	if current := w.status.memory.Current; before.Update == current && w.status.memory.Update == current {
		l.owed = w.count(func(r *replica) bool { return live(w, r) && r.Revision == current && protectable(w, r) })
		if !w.spec.Stable && w.spec.Update != current { // a partition takes no place from an updated replica
			l.owed = min(l.owed, w.spec.Wanted-w.count(func(r *replica) bool { return live(w, r) && r.Revision == w.spec.Update }))
		}
	} else if before.Update != w.spec.Update && slices.Contains(l.wanted, w.spec.Update) {
		l.owed = 0 // going back makes kept replicas updated ones
	} else if w.spec.Stable {
		l.owed -= max(0, l.protected-protected(w)) // the ordinals that have left the partition may be the owed ones
	}
	l.protected = protected(w)
	l.wanted = append(l.wanted, before.Update)
	l.owed = min(l.owed, protected(w))
	if !slices.Equal(before.Remove, w.spec.Remove) && w.spec.Stable {
		l.owed = 0 // the lowest ordinals are others now
	}
}

// oweOvertaken notes what a partition must keep as a revision that no replica runs overtakes a rollout.
func (t *trial) oweOvertaken(w *workload) {
	l := t.ledger(w)
	if l.unseen > 0 || w.status.memory.Current == w.spec.Update || w.count(func(r *replica) bool { return r.Revision == w.spec.Update }) > 0 {
		return
	}
	sound := func(r *replica) bool {
		return serving(w, r) && protectable(w, r) && !slices.Contains(w.spec.Remove, r.Ordinal)
	}
	l.owed = max(l.owed, min(protected(w), w.count(sound)))
}

func protectable(w *workload, r *replica) bool {
	if !w.spec.Stable {
		return moveOf(w, r) == nil
	}
	rank := rankOf(w, r.Ordinal)
	return rank >= 0 && rank < protected(w)
}

// witnessPlan checks that every wait has a reason, and that the planner does not spin.
func (t *trial) witnessPlan(w *workload, next *plan.Plan) {
	l := t.ledger(w)
	l.latest, l.refused = *next, false
	l.plans++
	l.forget(w)
	if l.burst++; t.now.Sub(l.second) >= time.Second {
		l.second, l.burst = t.now, 0
	}
	switch {
	case l.burst > 300+20*w.spec.Wanted:
		t.fail("busy loop: %d plans in a second, the last with the steps %v and the waits %v", l.burst, next.Steps, next.Waits)
	case l.plans > 20_000:
		t.fail("endless: %s is still %s after %d plans, the last with the waits %v", w.spec.Name, next.Reason, l.plans, next.Waits)
	case !next.Wake.IsZero() && !next.Wake.After(t.now):
		t.fail("busy loop: the planner wants to wake in the past")
	case next.Reason == "" || slices.ContainsFunc(next.Waits, func(w plan.Wait) bool { return w.Reason == "" || w.Message == "" }):
		t.fail("reasons: a state or a wait has none: %v", next.Waits)
	}
	for i, step := range next.Steps {
		if slices.Contains(next.Steps[:i], step) {
			t.fail("steps: %s of %s is planned twice", step.Action, step.Name)
		}
	}
	t.measure()
}
