package workload

import (
	"changeover.dev/changeover/internal/plan"
)

// Load is the use of a budget, in its own unit: groups for a GroupSet, and otherwise replicas.
type Load struct {
	Available int `json:"available"`
	Footprint int `json:"footprint"`
}

// Load is the planner's count of the pods, which are ahead of status in mid-rollout.
func (c *Census) Load() Load { return c.load }

// Bounds are the limits that the operator keeps, summed over a policy's budgets.
type Bounds struct {
	// Unit is replica or group.
	Unit           string `json:"unit"`
	Wanted         int    `json:"wanted"`
	MaxUnavailable int    `json:"maxUnavailable"`
	MaxSurge       int    `json:"maxSurge"`
	Partition      int    `json:"partition"`
}

// Floor is the fewest that stay available.
func (b Bounds) Floor() int { return b.budget().Floor() }

// Ceiling is the largest footprint.
func (b Bounds) Ceiling() int { return b.budget().Ceiling() }

func (b Bounds) budget() plan.Budget {
	return plan.Budget{Wanted: b.Wanted, MaxUnavailable: b.MaxUnavailable, MaxSurge: b.MaxSurge, Partition: b.Partition}
}

// Bounds returns the budget as the operator resolved it, if it has.
func (t *Target) Bounds() (bounds Bounds, known bool) {
	bounds.Unit = t.Settings().Kind.Unit()
	for _, entry := range t.Budgets() {
		if budget := entry.Budget; budget != nil {
			known = true
			bounds.Wanted += int(budget.Replicas)
			bounds.MaxUnavailable += int(budget.MaxUnavailable)
			bounds.MaxSurge += int(budget.MaxSurge)
			bounds.Partition += int(budget.Partition)
		}
	}
	return bounds, known
}
