package engine

import (
	"testing"
	"time"

	"changeover.dev/changeover/internal/plan"
)

func TestTheStopwatchTimesReplacementsFromOurSteps(t *testing.T) {
	var s stopwatch
	second := func(n int64) time.Time { return time.Unix(1000+n, 0) }
	want := func(when string, start, stop time.Duration) {
		if s.start.mean != start || s.stop.mean != stop {
			t.Errorf("%s a start takes %s and a stop %s, want %s and %s", when, s.start.mean, s.stop.mean, start, stop)
		}
	}
	up := plan.Replica{Name: "web-1", Ready: true}

	s.observe(nil, second(0))
	s.stepped(plan.Create, "web-0", second(0))
	s.stepped(plan.Create, "web-1", second(0))
	s.observe([]plan.Replica{{Name: "web-0", NeverReady: true}, {Name: "web-1", NeverReady: true}}, second(5))
	s.observe([]plan.Replica{{Name: "web-0", Ready: true}, up}, second(9))
	want("after the first creation", 9*time.Second, 0)

	s.stepped(plan.Remove, "web-0", second(20))
	s.observe([]plan.Replica{up}, second(22))
	s.stepped(plan.Create, "web-2", second(22))
	s.observe([]plan.Replica{up, {Name: "web-2", Ready: true}}, second(25))
	want("after one replacement", 3*time.Second, 2*time.Second)

	s.stepped(plan.Create, "web-3", second(30))
	s.observe([]plan.Replica{up, {Name: "web-3", NeverReady: true, Trouble: &plan.Wait{}}}, second(31))
	s.observe([]plan.Replica{up, {Name: "web-3", Ready: true}}, second(99))
	want("after a start that was in trouble", 3*time.Second, 2*time.Second)
}
