package plan

import (
	"fmt"
	"time"
)

// moment is when in its course a change is put to the guards.
type moment uint8

const (
	// begin is before a sound replica pays for its slot and runs its hooks.
	begin moment = 1 << iota
	// inHooks is while those run. No guard is asked, so that no replica is left half prepared.
	inHooks
	// stop is after them, which may be minutes later.
	stop
	// mend is the only moment of a replica that is broken, or that another controller takes back. A guard that
	// can refuse a mend for good breaks the promise that an edit is enough to recover.
	mend
)

// guards is the one chain that every update, scale-in, drain and restart passes, on every level.
// The cheap ones come first, so that the application is asked only when a slot is free.
var guards = []struct {
	// refuses returns why a change must wait, or nil.
	refuses func(*admission, change) *Wait
	at      moment
}{
	{templateGuard, begin | stop | mend},
	{restartGuard, mend},
	{mendGuard, mend},
	{drainGuard, begin | stop},
	{drainsFirstGuard, begin},
	{pullGuard, begin},
	{surgeFirstGuard, begin},
	{budgetGuard, begin | stop | mend},
	{heldGuard, begin | stop | mend},
	{lastServingGuard, begin | stop | mend},
	{groupGuard, begin | stop},
	{pairGuard, begin},
	{stepGuard, begin},
	{intervalGuard, begin},
	{memoryGuard, begin},
	{pdbGuard, begin},
	{domainGuard, begin | stop},
	{leaderGuard, begin | stop},
	{trafficGuard, begin | stop},
	{checkGuard, begin},
	{handOffGuard, begin | stop},
}

func (a *admission) guard(c change) *Wait {
	for _, g := range guards {
		if g.at&c.moment == 0 {
			continue
		}
		if refusal := g.refuses(a, c); refusal != nil {
			if refusal.Reason == LeaderLast && c.moment == stop {
				c.stop.abandon() // elected during its hooks, it would hold a slot that the others need
			}
			return refusal
		}
	}
	return nil
}

// refuse words a guard's refusal. A rollout reports each reason once, so the other 9,999 replicas that it holds cost no formatting.
func (a *admission) refuse(c change, reason Reason, format string, args ...any) *Wait {
	if given := a.explained[reason]; given != nil && c.cause != forDrain {
		return given
	}
	return &Wait{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// waivable words a refusal that the skip annotation can end.
func waivable(skip string, reason Reason, format string, args ...any) *Wait {
	return &Wait{Reason: reason, Skip: skip, Message: fmt.Sprintf(format, args...)}
}

// intervalGuard keeps one pace for all the roles of a set.
func intervalGuard(a *admission, c change) *Wait {
	set := a.set
	due := set.memory.LastRemoval.Add(set.Rollout.StepInterval)
	if c.cause == forDrain || set.removingNow || set.reached(due) {
		return nil
	}
	return a.refuse(c, StepInterval, "waiting until %s for the next batch; stepInterval is %s", due.Format(time.RFC3339), set.Rollout.StepInterval)
}
