package engine

import (
	"slices"
	"testing"
	"time"

	"golang.org/x/time/rate"

	"changeover.dev/changeover/internal/plan"
)

// writesOver returns when a status that is always behind gets written, given a pass every 100 ms.
func writesOver(span time.Duration, ofRole bool, s summary, news bool) (moments []time.Duration) {
	p, start := &pacing{ration: rate.NewLimiter(routineRate, routineBurst)}, time.Unix(1e9, 0)
	for at := time.Duration(0); at <= span; at += 100 * time.Millisecond {
		now := start.Add(at)
		due := p.dueForRole(s, now)
		if !ofRole {
			due = p.due(s, news, now)
		}
		if !now.Before(due) {
			moments = append(moments, at)
			p.caughtUp()
		}
	}
	return moments
}

func TestWhenAStatusIsWritten(t *testing.T) {
	const ms = time.Millisecond
	working := summary{state: plan.Working, waits: []plan.Wait{{Reason: plan.Starting}}}
	troubled := summary{state: plan.Working, waits: []plan.Wait{{Reason: plan.Unschedulable}}}
	for name, c := range map[string]struct {
		got, want []time.Duration
	}{
		"numbers":             {writesOver(9000*ms, false, working, false), []time.Duration{300 * ms, 700 * ms, 4300 * ms, 8300 * ms}},
		"news":                {writesOver(100*ms, false, working, true), []time.Duration{0, 100 * ms}},
		"a role at work":      {writesOver(11000*ms, true, working, true), []time.Duration{10000 * ms}},
		"a role in trouble":   {writesOver(500*ms, true, troubled, false), []time.Duration{300 * ms}},
		"a role that is done": {writesOver(500*ms, true, summary{state: plan.Done}, true), []time.Duration{300 * ms}},
	} {
		if !slices.Equal(c.got, c.want) {
			t.Errorf("%s: written at %v, want %v", name, c.got, c.want)
		}
	}
}

func TestManyObjectsTakeTurnsUnlessTheyMatterMore(t *testing.T) {
	ration, start := rate.NewLimiter(routineRate, routineBurst), time.Unix(1e9, 0)
	now, working := start.Add(statusSettle), summary{state: plan.Working}
	wait := func(s summary, news bool) time.Duration {
		p := &pacing{ration: ration, dirty: start}
		p.due(s, news, now)
		p.slot = time.Time{}
		return p.due(s, news, now).Sub(now) // asking again loses no place
	}
	ration.ReserveN(now, routineBurst)
	for i := range 100 {
		if got, want := wait(working, false), time.Duration(i+1)*250*time.Millisecond; got != want {
			t.Fatalf("object %d waits %v, want %v", i, got, want)
		}
	}
	for name, got := range map[string]time.Duration{
		"news":    wait(working, true),
		"done":    wait(summary{state: plan.Done}, false),
		"trouble": wait(summary{state: plan.Working, waits: []plan.Wait{{Reason: plan.CheckFailed}}}, false),
	} {
		if got != 0 {
			t.Errorf("%s waits %v", name, got)
		}
	}
}
