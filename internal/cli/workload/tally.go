package workload

import (
	"maps"
	"math"
	"slices"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/plan"
)

// Tally counts replicas. Those that are terminating are in no other count.
type Tally struct {
	Name        string `json:"name,omitempty"`
	Replicas    int    `json:"replicas"`
	Updated     int    `json:"updated"`
	Available   int    `json:"available"`
	Terminating int    `json:"terminating"`
}

func (t *Tally) add(replica *Replica) {
	if replica.Phase == Terminating {
		t.Terminating++
		return
	}
	t.Replicas++
	if replica.Updated {
		t.Updated++
	}
	if replica.Phase == Available {
		t.Available++
	}
}

// tallyBy counts the replicas under each key, but for the empty one.
func (c *Census) tallyBy(key func(*Replica) string) []Tally {
	tallies := map[string]Tally{}
	for _, replica := range c.Replicas {
		if name := key(replica); name != "" {
			tally := tallies[name]
			tally.Name = name
			tally.add(replica)
			tallies[name] = tally
		}
	}
	return slices.SortedFunc(maps.Values(tallies), func(a, b Tally) int { return CompareNames(a.Name, b.Name) })
}

// Load is the use of a budget, in its own unit: groups for a GroupSet, and otherwise replicas.
type Load struct {
	Available int `json:"available"`
	Footprint int `json:"footprint"`
}

// Load counts from the pods, which are ahead of status in mid-rollout.
func (c *Census) Load() Load {
	pace, _ := c.Rollout()
	var load Load
	available, groups := map[string]int{}, map[string]bool{}
	for _, replica := range c.Replicas {
		if replica.Phase == Available {
			load.Available++
			available[replica.Parent]++
		}
		if replica.HoldsCapacity() && (replica.Phase != Terminating || pace.TerminatingPods != v1alpha1.TerminatingPodsIgnore) {
			load.Footprint++
			groups[replica.Group] = true
		}
	}
	if c.Kind != v1alpha1.KindGroupSet {
		return load
	}
	load = Load{Footprint: len(groups)}
	for name, parent := range c.parents {
		if available[name] < parent.wanted {
			delete(groups, parent.group)
		}
	}
	for group := range groups {
		if c.groups[group] { // A new group's pods may come before the news of its PodSets.
			load.Available++
		}
	}
	return load
}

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
	return plan.Budget{Wanted: b.Wanted, MaxUnavailable: b.MaxUnavailable, MaxSurge: b.MaxSurge}
}

// Bounds returns the budget as the operator resolved it, if it has.
func (t *Target) Bounds() (bounds Bounds, known bool) {
	if bounds.Unit = "replica"; t.Kind == v1alpha1.KindGroupSet {
		bounds.Unit = "group"
	}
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
	wanted, kept := 0, 0
	for _, parent := range c.parents {
		wanted, kept = wanted+parent.wanted, kept+parent.partition
	}
	if bounds, known := c.Bounds(); known && c.Kind == v1alpha1.KindGroupSet && len(c.groups) > 0 {
		perGroup := float64(wanted) / float64(len(c.groups))
		kept = kept*bounds.Wanted/len(c.groups) + int(perGroup*float64(bounds.Partition))
		wanted = int(math.Round(perGroup * float64(bounds.Wanted)))
	} else if known {
		wanted, kept = bounds.Wanted, max(kept, bounds.Partition)
	}
	progress.Kept = min(kept, outdated, wanted)
	progress.Goal = wanted - progress.Kept
	progress.Done = min(progress.Done, progress.Goal)
	return progress
}
