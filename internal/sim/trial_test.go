package sim

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"changeover.dev/changeover/internal/plan"
)

// trial is one run of a script. It surrounds the operator with faults, and has each write witnessed.
type trial struct {
	*world
	top *workload
	scene
	ledgers map[*workload]*ledger

	// writes counts the operator's writes. It dies after number crashAt, and those of refused fail.
	writes, crashAt int
	downFor         time.Duration
	refused         struct{ from, to int }
	// replyLost lets refused writes go through all the same.
	replyLost bool
	// The cache shows what it held when it froze, until thaw.
	thaw time.Time
	// troubles holds when each failing check, hook or other part of the application recovers.
	troubles map[string]time.Time
	// resized lists the in-place updates that have had the second of their two patches.
	resized []string

	// quick skips the trip through JSON, which takes longer than a plan.
	quick   bool
	tracing bool
	output  []string
	// broken is the first promise that was broken.
	broken error
	record
}

func (t *trial) fail(format string, args ...any) {
	if t.broken == nil {
		t.broken = fmt.Errorf("at %s: %w", t.now.Sub(epoch), fmt.Errorf(format, args...))
	}
	t.halted = true
}

func (t *trial) print(format string, args ...any) {
	t.output = append(t.output, fmt.Sprintf(format, args...))
}

func (t *trial) trace(words ...string) {
	if t.tracing {
		t.print("%s %s", t.now.Sub(t.began).Round(100*time.Millisecond), strings.Join(strings.Fields(strings.Join(words, " ")), " "))
	}
}

func (t *trial) troubled(name string) bool { return t.now.Before(t.troubles[name]) }

func (t *trial) view(w *workload) ([]plan.Replica, bool) {
	t.schedule(w)
	l := t.ledger(w)
	l.view, l.unseen = w.observe(l.view[:0]), 0
	if l.frozen != nil {
		if l.ahead {
			return nil, false
		}
		l.unseen = differences(l.frozen, l.view)
		l.view = append(l.view[:0], l.frozen...)
	}
	for i := range l.view {
		r := &l.view[i]
		r.InPlace.Possible = t.inPlace && r.Revision != w.spec.Update && !r.Incomplete && !is(w.spec.Update, "env") && !is(r.Revision, "env")
		r.Renewable = w == t.top && t.kind == "Groups"
		if t.cannotSurge {
			r.Eviction.CannotSurge = "its volume fits one node"
		}
	}
	return l.view, true
}

// differences counts the replicas on which two views disagree.
func differences(a, b []plan.Replica) int {
	n := 0
	for _, r := range a {
		if !slices.Contains(b, r) {
			n++
		}
	}
	for _, r := range b {
		if !slices.ContainsFunc(a, func(other plan.Replica) bool { return other.ID == r.ID }) {
			n++
		}
	}
	return n
}

func (t *trial) planned(w *workload, next *plan.Plan) {
	if t.reversed {
		slices.Reverse(next.Steps)
	}
	t.witnessPlan(w, next)
}

// fortune counts a write, and says whether it is refused or the process's last.
func (t *trial) fortune() (refused, last bool) {
	t.writes++
	return t.refused.from < t.writes && t.writes <= t.refused.to, t.writes == t.crashAt
}

func (t *trial) store(w *workload, s status) bool {
	refused, last := t.fortune()
	if !refused || t.replyLost {
		if !t.quick {
			s.memory = t.throughJSON(s.memory)
		}
		t.witnessStore(w, s)
	}
	if t.ledger(w).refused = refused; last {
		t.crash()
	}
	return !refused
}

func (t *trial) throughJSON(m plan.Memory) (stored plan.Memory) {
	text, err := json.Marshal(m)
	if err == nil {
		err = json.Unmarshal(text, &stored)
	}
	if err != nil {
		t.fail("the memory does not survive JSON: %v", err)
	}
	return stored
}

func (t *trial) write(w *workload, step plan.Step) bool {
	refused, last := t.fortune()
	done := false
	if (!refused || t.replyLost) && !t.conflicts(w, step) {
		done = t.witnessStep(w, step, func() bool { return t.carryOut(w, step, refused || last) })
		t.ledger(w).ahead = t.ledger(w).ahead || done
	}
	if last {
		t.crash()
	}
	return done && !refused
}

// conflicts reports whether a clearance that the step takes back was used since the operator last saw it.
func (t *trial) conflicts(w *workload, step plan.Step) bool {
	r := w.target(step)
	return (step.Action == plan.Revoke || step.Action == plan.Release) && r != nil &&
		slices.ContainsFunc(t.ledger(w).view, func(seen plan.Replica) bool { return seen.ID == r.ID && seen.Eviction.Used != r.Eviction.Used })
}

// carryOut applies a step. One that is cut short reaches only some pods of a replica, or some PodSets of a group.
func (t *trial) carryOut(w *workload, step plan.Step, cutShort bool) bool {
	r, borrowed := w.target(step), w.spec.Owner.Borrowed
	switch {
	case step.Action == plan.Create && is(step.Revision, "rejected"):
		return false
	case step.Action == plan.Evict && r != nil && r.Ready && t.troubled("pdb"):
		w.admitEviction(r)
		return false
	case cutShort && step.Action == plan.Create && w.roles != nil:
		roles := w.roles
		defer func() { w.roles = roles }()
		w.roles = roles[:1]
	case cutShort && (step.Action == plan.Permit || step.Action == plan.Withdraw) && r != nil && len(r.parts) > 1:
		parts := r.parts
		defer func() { r.parts = parts }()
		r.parts = parts[:1]
	}
	if !w.apply(step) {
		return false
	}
	several := t.workers || w.roles != nil
	switch {
	case step.Action == plan.Create && cutShort && several:
		w.at(step.Ordinal).Incomplete = true
	case step.Action == plan.Clear && cutShort && several:
		r.Eviction.Partly = true
	case step.Action == plan.Return && borrowed && !w.spec.Stable:
		w.attend() // the ReplicaSet picks the pod, and the witness needs to know which
	}
	return true
}

func (t *trial) crash() {
	t.trace("crash")
	t.down = true
	for _, w := range t.workloads {
		w.operator = operator{}
	}
	t.after(t.downFor, func() {
		t.down = false
		t.unfreeze()
	})
}

func (t *trial) freeze(d time.Duration) {
	for _, w := range t.workloads {
		if l := t.ledger(w); l.frozen == nil {
			l.frozen, l.ahead = w.observe([]plan.Replica{}), false
		}
	}
	t.thaw = t.now.Add(d)
	t.after(d, func() {
		if !t.now.Before(t.thaw) {
			t.unfreeze()
		}
	})
}

func (t *trial) unfreeze() {
	for _, w := range t.workloads {
		t.ledger(w).frozen = nil
		w.touch()
	}
}

func (t *trial) ask(w *workload, q plan.Question) (plan.Answer, time.Duration) {
	var answer plan.Answer
	switch {
	case q.Kind == plan.TryTemplate && is(q.Name, "rejected"):
		answer.Failure = "the image is not allowed"
	case q.Kind == plan.FindLeader && t.troubled("no-leader"):
	case q.Kind == plan.FindLeader && t.troubled("two-leaders") && len(q.Targets) > 1:
		answer.Leaders = q.Targets[:2]
	case q.Kind == plan.HandOff && t.troubled("hand-off"), q.Name != "" && t.troubled(q.Name):
		answer.Failure = "status 503"
	default:
		answer = w.answer(q)
	}
	t.witnessQuestion(w, q, answer)
	return answer, t.latency
}

// is reports whether an image behaves in a way. Its name says how: crashing, rejected, huge, env, cpu or bulky.
func is(image, behaviour string) bool { return strings.HasPrefix(image, behaviour) }

func (t *trial) starts(w *workload, r *replica) bool {
	if r.InPlace.Phase == plan.NotInPlace && !t.place(w, r) {
		return false
	}
	switch {
	case is(r.Revision, "crashing"):
		w.later(r, w.timing.Start, func() {
			r.CrashLooping, r.Trouble = true, &plan.Wait{Reason: plan.ContainerFailed, Message: r.Name + " exits with code 1"}
		})
	case r.InPlace.Phase == plan.Applying && is(r.Revision, "bulky"):
		r.InPlace.Phase = plan.Refused
	case r.InPlace.Phase == plan.Applying && is(r.Revision, "cpu") && !slices.Contains(t.resized, r.ID+r.Revision):
		r.InPlace.Phase, t.resized = plan.Resizing, append(t.resized, r.ID+r.Revision)
	default:
		return true
	}
	return false
}

var noRoom = &plan.Wait{Reason: plan.Unschedulable, Message: "no node has room"}

// place is the scheduler.
func (t *trial) place(w *workload, r *replica) bool {
	placed := func(other *replica) bool { return other != r && other.holdsCapacity() && other.Trouble != noRoom }
	if is(r.Revision, "huge") || t.room > 0 && w.count(placed) >= t.room {
		r.Trouble = noRoom
		return false
	}
	r.Trouble = nil
	if r.Domain == "" && t.drift {
		r.Domain = t.zoneOf(t.serial)
	} else if r.Domain == "" {
		r.Domain = t.zoneOf(r.Ordinal)
	}
	return true
}

func (t *trial) schedule(w *workload) {
	for _, r := range w.replicas {
		if r.Trouble == noRoom && !r.Terminating {
			w.start(r, w.timing.Start)
		}
	}
}
