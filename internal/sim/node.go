package sim

import (
	"slices"
	"strconv"
	"time"

	"changeover.dev/changeover/internal/plan"
)

// create adds a replica, which starts unless it is gated.
func (w *workload) create(r plan.Replica) {
	w.serial++
	r.ID, r.Created, r.Since, r.NeverReady = "#"+strconv.Itoa(w.serial), w.stamp(), w.stamp(), true
	created := &replica{Replica: r}
	w.insert(created)
	w.touch()
	if w.roles != nil {
		w.addParts(created)
	} else if !r.Gated {
		w.start(created, w.timing.Start)
	}
}

// later schedules the node's next move on a replica, in place of any earlier one.
func (w *workload) later(r *replica, delay time.Duration, move func()) {
	r.turn++
	turn := r.turn
	w.after(delay, func() {
		if r.turn == turn {
			move()
			w.touch()
		}
	})
}

func (w *workload) start(r *replica, delay time.Duration) {
	if w.around.starts(w, r) {
		w.later(r, delay, func() { w.setRunning(r, true) })
	}
}

// restart has the node apply an in-place update.
func (w *workload) restart(r *replica) {
	r.InPlace.Phase = plan.Applying
	r.turn++
	w.setRunning(r, false)
	if w.around.starts(w, r) {
		w.later(r, w.timing.InPlace, func() {
			r.InPlace.Phase = plan.Applied
			w.setRunning(r, true)
		})
	}
}

func (w *workload) setRunning(r *replica, running bool) {
	r.running, r.CrashLooping = running, r.CrashLooping && !running
	w.setReady(r, running && r.InPlace.Phase == plan.NotInPlace && !r.Incomplete && !r.Failed)
}

func (w *workload) setReady(r *replica, ready bool) {
	if r.Ready != ready {
		r.Ready, r.Since, r.readySince = ready, w.stamp(), w.now
		r.NeverReady = r.NeverReady && !ready
		if ready && w.spec.Rollout.MinReady > 0 && w.spec.Control != plan.Own {
			w.after(w.spec.Rollout.MinReady, func() { w.unattended = true })
		}
	}
}

// terminate deletes a replica. It stays Ready while it stops, as a pod may.
func (w *workload) terminate(r *replica) {
	if !r.Terminating {
		r.Terminating = true
		w.touch()
		w.stop(r)
	}
}

func (w *workload) stop(r *replica) {
	delay := w.timing.Stop
	if r.Gated || r.Finished || r.Trouble != nil && r.Trouble.Reason == plan.Unschedulable {
		delay = 0
	}
	for _, part := range r.parts {
		delay = max(delay, part.timing.Stop)
		w.workloads = slices.DeleteFunc(w.workloads, func(other *workload) bool { return other == part })
	}
	w.later(r, delay, func() {
		w.replicas = slices.DeleteFunc(w.replicas, func(other *replica) bool { return other == r })
		if r.Renewal != "" {
			w.create(plan.Replica{Name: r.Name, Ordinal: r.Ordinal, Revision: r.Renewal})
		}
	})
}

func (r *replica) holdsCapacity() bool { return !r.Finished && !r.Gated }

func (r *replica) up() bool { return r.Ready && !r.Terminating }

// proven reports whether the replica has been Ready for long enough, as a stock controller would see it.
func (w *workload) proven(r *replica) bool {
	return r.up() && (w.spec.Rollout.MinReady == 0 || !w.now.Before(r.readySince.Add(w.spec.Rollout.MinReady)))
}
