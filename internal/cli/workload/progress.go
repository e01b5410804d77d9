package workload

import (
	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/plan"
)

// Progress counts replicas towards the end of a rollout. For a GroupSet they are those of all its roles.
type Progress struct {
	// Goal is how many must be updated: the wanted ones, less those that a partition keeps.
	Goal int `json:"goal"`
	// Done are updated and available. UnderWay are updated, and not yet available.
	Done     int `json:"done"`
	UnderWay int `json:"underWay"`
	Kept     int `json:"kept"`
}

func (c *Census) progress() Progress {
	var progress Progress
	outdated := 0
	for _, replica := range c.Replicas {
		switch {
		case replica.Phase == Terminating:
		case !replica.Updated:
			outdated++
		case replica.Phase == Available:
			progress.Done++
		default:
			progress.UnderWay++
		}
	}
	var all plan.Budget
	for _, parent := range c.parents {
		all.Wanted, all.Partition = all.Wanted+parent.wanted, all.Partition+parent.partition
	}
	if bounds, known := c.Bounds(); known && c.Kind == v1alpha1.KindGroupSet && len(c.groups) > 0 {
		all = bounds.budget().InReplicas(all, len(c.groups))
	} else if known {
		all.Wanted, all.Partition = bounds.Wanted, max(all.Partition, bounds.Partition)
	}
	all.Partition = min(all.Partition, outdated, all.Wanted)
	progress.Kept, progress.Goal = all.Partition, all.Unprotected()
	progress.Done = min(progress.Done, progress.Goal)
	return progress
}
