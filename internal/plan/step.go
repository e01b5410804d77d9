package plan

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// stage is the step under way in whole replicas. After the last step, and where there is none, it is the whole rollout.
type stage struct {
	// number counts from 1.
	number int
	// replicas may run the wanted revision, and it is to get weight percent of the traffic.
	replicas, weight int
	// kept is how many must stay available on the current revision, for their share of the traffic or to be compared with.
	kept int
	// partitioned says that the written partition leaves fewer than its replicas.
	partitioned bool
	holdsUntil  time.Time
}

// stepping reports whether a step bounds the rollout.
func (l *layout) stepping() bool {
	return l.memory.Trial.HasStepsLeft(l.Canary.Steps) && !l.RollsBack()
}

// Reach is how many of size replicas a step asks for. No step takes back what was given before, as 2 and then 10% of 10 would.
func (s CanaryStep) Reach(before, size int) int {
	return min(max(before, s.Replicas.RoundedUp(size)), size)
}

// stageOf resolves the step for a count.
func (l *layout) stageOf(size int) (s stage) {
	if !l.stepping() || size == 0 {
		return stage{replicas: size, weight: 100}
	}
	t := l.memory.Trial
	if s.number = t.Passed + 1; l.compares() && (!t.Approved || l.comparesLater()) {
		s.kept = 1
	}
	for _, step := range l.Canary.Steps[:t.Passed+1] {
		s.replicas = step.Reach(max(s.replicas, t.Inherited), size)
		s.weight = *cmp.Or(step.Traffic, new(max(s.weight, percentOf(s.replicas, max(size, s.replicas+s.kept)))))
	}
	// With 25% of the replicas and 10% of the traffic, 90% of the old ones stay. Where the surge has no room for both, the step gets fewer.
	if ceiling := Resolve(l.Rollout, size, l.Stable).Ceiling(); l.splits(ceiling) {
		needed := min((&Amount{Value: 100 - s.weight, Percent: true}).RoundedUp(size), ceiling-1)
		s.kept, s.replicas = max(s.kept, needed), min(s.replicas, ceiling-needed)
	}
	// A partition that keeps the step from its replicas is to come to rest, with no surge left over.
	if written := l.writtenPartition(size); size-written < s.replicas {
		s.kept, s.partitioned = min(s.kept, written), true
	}
	return s
}

func (l *layout) compares() bool { return l.Canary.Analysis != nil && l.Canary.Analysis.Compares }

// comparesLater reports whether a later step's analysis needs an old replica, so that this step must leave one.
func (l *layout) comparesLater() bool {
	return l.compares() && l.memory.Trial.Passed+1 < len(l.Canary.Steps)
}

// percentOf rounds up.
func percentOf(part, whole int) int { return (100*part + whole - 1) / whole }

// openPlaces picks the stable ordinals that the step lets run the wanted revision. They are remembered, since the
// highest ordinals change with the count: a scale-out from 4 to 8 would otherwise add 7 to the canary on 3.
func (l *layout) openPlaces(ordinals []int, partition int) {
	t := l.memory.Trial
	if !l.stepping() {
		return
	}
	remembered := setOf(t.Opened)
	var ranks [6][]int
	for rank, ordinal := range slices.Backward(ordinals) {
		switch r := l.at(ordinal); {
		case r.live() && r.updated && (remembered[ordinal] || !l.onlyEmptied(ordinal)), !r.live() && !l.creates(), // a StatefulSet makes the next pod on its newest revision
			remembered[ordinal] && (!r.live() || r.paid() && l.creates() || r.health == updating || l.hasTurn(ordinal) || l.partlyUpdated(ordinal)):
			ranks[0] = append(ranks[0], ordinal)
		case rank < partition:
		case (l.abandoned(r) || r.live() && r.CrashLooping) && l.broken(r): // it may hold the budget that any other would need
			ranks[1] = append(ranks[1], ordinal)
		case l.abandoned(r) && remembered[ordinal]:
			ranks[2] = append(ranks[2], ordinal)
		case l.abandoned(r): // the one that was picked may be the last that the step must keep
			ranks[3] = append(ranks[3], ordinal)
		case remembered[ordinal]:
			ranks[4] = append(ranks[4], ordinal)
		default:
			ranks[5] = append(ranks[5], ordinal)
		}
	}
	t.Opened = slices.Concat(ranks[:]...)
	t.Opened = t.Opened[:min(len(t.Opened), max(len(ranks[0]), l.stage.replicas))]
	slices.Sort(t.Opened)
	l.open = with(setOf(t.Opened), unnamed, true)
}

// rolls is false of an added role, which starts in all groups at once.
func (r *Role) rolls() bool { return r.Changed && !r.Added }

// partlyUpdated reports whether a group has a replica that only the wanted revision makes.
func (l *layout) partlyUpdated(group int) bool {
	return slices.ContainsFunc(l.parts[group], func(role *situation) bool {
		return role.role.rolls() && role.has(func(r *replica) bool { return r.updated })
	})
}

// onlyEmptied reports whether a group passes for updated because a changed role has lost its old replicas, and has no new one.
func (l *layout) onlyEmptied(group int) bool {
	return !l.partlyUpdated(group) && slices.ContainsFunc(l.parts[group], func(role *situation) bool { return role.role.rolls() && role.Wanted > 0 })
}

// abandoned reports whether an outdated replica, which may be nil, is left over from an earlier trial.
func (l *layout) abandoned(r *replica) bool {
	return r.live() && (r.Strayed || r.side() != l.memory.Current)
}

// closed reports whether the step keeps a stable ordinal from the wanted revision.
func (l *layout) closed(ordinal int) bool { return l.open != nil && !l.open[ordinal] }

func (l *layout) stepName() string {
	return fmt.Sprintf("step %d of %d", l.stage.number, len(l.Canary.Steps))
}

// tried reports whether a replica serves wholly on the wanted revision.
func (l *layout) tried(r *replica) bool { return r.updated && r.available() && !l.hasTurn(r.Ordinal) }

// takeStep ends the step once it has its replicas and its traffic, its hold is over and its analysis has passed.
// The next plan goes on from there, so that no step is taken that has not been stored.
func (l *layout) takeStep() {
	t := l.memory.Trial
	if !l.stepping() {
		return
	}
	tried, enough := l.count(l.tried), l.stage.replicas
	// A protected replica may run the wanted revision all the same, as a StatefulSet's does once it has been lost.
	bounded := l.stage.partitioned && countOf(l.slots, func(s slot) bool { return s.protected }) > l.budget.Wanted-enough
	if len(l.holds) > 0 || l.budget.Wanted == 0 || bounded && tried < enough {
		t.Unjudged = time.Time{}
		return
	}
	if l.stage.kept > 0 {
		enough = max(1, min(enough, l.budget.Wanted-1)) // the last old replica waits for the analysis
	}
	if t.Reached.IsZero() && (tried < enough || !l.routed) {
		return
	}
	t.Reached = cmp.Or(t.Reached, l.now)
	complete := tried >= l.stage.replicas || l.comparesLater() && l.stage.replicas == l.budget.Wanted && tried >= enough
	if approved, held := l.approved(), l.holdsStep(tried); approved && !held && complete && l.routed {
		t.pass(t.Passed + 1)
		l.noteStep()
		l.awaited = RollingOut
	}
}

func (l *layout) holdsStep(tried int) bool {
	t := l.memory.Trial
	step, facts := l.Canary.Steps[t.Passed], fmt.Sprintf("%s has %d of %d on revision %s", l.stepName(), tried, l.budget.Wanted, l.Update)
	if step.Manual {
		l.await(Wait{Reason: PromotionPending, Message: "waiting to be promoted or aborted; " + facts})
		return true
	}
	if end := t.Reached.Add(step.Hold); !l.reached(end) {
		l.stage.holdsUntil = end
		l.await(Wait{Reason: StepHeld, Message: "holding until " + end.Format(time.RFC3339) + "; " + facts})
		return true
	}
	return false
}

// stepGuard keeps the old replicas that the step needs beside its own.
func stepGuard(a *admission, c change) *Wait {
	if c.cause != forUpdate || a.stage.kept == 0 || !c.staysAvailable() || c.side() != a.memory.Current || a.bySide[c.side()] > a.stage.kept {
		return nil
	}
	if a.budget.Ceiling() == 1 {
		return a.refuse(c, AnalysisNoData, "%s is the only replica, and analysis compares new ones with old ones; allow a surge of 1, or promote the revision", c.Name)
	}
	return a.refuse(c, StepHeld, "%s keeps %d on revision %s, to carry their traffic or to be compared with", a.stepName(), a.stage.kept, a.memory.Current)
}
