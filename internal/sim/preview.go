package sim

import (
	"time"

	"changeover.dev/changeover/internal/plan"
)

// Input is a live workload whose snapshot already holds the settings and the revision to try.
type Input struct {
	Snapshot plan.Snapshot
	Now      time.Time
	Timing   Timing
	// Leader names the replica that leads. Left empty, the highest ordinal does.
	Leader string
	// OnDelete says that a StatefulSet's controller updates no pod by itself.
	OnDelete bool
	// Parts are the PodSets of a GroupSet with unit Role. A new group gets the roles of the first one.
	Parts []Part
}

// Forecast is what will happen if replicas take the stated times, and every check and hook passes at once.
// Counts are of the snapshot's replicas, so of groups for a GroupSet.
type Forecast struct {
	Events []Event
	// Extrapolated counts the updates that Events leaves out. The middle of a long rollout repeats itself,
	// so it is added to the times and not simulated.
	Extrapolated int
	// Duration runs until the last replica changes.
	Duration time.Duration

	// LargestFootprint counts terminating replicas whatever the settings say, since they hold their resources.
	FewestAvailable, LargestFootprint int

	// Budget is the one at the start; the rest is how the workload ends.
	Budget plan.Budget
	Reason plan.Reason
	Waits  []plan.Wait
	Tally  plan.Tally
}

// Event is one step, be it the operator's or that of the workload's own controller.
type Event struct {
	At                time.Duration
	Action            plan.Action
	Replica, Revision string
	// Role is empty outside Parts.
	Role string
}

// HandOff is the action of an event that moves leadership off a replica.
const HandOff plan.Action = "hand-off"

const (
	horizon = 365 * 24 * time.Hour
	// maxWork ends a forecast that cannot be extrapolated, in replicas shown to the planner.
	maxWork = 20_000_000
	// planCost is the work of a plan over no replicas.
	planCost = 20
)

// Preview runs the planner on a copy of the workload until nothing more happens.
func Preview(in Input) Forecast {
	p := &preview{began: in.Now.Round(0).UTC(), footprints: map[*workload]int{}, known: map[*replica]bool{}}
	d := &world{around: p, now: p.began}
	p.top = d.addWorkload(in.Snapshot, in.Timing)
	p.top.leader, p.top.onDelete = p.top.named(in.Leader), in.OnDelete
	for _, part := range in.Parts {
		if group := p.top.named(part.Group); group != nil && !group.Terminating {
			p.top.addPart(group, part)
		}
		if part.Group == in.Parts[0].Group {
			p.top.roles = append(p.top.roles, part)
		}
	}
	for _, w := range d.workloads {
		p.resume(w)
	}
	for d.react(); d.advance(p.began.Add(horizon)); d.react() {
		p.extrapolate()
	}
	return p.Forecast
}

// preview takes the notes that make a Forecast.
type preview struct {
	Forecast
	pace
	top   *workload
	began time.Time
	// work counts the replicas that the planner has been shown.
	work       int
	buffer     []plan.Replica
	footprints map[*workload]int
	// known says of each replica under another controller whether it was last seen terminating.
	known map[*replica]bool
}

// resume has the nodes finish what they were doing when the snapshot was taken.
func (p *preview) resume(w *workload) {
	for _, r := range w.replicas {
		p.known[r] = r.Terminating
		r.Renewable, r.Renewal = false, "" // a forecast shows a renewal as the removal and the create that it stands for
		switch {
		case r.Terminating:
			w.stop(r)
		case r.InPlace.Phase == plan.Applying:
			w.restart(r)
		case r.NeverReady && !r.Gated && !r.CrashLooping && r.Trouble == nil && r.parts == nil:
			w.start(r, r.Created.Add(w.timing.Start).Sub(w.now))
		}
	}
	p.weigh(w)
}

func (p *preview) elapsed() time.Duration { return p.top.now.Sub(p.began) + p.skipped }

func (p *preview) note(w *workload, action plan.Action, replica, revision string) {
	p.Events = append(p.Events, Event{At: p.elapsed(), Action: action, Replica: replica, Revision: revision, Role: w.role})
	p.Duration = p.elapsed()
}

func (p *preview) view(w *workload) ([]plan.Replica, bool) {
	p.buffer = w.observe(p.buffer[:0])
	p.work += len(p.buffer)*(1+len(w.roles)) + planCost
	w.halted = p.work > maxWork
	return p.buffer, true
}

func (p *preview) planned(w *workload, next *plan.Plan) {
	p.weigh(w)
	if w != p.top {
		return
	}
	if w.spec.Control == plan.Detaching || w.spec.Control == plan.Borrowing {
		p.noteOwner(w)
	}
	if p.Reason == "" {
		p.Budget, p.FewestAvailable = next.Budget, next.Tally.Available
	}
	if next.Tally != p.Tally {
		p.Duration = p.elapsed()
	}
	p.FewestAvailable = min(p.FewestAvailable, next.Tally.Available)
	p.Reason, p.Waits, p.Tally = next.Reason, next.Waits, next.Tally
}

// noteOwner records what the workload's own controller has done since the last plan.
func (p *preview) noteOwner(w *workload) {
	for _, r := range w.replicas {
		terminating, known := p.known[r]
		switch {
		case !known:
			p.note(w, plan.Create, r.Name, r.Revision)
		case terminating != r.Terminating:
			p.note(w, plan.Remove, r.Name, r.Revision)
		default:
			continue
		}
		p.known[r] = r.Terminating
	}
}

// weigh follows the footprint.
func (p *preview) weigh(w *workload) {
	footprint := w.count((*replica).holdsCapacity)
	if w == p.top {
		p.LargestFootprint = max(p.LargestFootprint, footprint)
	}
	if w.roles != nil {
		return
	}
	if footprint != p.footprints[w] {
		p.Duration = p.elapsed()
	}
	p.footprints[w] = footprint
}

func (p *preview) store(w *workload, s status) bool {
	w.status = s
	return true
}

func (p *preview) write(w *workload, step plan.Step) bool {
	done := w.apply(step)
	if step.Action == plan.Patch {
		step.Revision = w.spec.Update
	}
	p.note(w, step.Action, step.Name, step.Revision)
	if r := w.target(step); r != nil && r.Terminating {
		p.known[r] = true
	} else if r != nil && step.Action == plan.Clear && w.spec.Stable {
		w.terminate(r) // the drainer's next try
	}
	return done
}

func (p *preview) ask(w *workload, q plan.Question) (plan.Answer, time.Duration) {
	if q.Kind == plan.HandOff {
		p.note(w, HandOff, q.Replica, "")
	}
	return w.answer(q), time.Microsecond
}

func (p *preview) starts(*workload, *replica) bool { return true }
