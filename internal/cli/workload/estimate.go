package workload

import (
	"math"
	"time"

	"k8s.io/utils/ptr"
)

// Timings returns the start and stop times that the operator has observed, each the longest of the target's budgets.
func (t *Target) Timings() (start, stop *time.Duration) {
	longer := func(known *time.Duration, milliseconds *int64) *time.Duration {
		if milliseconds == nil {
			return known
		}
		return new(max(ptr.Deref(known, 0), time.Duration(*milliseconds)*time.Millisecond))
	}
	for _, budget := range t.Budgets() {
		if budget.Timings != nil {
			start, stop = longer(start, budget.Timings.StartMilliseconds), longer(stop, budget.Timings.StopMilliseconds)
		}
	}
	return start, stop
}

// estimate spreads the work that is left over the budget's slots, each of which needs a stop and a start for a replica.
func (c *Census) estimate(status Status, now time.Time) *float64 {
	observedStart, observedStop := c.Timings()
	if observedStart == nil || status.Budget == nil || status.Budget.Wanted == 0 {
		return nil
	}
	start, stop := observedStart.Seconds()+float64(c.Settings().Pace.MinReadySeconds), ptr.Deref(observedStop, 0).Seconds()
	work, longest, outdated := 0.0, 0.0, -status.Progress.Kept
	for _, replica := range c.Replicas {
		left := 0.0
		switch pod := replica.Culprit; {
		case pod.DeletionTimestamp != nil:
			grace := time.Duration(ptr.Deref(pod.DeletionGracePeriodSeconds, 0)) * time.Second
			left = stop - now.Sub(pod.DeletionTimestamp.Add(-grace)).Seconds()
		case !replica.Updated:
			outdated++
		case replica.Phase != Available:
			left = start - now.Sub(pod.CreationTimestamp.Time).Seconds()
		}
		work, longest = work+max(left, 0), max(longest, left)
	}
	toStart := max(status.Progress.Goal-status.Progress.Done-status.Progress.UnderWay, 0)
	work += float64(toStart)*start + float64(max(outdated, 0))*stop
	if toStart > 0 {
		longest = max(longest, start)
	}
	if outdated <= 0 { // New replicas alone start side by side.
		work = 0
	}
	perUnit := float64(status.Progress.Goal+status.Progress.Kept) / float64(status.Budget.Wanted)
	slots := max(float64(status.Budget.budget().Slots())*perUnit, 1)
	if seconds := math.Ceil(max(work/slots, longest)); seconds > 0 {
		return &seconds
	}
	return nil
}
