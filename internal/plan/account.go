package plan

// account is the use of one level's budget. It follows the plan's own picks.
type account struct {
	available int
	// paidUp counts the replicas that have paid and still serve, and inTurn the available groups that have a turn.
	paidUp, inTurn int
	// up counts all that serve at all. degraded counts the groups that serve in part and that nothing is under way in.
	up, degraded byGrade
}

// grade ranks the groups that serve in part. When one is to be stopped, only those of its grade or higher count as serving.
type grade uint8

const (
	// neverWhole groups are updated and have yet to show that they work, as a bad release leaves them.
	neverWhole grade = iota
	lacksRole
	hasEveryRole
)

func (r *replica) grade() grade {
	switch {
	case r.health == degraded && r.updated && r.NeverReady:
		return neverWhole
	case r.health == degraded && r.roleDown:
		return lacksRole
	default:
		return hasEveryRole
	}
}

type byGrade [hasEveryRole + 1]int

func (counts byGrade) from(least grade) (n int) {
	for _, count := range counts[least:] {
		n += count
	}
	return n
}

func (l *layout) openAccount() account {
	a := account{available: l.tally.Available}
	for _, r := range l.replicas {
		if r.up() {
			a.up[r.grade()]++
		}
		l.enter(&a, r, 1)
	}
	return a
}

// enter adds a replica to the counts besides available, or with -1 takes it out.
func (l *layout) enter(a *account, r *replica, sign int) {
	switch {
	case r.paid():
		if r.health == serving || r.health == degraded {
			a.paidUp += sign
		}
	case r.health == serving && l.Control == ByRole && l.hasTurn(r.Ordinal):
		a.inTurn += sign
	case r.health == degraded && !l.busy(r):
		a.degraded[r.grade()] += sign
	}
}

// leftWithout is how many replicas the budget can count on once a change is made.
//
// A group that serves in part is measured against all that serve, wholly or in part: with 3 such groups and
// a floor of 2, one may go. Any other replica is measured against those that are available.
func (a *admission) leftWithout(c change) int {
	left := a.available
	if c.health == degraded {
		left += a.degraded.from(c.grade())
	}
	switch {
	case c.paid() && (c.health == serving || c.health == degraded):
		// Those that have paid do not block each other, or lowering maxUnavailable from 2 to 1 would leave both waiting for good.
		return left + a.paidUp - 1
	case c.paid() && c.Ready:
		return left + a.paidUp
	case c.staysAvailable() || c.health == degraded && !c.charged && !a.busy(c.replica):
		return left - 1
	default:
		return left
	}
}

// charge takes a replica off the budget.
func (a *admission) charge(r *replica) {
	if r.charged {
		return
	}
	if r.available() {
		a.available--
	}
	if !r.paid() {
		a.enter(&a.account, r, -1)
	}
	r.charged = true
}

// openTurn counts a group as one that may be short at any moment.
func (a *admission) openTurn(group *replica) {
	if group.staysAvailable() {
		a.inTurn++
	} else {
		a.charge(group)
	}
}

// take counts a replica as stopped from this plan on.
func (a *admission) take(r *replica) {
	if r.paid() && !r.charged {
		a.enter(&a.account, r, -1)
	}
	if a.charge(r); r.up() {
		a.up[r.grade()]--
	}
	r.taken, a.memory.Whole = true, false
}

func budgetGuard(a *admission, c change) *Wait {
	if c.moment == mend && c.health != degraded && c.health != serving && c.health != warming {
		return nil // it serves nothing
	}
	left := a.leftWithout(c) - a.inTurn
	if c.moment == mend {
		left += a.inTurn // a whole group that has its turn may be waiting for this one, and stays whole until then
	} else if c.staysAvailable() && a.hasTurn(c.Ordinal) {
		left++ // inTurn has counted it as gone already
	}
	if left >= c.floor {
		return nil
	}
	if c.health == degraded {
		return a.refuse(c, BudgetSpent, "%s serves in part, and without it %d of %d groups would serve as well or better; maxUnavailable %d needs %d%s",
			c.Name, left, a.budget.Wanted, a.budget.Wanted-c.floor, c.floor, a.culprit())
	}
	return a.refuse(c, BudgetSpent, "%d of %d available; maxUnavailable %d needs %d%s",
		a.available-a.inTurn, a.budget.Wanted, a.budget.Wanted-c.floor, c.floor, a.culprit())
}

// lastServingGuard keeps a scale-in from stopping all that serves. Scaled from 2 to 1, maxUnavailable 1 leaves a floor of 0.
// It gives way where a wanted replica cannot be made before this one is gone.
func lastServingGuard(a *admission, c change) *Wait {
	if c.cause != forScaleIn || !a.creates() || !c.up() || a.up.from(c.grade()) > 1 || a.budget.Wanted == 0 ||
		a.tally.Replicas >= a.budget.Ceiling() && !a.has(func(r *replica) bool { return r.live() && r.cause != forScaleIn }) {
		return nil
	}
	return a.refuse(c, BudgetSpent, "%s is the last that serves, and goes once one of the %d wanted does%s", c.Name, a.budget.Wanted, a.culprit())
}
