package plan

import (
	"slices"
	"testing"
)

func TestAScaleInCountsAGroupThatHoldsAGrantAsDown(t *testing.T) {
	for _, held := range []bool{false, true} {
		s := fixture(4, stable, wanted(3), func(s *Snapshot) {
			s.Control, s.Rollout = Granting, Rollout{MaxUnavailable: &Amount{Value: 1}, MaxSurge: &Amount{}}
			s.Replicas[0].Ready, s.Replicas[2].Grant = false, Grant{Held: held, Busy: held}
		})
		if steps := stepsOf(s); slices.Contains(steps, "remove web-3") == held {
			t.Errorf("with web-0 down and a grant held by web-2 (%t), the steps are %q", held, steps)
		}
	}
}
