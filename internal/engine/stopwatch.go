package engine

import (
	"cmp"
	"time"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/plan"
)

// stopwatch times how long a workload's replicas take to start and to stop, for previews and estimates.
type stopwatch struct {
	// starting and stopping hold when each replica began to, by name; zero where that was before this process.
	starting, stopping map[string]time.Time
	start, stop        average
	settled            bool
}

// average follows the last ten or so samples.
type average struct {
	weight int
	mean   time.Duration
	known  bool
}

func (a *average) add(sample time.Duration) {
	a.weight, a.known = min(a.weight+1, 10), true
	a.mean += (sample - a.mean) / time.Duration(a.weight)
}

func (a *average) or(stored *int64) *int64 {
	if !a.known {
		return stored
	}
	return new(a.mean.Milliseconds())
}

// stepped times a replica from our own step, since the pass that first sees its effect may come much later.
func (s *stopwatch) stepped(action plan.Action, replica string, began time.Time) {
	switch action {
	case plan.Create, plan.Ungate:
		s.starting[replica] = began
	case plan.Remove:
		s.stopping[replica] = began
	}
}

func (s *stopwatch) observe(replicas []plan.Replica, now time.Time) {
	first := now
	if s.starting == nil {
		first = time.Time{}
	}
	starting, stopping := map[string]time.Time{}, map[string]time.Time{}
	carry := func(into, from map[string]time.Time, name string) {
		since, seen := from[name]
		if into[name] = since; !seen {
			into[name] = first
		}
	}
	for i := range replicas {
		switch r := &replicas[i]; {
		case r.Empty:
		case r.Terminating:
			carry(stopping, s.stopping, r.Name)
		case r.Trouble != nil:
			starting[r.Name] = time.Time{}
		case r.NeverReady && !r.Gated:
			carry(starting, s.starting, r.Name)
		case r.Ready && len(s.starting) > 0 && !s.starting[r.Name].IsZero():
			s.start.add(now.Sub(s.starting[r.Name]))
		}
	}
	for name, since := range s.stopping {
		if _, still := stopping[name]; !still && !since.IsZero() {
			s.stop.add(now.Sub(since))
		}
	}
	// A workload's first replicas start all at once and queue for each other, so the next sample outweighs them all.
	if !s.settled && s.start.known && len(starting) == 0 {
		s.settled, s.start.weight = true, 0
	}
	s.starting, s.stopping = starting, stopping
}

func (s *stopwatch) timings(stored *v1alpha1.Timings) *v1alpha1.Timings {
	if !s.start.known && !s.stop.known {
		return stored
	}
	stored = cmp.Or(stored, &v1alpha1.Timings{})
	return &v1alpha1.Timings{StartMilliseconds: s.start.or(stored.StartMilliseconds), StopMilliseconds: s.stop.or(stored.StopMilliseconds)}
}
