package preview

import (
	"errors"
	"fmt"
)

// limits keep a forecast quick. Work is counted in pods looked at: each of the operator's passes looks at them all,
// so 10,000 replicas that go one at a time would take 400 million.
type limits struct {
	// exactWork is what a rollout may take before its rest is extrapolated, and work ends one that shows no pace to go by.
	exactWork, work int
	pods            int
}

var defaultLimits = limits{exactWork: 400_000, work: 8_000_000, pods: 50_000}

// passWork is the work of a pass over no pods.
const passWork = 50

func (l limits) checkPods(pods int) error {
	if pods > l.pods {
		return fmt.Errorf("it would have more than %d pods, the most that plan simulates; preview fewer replicas", l.pods)
	}
	return nil
}

func (l limits) checkWork(work int) error {
	if work > l.work {
		return errors.New("it takes too many rounds to simulate, and they show no steady pace; try a larger budget, longer times or fewer replicas")
	}
	return nil
}
