package plan

import (
	"slices"
	"time"
)

// leastMendPatience is how long a batch of broken replicas waits at least for the replacements of the one before.
const leastMendPatience = 30 * time.Second

// lapsed reports whether a change updates a broken replica that used to serve. All may be so at once,
// through an outage that is not theirs, and recover together if they are left running.
func (c change) lapsed() bool { return c.moment == mend && c.cause == forUpdate && c.health == unready }

// underMend counts the last batch of those. It waits for their replacements only for a while,
// since the members of a quorum cannot become Ready one by one.
func (l *layout) underMend() int {
	leaving := l.count((*replica).leaving)
	if l.reached(l.Memory.LastMend.Add(max(l.Rollout.BrokenAfter, leastMendPatience))) {
		return leaving
	}
	return max(leaving, l.budget.Wanted-l.tally.Replicas) + len(l.Memory.Turns) +
		l.count(func(r *replica) bool { return r.updated && (r.health == starting || r.health == updating) })
}

// mendGuard replaces them a batch at a time, and those of roles in as many groups as may be unavailable.
func mendGuard(a *admission, c change) *Wait {
	if !c.lapsed() {
		return nil
	}
	set := a.set
	if a.mending == nil {
		a.mending = new(a.underMend())
	}
	if a.role != nil && set.mendingGroups == nil {
		set.mendingGroups = map[int]bool{}
		for group, roles := range set.roles {
			if slices.ContainsFunc(roles, func(role *layout) bool { return !role.Memory.LastMend.IsZero() && role.underMend() > 0 }) {
				set.mendingGroups[group] = true
			}
		}
	}
	switch {
	case *a.mending >= a.batch:
		return a.refuse(c, BudgetSpent, "%s is broken, and is replaced after the %d that are under way; maxSurge and maxUnavailable allow %d at a time", c.Name, *a.mending, a.batch)
	case a.role != nil && !set.mendingGroups[a.role.Group] && len(set.mendingGroups) >= set.batch:
		return a.refuse(c, BudgetSpent, "%s is broken, and is replaced after those of %d other groups; maxUnavailable allows %d at a time", c.Name, len(set.mendingGroups), set.batch)
	default:
		return nil
	}
}
