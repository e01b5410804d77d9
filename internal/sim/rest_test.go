package sim

import (
	"maps"
	"reflect"
	"slices"
	"time"

	"changeover.dev/changeover/internal/plan"
)

// witnessMoment checks what must hold whenever the operator has done all that it means to do.
func (t *trial) witnessMoment() {
	t.measure()
	for _, w := range t.workloads {
		l := t.ledger(w)
		l.forget(w)
		next := &l.latest
		if t.down || l.frozen != nil || len(next.Steps) > 0 || l.refused || l.plans == 0 {
			continue
		}
		if next.State > plan.Resting && len(next.Waits) == 0 && (next.Wake.IsZero() || next.Wake.Sub(t.now) > time.Millisecond) {
			t.fail("reasons: %s is %s, does nothing and does not say why", w.spec.Name, next.Reason)
		}
		t.witnessPace(w)
	}
}

// forget drops the notes on replicas that are back, or that have left for good.
func (l *ledger) forget(w *workload) {
	if len(l.domains)+len(l.shed) == 0 {
		return
	}
	maps.DeleteFunc(l.domains, func(ordinal int, _ string) bool {
		r := w.at(ordinal)
		return rankOf(w, ordinal) < 0 || r != nil && available(w, r)
	})
	maps.DeleteFunc(l.shed, func(_ string, s *shedding) bool { return w.at(s.ordinal) == nil && rankOf(w, s.ordinal) < 0 })
}

// witnessPace checks that broken outdated replicas go at once, and that no slot stays free without a setting that asks for it.
func (t *trial) witnessPace(w *workload) {
	s, app := &w.spec, &w.spec.Application
	if !s.Rollout.Steer || s.Rollout.Paused || s.Rollout.Ungranted || s.Rollout.Partition != nil || is(s.Update, "rejected") ||
		len(w.running) > 0 || len(w.status.memory.Moves) > 0 || w.status.has(plan.GroupRestart) {
		return
	}
	plain := s.Rollout.After == nil && !s.Rollout.SurgeFirst && !s.Rollout.HoldScaleIn && s.Rollout.StepInterval == 0 && s.Rollout.MinReady == 0 &&
		s.Rollout.TopologyKey == "" && !app.Leader && len(app.Checks)+len(w.status.memory.Stops) == 0
	for _, r := range w.replicas {
		switch {
		case r.Revision == s.Update || !live(w, r):
		case r.CrashLooping && r.InPlace.Phase != plan.Leaving: // whose update is under way
			t.fail("recovery: %s is broken and outdated, and stays", r.Name)
		case plain && available(w, r) && countOf(w, available) > floor(w):
			t.fail("pace: %s is outdated and a slot is free", r.Name)
		}
	}
	updated := w.count(func(r *replica) bool { return r.Revision == s.Update && !r.Terminating })
	if plain && !s.Stable && updated < s.Wanted && footprint(w) < t.ceiling(w) && !t.inPlace {
		t.fail("pace: %d of %d replicas are updated and there is room for another", updated, s.Wanted)
	}
}

// witnessRest checks a workload that says it has nothing left to do.
func (t *trial) witnessRest(w *workload) {
	l := t.ledger(w)
	s := w.spec
	s.Replicas, _ = t.view(w)
	s.Memory = w.status.memory
	next := plan.Next(&s, t.now.Add(24*time.Hour)) // by a new process, a day later
	if len(next.Steps) > 0 || next.Record || !w.wake.IsZero() || !reflect.DeepEqual(next.Memory.Progress, s.Memory.Progress) {
		t.fail("rest: %s still writes or wakes: steps %v, memory %+v after %+v", s.Name, next.Steps, next.Memory, s.Memory)
	}
	if m := s.Memory; len(m.Moves)+len(m.Stops)+len(m.Failing) > 0 || s.Owner.Borrowed || s.Owner.Overruled {
		t.fail("traces: %s rests with the memory %+v and the owner %+v", s.Name, m, s.Owner)
	}
	for _, r := range w.replicas {
		e := r.Eviction
		if !r.Terminating && (e.Cleared || e.Detached || !e.Requested.IsZero() || r.Gated || r.Grant.Held || r.InPlace.Phase != plan.NotInPlace) {
			t.fail("traces: %s is left as %+v", r.Name, r.Replica)
		}
		undo := s.Application.AfterReady
		if l.shed[r.Name] != nil && len(undo) > 0 && !l.waived && !undo[0].Continue && len(undo[0].Needs) == 0 && !r.Terminating {
			t.fail("hooks: the beforeStop hooks of %s were never undone", r.Name)
		}
	}
	l.largest = s.Wanted
}

// witnessEnd checks a run whose faults are over and whose spec can be met.
func (t *trial) witnessEnd() {
	for _, w := range t.workloads {
		s, l := &w.spec, t.ledger(w)
		if l.latest.State != plan.Done {
			t.fail("deadlock: %s ends as %s with the waits %v", s.Name, l.latest.Reason, l.latest.Waits)
		}
		if n := countOf(w, available); n != s.Wanted || len(w.replicas) != n {
			t.fail("end: %s has %d replicas, %d of them available, and wants %d", s.Name, len(w.replicas), n, s.Wanted)
		}
		if i := slices.IndexFunc(w.replicas, func(r *replica) bool { return !needed(w, r) }); i >= 0 {
			t.fail("end: %s should be gone", w.replicas[i].Name)
		}
		if !s.Rollout.Steer {
			continue
		}
		old := w.count(func(r *replica) bool { return r.Revision != s.Update })
		if old > protected(w) {
			t.fail("end: %s has %d outdated replicas, and a partition of %d", s.Name, old, protected(w))
		}
		if old < l.owed && s.Control == plan.Own {
			t.fail("partition: %s keeps %d replicas, and must keep %d", s.Name, old, l.owed)
		}
	}
}
