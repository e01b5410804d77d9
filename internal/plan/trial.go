package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"
)

// Trial is what is remembered of the spec's revision until every replica runs it. Its verdict belongs to that revision alone.
type Trial struct {
	Revision string `json:"revision"`
	// Began tells one attempt from the next.
	Began time.Time `json:"began"`
	// Passed counts the steps that are over. Full says that a person has waived the others, and the analysis.
	Passed int  `json:"passed,omitempty"`
	Full   bool `json:"full,omitempty"`
	// Reached is when the step first had its replicas. Approved says that its analysis has passed, and Unjudged is since when that has no verdict.
	Reached  time.Time `json:"reached,omitzero"`
	Approved bool      `json:"approved,omitempty"`
	Unjudged time.Time `json:"unjudged,omitzero"`
	// Opened lists the stable ordinals that the steps have given to the revision.
	Opened []int `json:"opened,omitempty"`
	// Inherited counts the places that a Deployment had moved by itself when the trial began.
	Inherited int `json:"inherited,omitempty"`
	// Counts gathers those of Canary, for a rollback.
	Counts map[string]int `json:"counts,omitempty"`
	// Shared says that old and new replicas are down together, and Recovered is when that last ended.
	Shared    bool      `json:"shared,omitempty"`
	Recovered time.Time `json:"recovered,omitzero"`
	Failure   Failure   `json:"failure,omitzero"`
}

// Failure is why a revision has failed. It is zero while it has not.
type Failure struct {
	Reason  Reason `json:"reason"`
	Message string `json:"message"`
}

// HasStepsLeft reports whether a trial, which may be nil, has yet to pass one of the steps.
func (t *Trial) HasStepsLeft(steps []CanaryStep) bool {
	return t != nil && !t.Full && t.Passed < len(steps)
}

func (t *Trial) failed() bool { return t != nil && t.Failure.Reason != "" }

// Aim sets the revision to work towards: the spec's, or the current one once that has failed and may be rolled back.
// An adapter calls it before it reads any replica. stored reports whether replicas can be made from a revision.
func (s *Snapshot) Aim(revision string, stored func(string) bool) {
	m, c := &s.Memory, &s.Canary
	c.Revision, s.Update = revision, revision
	if c.Rollback = c.Rollback && m.Current != "" && stored(m.Current); c.Rollback && m.Trial.failed() && m.Trial.Revision == revision {
		s.Update = m.Current
	}
}

// RollsBack reports whether Aim has turned away from the spec's revision.
func (s *Snapshot) RollsBack() bool { return s.Canary.Revision != "" && s.Canary.Revision != s.Update }

// onTrial reports whether replicas are being given to a revision that can still fail.
func (l *layout) onTrial() bool {
	return l.memory.Trial != nil && !l.memory.Trial.failed() && !l.RollsBack()
}

// unproved reports whether a trial, which may be nil, keeps its revision from becoming the current one.
func (l *layout) unproved(t *Trial) bool {
	return t.failed() || t.HasStepsLeft(l.Canary.Steps)
}

// followTrial begins and ends the trial, obeys commands, and calls a failure.
func (l *layout) followTrial() {
	m, c := l.memory, &l.Canary
	commands, starting := l.takeCommands(), m.Starting
	if m.Starting = (Progress{}); c.Revision == "" || c.Revision == m.Current || !l.Rollout.Steer {
		m.Trial = nil
		return
	}
	if m.Trial == nil || m.Trial.Revision != c.Revision {
		m.Trial, starting = l.newTrial(nil), Progress{}
	}
	for _, command := range commands {
		l.obey(command)
	}
	for role, count := range c.Counts {
		if _, known := m.Trial.Counts[role]; !known && !l.RollsBack() {
			m.Trial.Counts = with(m.Trial.Counts, role, count)
		}
	}
	if l.onTrial() && !c.Judges {
		m.Trial = nil // only an abort can fail it
	} else if l.onTrial() {
		if m.Trial.Failure = cmp.Or(l.failedAnalysis(), l.failedReplicas(starting)); m.Trial.failed() {
			l.noteFailure(m.Trial.Failure)
		}
	}
}

func (l *layout) newTrial(counts map[string]int) *Trial {
	return &Trial{Revision: l.Canary.Revision, Began: l.now, Inherited: l.movedByOwner(), Counts: counts}
}

// takeCommands returns the new commands for the spec's revision. Each counts once, since a revision that is tried again has its old name.
func (l *layout) takeCommands() (fresh []Command) {
	l.memory.Obeyed = nil
	for _, command := range l.Canary.Commands {
		if l.memory.Obeyed = append(l.memory.Obeyed, command.ID); !slices.Contains(l.Memory.Obeyed, command.ID) && command.Revision == l.Canary.Revision {
			fresh = append(fresh, command)
		}
	}
	slices.SortStableFunc(fresh, func(a, b Command) int { return cmp.Compare(a.Verb, b.Verb) })
	return fresh
}

func (l *layout) obey(c Command) {
	switch t := l.memory.Trial; {
	case t.failed() && c.Verb == Retry:
		l.memory.Trial = l.newTrial(t.Counts)
	case t.failed(), c.Verb == Retry:
		return
	case c.Verb == Abort:
		t.Failure = Failure{Aborted, "it was aborted"}
	case c.Verb == Promote:
		t.Full = t.Full || c.Full
		t.pass(min(cmp.Or(c.Step, t.Passed+1), len(l.Canary.Steps)))
	}
	l.noteCommand(c)
}

// pass ends the steps up to a number.
func (t *Trial) pass(step int) {
	if step > t.Passed {
		t.Passed, t.Reached, t.Approved, t.Unjudged = step, time.Time{}, false, time.Time{}
	}
}

// verdict tells of a revision that has failed.
func (l *layout) verdict() Wait {
	t, next := l.memory.Trial, "edit the template, or retry it"
	if !l.Canary.Rollback {
		return Wait{Reason: RevisionFailed, Message: fmt.Sprintf("revision %s gets no more replicas, because %s; %s", t.Revision, t.Failure.Message, next)}
	}
	return Wait{Reason: RolledBack, Message: fmt.Sprintf("revision %s is rolled back to %s, because %s; %s", t.Revision, l.memory.Current, t.Failure.Message, next)}
}

// holdsOfTrial are the holds that a trial puts on its own revision.
func (l *layout) holdsOfTrial() []hold {
	switch {
	case l.memory.Trial == nil || l.RollsBack():
		return nil
	case l.memory.Trial.failed():
		return []hold{{Wait: l.verdict()}}
	case l.sharedFailure != nil:
		return []hold{{Wait: *l.sharedFailure}}
	default:
		return l.holdsOfTraffic()
	}
}

// Standing is what status says of a trial.
type Standing struct {
	// Step counts from 1, and Holding says that it has its replicas.
	Step, Replicas int
	Holding        bool
	HoldsUntil     time.Time
	Findings       []Finding
	Failure        Failure
}

// explainTrial tells of the trial's holds also where they keep no replica, as when a step has all of its own.
func (w *work) explainTrial() {
	t := w.memory.Trial
	if t == nil {
		return
	}
	w.out.Standing = &Standing{Step: t.Passed + 1, Replicas: w.stage.replicas, Holding: !t.Reached.IsZero(), HoldsUntil: w.stage.holdsUntil, Failure: t.Failure}
	if t.Full {
		w.out.Standing.Step = len(w.Canary.Steps) + 1
	}
	var told *Wait
	switch {
	case t.failed():
		told = new(w.verdict())
	case w.RollsBack():
		w.awaited = RollingOut // it has just been retried
	case w.sharedFailure != nil:
		told = w.sharedFailure
	case len(w.holds) > 0 && w.stepping() && w.budget.Wanted > 0:
		told = &w.holds[0].Wait
	}
	if w.onTrial() {
		w.out.Standing.Findings = w.reading().Findings
	}
	if told != nil && !w.waitsFor(told.Reason) {
		w.await(*told)
	}
}

// await adds a wait that is all the work that may be left.
func (l *layout) await(w Wait) {
	l.wait(w)
	l.awaited = cmp.Or(l.awaited, w.Reason)
}

func (t *Trial) clone() *Trial {
	if t == nil {
		return nil
	}
	copied := *t
	copied.Opened, copied.Counts = slices.Clone(t.Opened), maps.Clone(t.Counts)
	return &copied
}
