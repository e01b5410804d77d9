package plan

import (
	"fmt"
	"slices"
	"time"
)

// A set passes on so many of each role's waits, and of all. Its status shows fewer still.
const waitsOfRole, waitsOfRoles = 2, 20

// explain is the last stage. It sums each level up, the roles first, since the set speaks for them too.
func explain(works []*work) Plan {
	set := works[0]
	for _, role := range works[1:] {
		set.out.Roles = append(set.out.Roles, role.conclude(nil))
	}
	set.out.Unwanted = set.unwantedGroups()
	return set.conclude(works[1:])
}

func (w *work) conclude(roles []*work) Plan {
	left := w.workLeft()
	if w.held > 0 {
		hold := w.holds[0].Wait
		hold.Message += fmt.Sprintf("; replicas that wait for it: %d", w.held)
		w.wait(hold)
	} else if w.Owner.Paused && w.Owner.Rolling {
		w.wait(w.holds[0].Wait) // its ReplicaSets stay as they are, so its controller cannot finish
	}
	if w.explainTrial(); left > 0 {
		w.explainRole()
		w.explainReplicas()
	}
	working := slices.ContainsFunc(roles, func(role *work) bool { return role.out.State >= Working && role.held == 0 })
	w.remember(left)
	// While its roles are at work, their deadlines stand for the set's.
	w.watchProgress(left, w.idle || w.out.Standing != nil && w.out.Standing.Holding && w.awaited != "" || w.Control == ByRole && working)
	if w.out.State, w.out.Reason = w.state(left); w.explainGrowth() && (w.out.State < Working || w.out.Reason == Scaling) {
		w.out.State, w.out.Reason = Working, ClaimsGrowing
	}
	w.adopt(roles)
	if w.out.Rolls, w.memory.Lines = w.rolls(roles), nil; w.out.Rolls {
		w.memory.Lines = w.Schedule.Lines
	}
	w.narrowSkips()
	if w.out.Standing != nil && w.out.State <= Resting {
		w.out.Standing.Findings = nil // the analysis goes on, and its growing counts would keep status from rest
	}
	slices.SortStableFunc(w.out.Waits, ByUrgency)
	w.out.Record = w.out.Record || !w.memory.sameInEssence(w.Memory)
	if w.out.Budget, w.out.Tally, w.out.Reshape = w.budget, w.tally, w.reshapes(); w.RollsBack() {
		w.out.Tally.Updated = w.tally.Replicas - w.tally.Updated // status speaks of the spec's revision
	}
	return *w.out
}

// adopt adds the roles' waits to the set's, and lets none of them be in a worse state than it.
func (w *work) adopt(roles []*work) {
	adopted, own := 0, w.out.Waits
	// A group has the troubles of its roles, so the set has told of those already.
	inherited := func(wait Wait) bool {
		return (wait.Reason.Troubles() || wait.Reason == StartAfter) && slices.ContainsFunc(own, func(told Wait) bool { return told.Reason == wait.Reason })
	}
	for _, role := range roles {
		if !role.out.Wake.IsZero() {
			w.reached(role.out.Wake)
		}
		if role.group != nil && !role.group.live() {
			continue
		}
		saysMore := w.out.Reason == Scaling && (role.out.Reason == Draining || role.out.Reason == ClaimsGrowing)
		if role.out.State > w.out.State || saysMore {
			w.out.State, w.out.Reason = role.out.State, role.out.Reason
		}
		told := 0
		for _, wait := range role.out.Waits {
			// The set tells of a hold only where it keeps a group that runs, and a stall must always be told of.
			repeated := role.held > 0 && wait.Reason == role.holds[0].Reason && wait.Reason != AfterPending && (!wait.Reason.Stalls() || w.waitsFor(wait.Reason)) || wait.Reason == TemplatePending || inherited(wait)
			if !repeated && told < waitsOfRole && (adopted < waitsOfRoles || wait.Reason.Stalls() && !w.waitsFor(wait.Reason)) {
				wait.Message = role.Name + ": " + wait.Message
				w.wait(wait)
				told, adopted = told+1, adopted+1
			}
		}
	}
}

// narrowSkips puts a role's name before the waivers of its own waits, since another role may have a check of the same name.
func (w *work) narrowSkips() {
	for i := range w.out.Waits {
		if wait := &w.out.Waits[i]; w.role != nil && (wait.Skip == SkipAfter || w.Application.names(wait.Skip) && !w.set.Application.names(wait.Skip)) {
			wait.Skip = w.role.Name + "/" + wait.Skip
		}
	}
}

// remember brings the memory up to date with the finished plan, and drops what is no longer needed.
func (w *work) remember(left int) {
	m := w.memory
	m.Pins = w.pins()
	if m.Current != w.Update && !w.unproved(m.Trial) && w.rolledOut() {
		m.Current, m.Unproven, m.Pins, m.Trial, w.out.Standing = w.Update, w.budget.Wanted == 0, nil, nil, nil
	}
	w.forgetDomain(left == 0 && w.held == 0)
	w.forgetHandOff()
	if w.Rollout.StepInterval == 0 {
		m.LastRemoval = time.Time{}
	}
	if left == 0 {
		m.LastMend = time.Time{}
	}
	m.Whole = w.Restart.ByParent && (m.Whole && w.group != nil && w.wasWholeAt(w.budget.Wanted) ||
		!w.idle && len(w.admitted) == 0 && w.count(func(r *replica) bool { return !r.temporary && r.available() }) >= w.budget.Wanted)
	if m.Listed = nil; w.Stable && (len(m.Pins) > 0 || m.Whole) {
		m.Listed = w.Remove
	}
	if !m.Whole {
		m.WholeSince = time.Time{}
	} else if !w.Memory.Whole {
		m.WholeSince = w.now.Truncate(time.Second)
	}
}

// rolledOut reports whether every replica runs the wanted revision and has shown that it works.
// A scale to zero ends a rollout too, unless a hold or a partition says that it is not to end.
func (w *work) rolledOut() bool {
	keptAtZero := w.budget.Wanted == 0 && (len(w.holds) > 0 && (w.role == nil || w.heldForGood()) || w.Rollout.Partition.RoundedUp(1) > 0)
	return !keptAtZero && w.tally.Updated == w.tally.Replicas && !slices.ContainsFunc(w.memory.Pins, func(p Pin) bool { return p.Revision != w.Update }) &&
		!w.has(func(r *replica) bool { return !r.updated && r.holds }) &&
		w.count(func(r *replica) bool { return !r.temporary && r.available() }) >= w.budget.Wanted
}

// answersFor reports whether the replicas' health is the planner's concern. A policy for drains alone is
// done when no drain is under way, whatever the workload does.
func (l *layout) answersFor() bool {
	return l.creates() || l.Rollout.Steer || l.Owner.Counted && l.Control == Detaching
}

// workLeft is zero at rest, and falls with each replica that goes or comes.
func (w *work) workLeft() int {
	left := 2*w.skewed + len(w.drains) + len(w.memory.Stops) + countOf(w.marked, func(r *replica) bool { return (r.Gated || r.Eviction.Detached) && r.live() })
	if len(w.holds) == 0 {
		left += len(w.memory.Turns)
	}
	if w.Owner.Borrowed || w.Owner.Counted && w.Owner.Rolling || w.hasYetToGo() {
		left++
	}
	if !w.answersFor() {
		return left
	}
	if w.holdsOwner() {
		left += countOf(w.out.Steps, func(s Step) bool { return s.Action == Resize })
	}
	ready := 0
	for _, r := range w.replicas {
		switch {
		case r.leaving():
			left++
		case !r.live():
		case r.cause != noCause || w.Owner.Counted && !w.Rollout.Steer && !r.updated && !w.Owner.Paused:
			if left += 2; r.Pull != nil {
				left++
			}
		case r.available() && !r.temporary && !r.charged:
			ready++
		}
	}
	return left + max(0, w.budget.Wanted-ready) + max(0, w.budget.Wanted-w.Wanted)
}

// onlyCordoned reports whether all the work that is left waits for evictions that nobody asks for.
func (w *work) onlyCordoned(left int) bool {
	if w.Owner.Borrowed {
		left--
	}
	return left > 0 && left == len(w.drains) && !slices.ContainsFunc(w.drains, func(d *drain) bool { return !d.cordoned() })
}

func (w *work) waitsFor(reason Reason) bool {
	return slices.ContainsFunc(w.out.Waits, func(wait Wait) bool { return wait.Reason == reason })
}

func (w *work) state(left int) (State, Reason) {
	if i := slices.IndexFunc(w.out.Waits, func(wait Wait) bool { return wait.Reason.Stalls() }); i >= 0 {
		return Stalled, w.out.Waits[i].Reason
	}
	switch {
	case w.held > 0 && w.holds[0].Reason != Paused:
		return Working, w.holds[0].Reason
	case w.onlyCordoned(left):
		return Working, Cordoned
	case len(w.drains) > 0 || w.Owner.Borrowed || w.detached() > 0:
		return Working, Draining
	case w.awaited != "" && w.awaited != Paused:
		return Working, w.awaited
	case left > 0 && w.unfinished():
		return Working, RollingOut
	case left > 0:
		return Working, Scaling
	case w.held > 0 || w.awaited == Paused:
		return Resting, Paused
	case w.answersFor() && w.tally.Updated < w.tally.Replicas:
		return Done, Partitioned
	default:
		return Done, Completed
	}
}
