package plan

import "time"

// leastMendPatience is how long a batch of broken replicas waits at least for the replacements of the one before.
const leastMendPatience = 30 * time.Second

// lapsed reports whether a change updates a broken replica that used to serve. All may be so at once,
// through an outage that is not theirs, and recover together if they are left running.
func (c change) lapsed() bool { return c.moment == mend && c.cause == forUpdate && c.health == unready }

// mendGuard replaces those a batch at a time. It waits for the last batch's replacements only for a while,
// since the members of a quorum cannot become Ready one by one.
func mendGuard(a *admission, c change) *Wait {
	if !c.lapsed() {
		return nil
	}
	if a.mending == nil {
		a.mending = new(a.count((*replica).leaving))
		if !a.reached(a.Memory.LastMend.Add(max(a.Rollout.BrokenAfter, leastMendPatience))) {
			*a.mending = max(*a.mending, a.budget.Wanted-a.tally.Replicas) + len(a.Memory.Turns) +
				a.count(func(r *replica) bool { return r.updated && (r.health == starting || r.health == updating) })
		}
	}
	if *a.mending < a.batch {
		return nil
	}
	return a.refuse(c, BudgetSpent, "%s is broken, and is replaced after the %d that are under way; maxSurge and maxUnavailable allow %d at a time",
		c.Name, *a.mending, a.batch)
}
