package plan

import (
	"slices"
	"testing"
	"time"
)

func stepsOf(s *Snapshot) (steps []string) {
	for _, step := range Next(s, epoch).Steps {
		steps = append(steps, string(step.Action)+" "+step.Name)
	}
	return steps
}

func starved(indexes ...int) func(*Snapshot) {
	return func(s *Snapshot) {
		for _, i := range indexes {
			r := &s.Replicas[i]
			r.Ready, r.NeverReady, r.Incomplete, r.Starved, r.Created = false, true, true, true, epoch
		}
	}
}

func old(indexes ...int) func(*Snapshot) {
	return func(s *Snapshot) {
		for _, i := range indexes {
			s.Replicas[i].Created = epoch.Add(-time.Hour)
		}
	}
}

func wanted(count int) func(*Snapshot) { return func(s *Snapshot) { s.Wanted = count } }

func without(index int) func(*Snapshot) {
	return func(s *Snapshot) { s.Replicas = slices.Delete(s.Replicas, index, index+1) }
}

func TestQuotaGoesToOnePartialReplica(t *testing.T) {
	// web-0 is protected on v1, web-1 is outdated, web-2 is updated and web-3 is temporary.
	surging := func(s *Snapshot) {
		s.Stable, s.Wanted, s.Update, s.Memory.Update, s.Memory.Pins = true, 3, "v2", "v2", []Pin{{Revision: "v1", Protected: true}}
		s.Rollout.Partition, s.Rollout.MaxUnavailable = &Amount{Value: 1}, &Amount{}
		s.Replicas[2].Revision, s.Replicas[3].Revision, s.Answers["template/v2"] = "v2", "v2", Answer{At: epoch}
	}
	for name, c := range map[string]struct {
		*Snapshot
		want []string
	}{
		"the others go":              {fixture(4, starved(1, 3)), []string{"remove web-3", "complete web-1"}},
		"unless they are old":        {fixture(4, starved(1, 2, 3), old(2, 3)), []string{"remove web-1", "complete web-2", "complete web-3"}},
		"no other begins":            {fixture(2, starved(1), wanted(4)), []string{"complete web-1"}},
		"a home comes first":         {fixture(4, surging, starved(2, 3)), []string{"remove web-3", "complete web-2"}},
		"and so may begin":           {fixture(4, surging, starved(3), without(2)), []string{"complete web-3", "create web-2"}},
		"as may a protected replica": {fixture(4, surging, starved(2), without(0)), []string{"complete web-2", "create web-0"}},
	} {
		if got := stepsOf(c.Snapshot); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestWhatServedKeepsItsPlacesBeforeOneThatHasWaitedLonger(t *testing.T) {
	for served, want := range map[int][]string{2: nil, 1: {"remove web-1"}} {
		s := fixture(2, stable)
		r := &s.Replicas[1]
		r.Ready, r.NeverReady, r.Placed, r.Unplaced, r.Created = false, true, true, true, epoch.Add(-time.Minute)
		s.Placement = Placement{Timeout: 10 * time.Second, Owner: "web", Rivals: []Waiter{{Name: "other/other-0", Since: epoch.Add(-time.Hour)}}}
		s.Memory.Served, s.Memory.Partial = served, map[string]time.Time{r.ID: r.Created}
		if got := stepsOf(s); !slices.Equal(got, want) {
			t.Errorf("where %d of 2 have served: got %q, want %q", served, got, want)
		}
	}
}
