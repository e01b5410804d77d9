package sim

import (
	"slices"
	"time"

	"changeover.dev/changeover/internal/plan"
)

// exactWork is how many replicas the planner is shown before the middle of a rollout is extrapolated.
// 2,000 replicas that go one at a time would take 8,000 plans over all of them.
const exactWork = 200_000

// pace measures a rollout by its waves: the moments at which updated replicas turn Ready.
type pace struct {
	waves   []wave
	skipped time.Duration
}

type wave struct {
	at   time.Time
	done int
}

// extrapolate updates all but the last waves' replicas at a stroke, and adds the time that they would have taken.
func (p *preview) extrapolate() {
	w := p.top
	done := w.count(func(r *replica) bool { return r.up() && r.Revision == w.spec.Update })
	if n := len(p.waves); n > 0 && done <= p.waves[n-1].done {
		return
	}
	p.waves = append(p.waves, wave{w.now, done})
	if p.work < exactWork || len(p.waves) < 5 || p.Extrapolated > 0 {
		return
	}
	// The first entry is the start, and the first wave may have had nothing to wait for.
	first, last := p.waves[2], p.waves[len(p.waves)-1]
	size := max(last.done-p.waves[len(p.waves)-2].done, p.Budget.Slots())
	waiting := w.untouched()
	p.Extrapolated = max(0, len(waiting)/size-2) * size
	for _, r := range waiting[:p.Extrapolated] {
		w.jump(r)
	}
	p.skipped = time.Duration(float64(last.at.Sub(first.at)) * float64(p.Extrapolated) / float64(last.done-first.done))
	w.touch()
	w.react()
}

// untouched returns the outdated replicas that merely wait for their turn, the next one first.
func (w *workload) untouched() []*replica {
	busy := map[int]bool{}
	for _, ordinal := range w.status.memory.Kept {
		busy[ordinal] = true
	}
	for _, stop := range w.status.memory.Stops {
		busy[stop.Ordinal] = true
	}
	var waiting []*replica
	for _, r := range slices.Backward(w.replicas) {
		if r.Revision != w.spec.Update && r.up() && r != w.leader && !busy[r.Ordinal] && !r.Grant.Held &&
			(r.parts == nil || r.Grant.Wanted) {
			waiting = append(waiting, r)
		}
	}
	return waiting
}

// jump puts a replica on the wanted revision without an update.
func (w *workload) jump(r *replica) {
	if w.spec.Control == plan.Detaching {
		w.replicaSet(r.Revision).size--
		w.replicaSet(w.spec.Update).size++
	}
	r.Revision = w.spec.Update
	for _, part := range r.parts {
		// Until it has the grant, a PodSet keeps all its replicas; its partition covers the first of them.
		kept := &part.status.memory.Kept
		*kept = (*kept)[:min(len(*kept), part.status.budget.Partition)]
		for _, member := range part.untouched() {
			part.jump(member)
		}
		part.touch()
	}
}
