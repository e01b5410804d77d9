package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"
)

// beginStop opens the record that keeps a replica unavailable until its hooks have run.
func (a *admission) beginStop(r *replica, why cause) {
	if len(a.Application.BeforeStop)+len(a.Application.AfterReady) == 0 {
		return
	}
	if r.stop == nil {
		r.stop = &Stop{}
		a.memory.Stops = append(a.memory.Stops, r.stop)
	}
	*r.stop = Stop{Name: r.Name, ID: r.ID, Ordinal: r.Ordinal, Saved: r.stop.Saved, Update: why == forUpdate}
	a.memory.LastStop = a.now
}

// abandon turns to the afterReady hooks, which undo what the beforeStop hooks did.
func (s *Stop) abandon() {
	if s != nil {
		s.After, s.Done, s.Since = true, nil, time.Time{}
	}
}

// followStops runs the afterReady hooks of replicas that are back, or that no longer have to go.
func (l *layout) followStops() {
	short := len(l.memory.Stops) > 0 && (l.creates() && !l.Stable || l.holdsOwner()) &&
		l.count(func(r *replica) bool { return l.keeper(r) && !r.Gated }) < l.budget.Wanted
	l.memory.Stops = slices.DeleteFunc(l.memory.Stops, func(stop *Stop) bool {
		r := l.find(stop.Name, stop.Ordinal)
		if r == nil {
			// The record of a replica that is gone is kept for the one that will take its place.
			return len(l.Application.AfterReady) == 0 || !short && l.slotAt(stop.Ordinal) == nil
		}
		if !r.live() {
			return false
		}
		goes := r.cause == forScaleIn || r.cause == forUpdate && !r.evicting() || r.evicting() && !l.stranded(r) || r.cleared || r.health == updating
		if r.ID != stop.ID || !stop.After && !goes {
			stop.ID = r.ID
			stop.abandon()
		}
		back := r.Ready && r.health != updating && !r.cleared
		if !stop.After || len(l.Application.AfterReady) > 0 && (!back || !l.passHooks(r, l.Application.AfterReady)) {
			return false
		}
		r.stop, l.rejoined = nil, true
		return true
	})
}

// stopRecords gives new interchangeable replicas the afterReady hooks of those that have gone, with their saved values.
// A surge replica comes before any has gone, and starts with none.
type stopRecords struct {
	*work
	orphans  []*Stop
	recorded map[string]bool
	// replaces is false in a mere scale-out, which runs no hooks.
	replaces bool
}

func (w *work) stopRecords() *stopRecords {
	records := &stopRecords{work: w}
	if len(w.Application.AfterReady) == 0 || !w.creates() && !w.holdsOwner() {
		return records
	}
	for _, stop := range w.memory.Stops {
		if records.recorded = with(records.recorded, stop.Name, true); stop.ID != "" && !w.find(stop.Name, stop.Ordinal).live() {
			records.orphans = append(records.orphans, stop)
		}
	}
	records.replaces = w.has(func(r *replica) bool { return r.cause == forUpdate || r.listed || r.drain != nil })
	return records
}

func (s *stopRecords) roomFor(name string) bool {
	open := len(s.memory.Stops) + s.Elsewhere.Stops
	if s.recorded[name] || len(s.orphans) > 0 || !s.replaces || open < s.Application.mostStops() {
		return true
	}
	s.wait(tooManyStops(open))
	return false
}

func (s *stopRecords) inherit(name string, ordinal int) {
	record := Stop{Name: name, Ordinal: ordinal, After: true}
	switch {
	case s.recorded[name]:
	case len(s.orphans) > 0:
		record.Saved = s.orphans[0].Saved
		*s.orphans[0], s.orphans = record, s.orphans[1:]
	case s.replaces:
		s.memory.Stops = append(s.memory.Stops, new(record))
	}
}

// inHooks reports whether a replica has begun its beforeStop hooks, and has yet to be stopped or cleared.
func (l *layout) inHooks() bool {
	return len(l.memory.Stops) > 0 && l.has(func(r *replica) bool { return r.paid() && !r.cleared })
}

func (l *layout) hooksDone(r *replica) bool {
	return r.stop == nil || !slices.ContainsFunc(l.Application.BeforeStop, func(h Hook) bool { return !slices.Contains(r.stop.Done, h.Name) })
}

// passHooks moves a replica through a list of hooks, and reports whether all have passed.
func (l *layout) passHooks(r *replica, hooks []Hook) bool {
	stop := r.stop
	r.hook = nil
	for i, hook := range hooks {
		if slices.Contains(stop.Done, hook.Name) {
			continue
		}
		if stop.Since = cmp.Or(stop.Since, l.now); !l.passes(stop, hook) {
			r.hook = &hooks[i]
			return false
		}
		stop.Done, stop.Since = append(stop.Done, hook.Name), time.Time{}
	}
	return true
}

func (s *Stop) phase() string {
	if s.After {
		return "afterReady"
	}
	return "beforeStop"
}

// key files a hook's answer. It holds the time, so that no answer from an earlier stop counts.
func (s *Stop) key(hook string) string {
	return s.ID + "/" + s.phase() + "/" + hook + "/" + strconv.FormatInt(s.Since.UnixMilli(), 10)
}

func (l *layout) passes(stop *Stop, hook Hook) bool {
	// A stop that ended before a value was saved did nothing with that value that could need undoing.
	moot := stop.After && slices.ContainsFunc(hook.Needs, func(name string) bool { return stop.Saved[name] == "" })
	if moot || l.skipped(hook.Name) {
		return true
	}
	// Its time may run out before it is sent, behind a slow hook or while the operator is down. It is sent all the same.
	answer, sent := l.Answers[stop.key(hook.Name)]
	if answer.At.IsZero() || answer.Failure != "" {
		late := hook.Continue && l.reached(stop.Since.Add(hook.Timeout)) && sent
		if late {
			l.act(FellBack, "onTimeout: Continue", "%s goes on without its hook %s, which has not passed within %s", stop.Name, hook.Name, hook.Timeout)
		}
		return late
	}
	if answer.Saved != "" {
		stop.Saved = with(stop.Saved, hook.Name, answer.Saved)
	}
	return true
}

// askHooks runs the hooks that replicas wait for. It comes last, so that no stop is undone in the plan that resumes it.
func (w *work) askHooks() {
	for _, r := range w.replicas {
		if r.hook != nil && !r.taken {
			w.askHook(r.stop, r.hook)
		}
	}
}

func (w *work) askHook(stop *Stop, hook *Hook) {
	key := stop.key(hook.Name)
	answer, answered := w.Answers[key]
	if !answered || w.reached(answer.At.Add(retryInterval)) {
		w.out.Questions = append(w.out.Questions,
			Question{Kind: RunHook, Key: key, Name: hook.Name, Replica: stop.Name, AfterReady: stop.After, Saved: stop.Saved})
	}
	wait := Wait{Replica: stop.Name, Reason: answer.reason(HookPending), Skip: hook.Name, Message: fmt.Sprintf("%s hook %s of %s has run since %s, of at most %s",
		stop.phase(), hook.Name, stop.Name, stop.Since.Format(time.RFC3339), hook.Timeout)}
	if w.reached(stop.Since.Add(hook.Timeout)) {
		wait.Reason = HookTimedOut
	}
	if answer.Failure != "" {
		wait.Message += ": " + answer.Failure
	}
	w.wait(wait)
}
