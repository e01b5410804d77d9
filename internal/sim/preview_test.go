package sim

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"changeover.dev/changeover/internal/plan"
)

var epoch = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// settled returns a workload at rest on v1 that is asked for v2.
func settled(name string, replicas int, edit func(*plan.Snapshot)) plan.Snapshot {
	s := plan.Snapshot{Name: name, Generation: 2, Wanted: replicas, Update: "v2", Rollout: plan.Rollout{Steer: true},
		Memory: plan.Memory{Current: "v1", Update: "v1", Size: replicas}}
	for i := range replicas {
		id := fmt.Sprintf("%s-%d", name, i)
		s.Replicas = append(s.Replicas, plan.Replica{Name: id, ID: id, Ordinal: i, Revision: "v1", Ready: true,
			Created: epoch.Add(-time.Hour), Since: epoch.Add(-time.Hour)})
	}
	edit(&s)
	return s
}

func budget(unavailable, surge int) func(*plan.Snapshot) {
	return func(s *plan.Snapshot) {
		s.Rollout.MaxUnavailable, s.Rollout.MaxSurge = &plan.Amount{Value: unavailable}, &plan.Amount{Value: surge}
	}
}

func deployment(surge int, counted bool) func(*plan.Snapshot) {
	return func(s *plan.Snapshot) {
		budget(0, surge)(s)
		s.Control, s.Rollout.Steer, s.Owner.Counted = plan.Detaching, false, counted
		for i := range s.Replicas {
			s.Replicas[i].Ordinal = -1
		}
	}
}

func statefulSet(unavailable int) func(*plan.Snapshot) {
	return func(s *plan.Snapshot) {
		budget(unavailable, 0)(s)
		s.Control, s.Stable = plan.Borrowing, true
		for i := range s.Wanted {
			s.Homes = append(s.Homes, i)
		}
	}
}

func single(replicas int, start, stop time.Duration, edits ...func(*plan.Snapshot)) Input {
	return Input{Now: epoch, Timing: Timing{Start: start, Stop: stop, InPlace: time.Second},
		Snapshot: settled("web", replicas, func(s *plan.Snapshot) {
			for _, edit := range edits {
				edit(s)
			}
		})}
}

// byRole returns groups whose prefill role, of two replicas, has changed.
func byRole(groups int) Input {
	in := single(groups, 0, 0, func(s *plan.Snapshot) { s.Control, s.Stable, s.Rollout.Steer = plan.Granting, true, false })
	for _, group := range in.Snapshot.Replicas {
		for role, update := range []string{"v2", "v1"} {
			name := []string{"prefill", "decode"}[role]
			in.Parts = append(in.Parts, Part{Group: group.Name, Role: name, Timing: Timing{Start: time.Second, Stop: time.Second},
				Snapshot: settled(group.Name+"-"+name, 2-role, func(s *plan.Snapshot) {
					s.Stable, s.Update, s.Rollout.Ungranted = true, update, true
				})})
		}
	}
	return in
}

func inPlace(s *plan.Snapshot) {
	for i := range s.Replicas {
		s.Replicas[i].InPlace.Possible = true
	}
}

func withLeaderAndHooks(s *plan.Snapshot) {
	hook := func(name string) []plan.Hook { return []plan.Hook{{Name: name, Timeout: time.Minute}} }
	s.Application = plan.Application{Leader: true, HandOff: true, Checks: []plan.Check{{Name: "healthy"}},
		BeforeStop: hook("shed"), AfterReady: hook("rejoin")}
}

func TestPreview(t *testing.T) {
	const s = time.Second
	partition := func(s *plan.Snapshot) { s.Rollout.Partition = &plan.Amount{Value: 500} }
	paused := func(s *plan.Snapshot) { s.Rollout.Paused = true }
	for name, c := range map[string]struct {
		in   Input
		want string
	}{
		"batch":              {single(100, 2*s, s, budget(20, 0)), "Complete in 15s: 100 updated, 80 to 100"},
		"surge":              {single(35, s, 3*s, budget(0, 7)), "Complete in 20s: 35 updated, 35 to 42"},
		"paused":             {single(4, s, s, paused), "Paused in 0s: 0 updated, 4 to 4"},
		"in place":           {single(4, 9*s, 9*s, budget(2, 0), inPlace), "Complete in 2s: 4 updated, 2 to 4"},
		"stock Deployment":   {single(35, s, 3*s, deployment(7, false)), "Complete in 8s: 35 updated, 35 to 63"},
		"gated Deployment":   {single(35, s, 3*s, deployment(7, true)), "Complete in 20s: 35 updated, 35 to 42"},
		"StatefulSet":        {single(30, s, s, statefulSet(6)), "Complete in 10s: 30 updated, 24 to 30"},
		"leader and hooks":   {single(5, s, s, statefulSet(2), withLeaderAndHooks), "Complete in 6s: 5 updated, 3 to 5"},
		"roles":              {byRole(3), "Complete in 12s: 3 updated, 2 to 3"},
		"large batch":        {single(2000, 2*s, s, budget(400, 0)), "Complete in 15s: 2000 updated, 1600 to 2000"},
		"large and serial":   {single(2000, 2*s, s, statefulSet(1)), "Complete in 1h40m0s: 2000 updated, 1999 to 2000"},
		"large with a surge": {single(2000, 2*s, s, budget(0, 3), partition), "Partitioned in 25m0s: 1500 updated, 2000 to 2003"},
		"large Deployment":   {single(2000, 2*s, s, deployment(2, true)), "Complete in 50m0s: 2000 updated, 2000 to 2002"},
		"large with roles":   {byRole(600), "Complete in 40m0s: 600 updated, 599 to 600"},
	} {
		t.Run(name, func(t *testing.T) {
			f := Preview(c.in)
			got := fmt.Sprintf("%s in %s: %d updated, %d to %d", f.Reason, f.Duration.Round(time.Second), f.Tally.Updated, f.FewestAvailable, f.LargestFootprint)
			if got != c.want {
				t.Errorf("got %q, want %q; waits: %v", got, c.want, f.Waits)
			}
		})
	}
}

func TestPreviewListsTheSteps(t *testing.T) {
	const s = time.Second
	f := Preview(single(2, 2*s, s, budget(0, 1)))
	events := []Event{
		{0, plan.Create, "web-2", "v2", ""}, {2 * s, plan.Remove, "web-1", "v1", ""},
		{3 * s, plan.Create, "web-3", "v2", ""}, {5 * s, plan.Remove, "web-0", "v1", ""},
	}
	for i := range f.Events {
		f.Events[i].At = f.Events[i].At.Round(s)
	}
	if !slices.Equal(f.Events, events) {
		t.Errorf("events are %v, want %v", f.Events, events)
	}
}

func BenchmarkPreview(b *testing.B) {
	for name, in := range map[string]Input{
		"batch":  single(2000, time.Second, time.Second, budget(400, 0)),
		"serial": single(2000, time.Second, time.Second, statefulSet(1)),
		"hooks":  single(2000, time.Second, time.Second, statefulSet(100), withLeaderAndHooks),
		"roles":  byRole(666),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				Preview(in)
			}
		})
	}
}
