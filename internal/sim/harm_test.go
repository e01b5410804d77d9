package sim

import (
	"cmp"
	"slices"
	"time"

	"changeover.dev/changeover/internal/plan"
)

// harm obeys the commands that befall one replica.
func (t *trial) harm(c command) {
	workloads := t.workloads
	drains := c.verb == "evict" || c.verb == "drain" || c.verb == "cordon"
	if drains && t.kind == "Groups" {
		workloads = workloads[:1]
	}
	w, r := t.pick(c.subject(), workloads)
	if r == nil || r.Terminating || r.parts != nil && !drains {
		return
	}
	switch c.verb {
	case "delete":
		w.terminate(r)
	case "vanish":
		r.Terminating = true
		r.turn++
		w.replicas = slices.DeleteFunc(w.replicas, func(other *replica) bool { return other == r })
	case "exit":
		t.exit(w, r)
	case "unready":
		if r.Ready {
			w.setRunning(r, false)
			w.later(r, t.lasting(c), func() { w.setRunning(r, true) })
		}
	case "crash-loop":
		if r.Ready {
			r.CrashLooping = true
			w.setRunning(r, false)
			w.later(r, t.lasting(c), func() { w.setRunning(r, true) })
		}
	case "close":
		r.InPlace.Closed = true
		w.setReady(r, false)
	case "lose-node":
		w.setRunning(r, false)
		r.Terminating, r.Abandoned = true, t.now.Add(w.timing.Stop)
		w.later(r, t.lasting(c), func() { w.replicas = slices.DeleteFunc(w.replicas, func(other *replica) bool { return other == r }) })
	case "lose-pod":
		t.losePod(w, r)
	case "elect":
		if r.running {
			w.leader = r
		}
	case "evict":
		t.evict(w, r)
	case "cordon":
		t.cordon(w, r, t.lasting(c))
	case "drain":
		if c.option("cordon") != "false" {
			t.cordon(w, r, t.lasting(c))
		}
		t.keepEvicting(w, r, t.duration(cmp.Or(c.option("every"), "5s")), t.now.Add(t.lasting(c)))
	default:
		t.fail("%w: no command %q", errScript, c.verb)
	}
	w.touch()
}

// exit ends a pod for good. Nobody but the garbage collector deletes that of a ReplicaSet.
func (t *trial) exit(w *workload, r *replica) {
	if r.Gated {
		return
	}
	r.Failed, r.Finished = true, !t.workers
	r.turn++
	w.setRunning(r, false)
	if w.spec.Control != plan.Own && !w.spec.Stable {
		t.after(30*time.Second, func() { w.terminate(r) })
	}
}

// losePod takes one pod from a replica, which is all of it unless it has workers.
func (t *trial) losePod(w *workload, r *replica) {
	switch {
	case r.parts != nil:
		if part := r.parts[0]; len(part.replicas) > 0 {
			t.losePod(part, part.replicas[0])
		}
	case !t.workers:
		w.terminate(r)
	default:
		r.Incomplete, r.Failed = r.Incomplete || t.podScope, r.Failed || !t.podScope
		r.turn++
		w.setRunning(r, false)
		w.touch()
	}
}

func (t *trial) cordon(w *workload, r *replica, d time.Duration) {
	r.Eviction.NodeDraining = true
	t.after(d, func() {
		if r.Eviction.NodeDraining && !r.Terminating {
			r.Eviction.NodeDraining = false
			w.touch()
		}
	})
}

// evict asks once, and reports whether the pod is on its way. The webhook fails open.
func (t *trial) evict(w *workload, r *replica) bool {
	if r.Terminating {
		return true
	}
	if r.parts != nil {
		w.sumUp(r)
	}
	if r.Eviction.Requested.IsZero() || r.Eviction.Cleared {
		w.touch()
	}
	if !t.down && !w.admitEviction(r) || r.Ready && t.troubled("pdb") {
		return false
	}
	t.trace("evicted", r.Name)
	if t.losePod(w, r); !r.Terminating {
		// The marks of the request were on the pod that has gone.
		r.Eviction = plan.Eviction{Cleared: r.Eviction.Cleared, Partly: r.Eviction.Cleared}
	}
	w.touch()
	return true
}

func (t *trial) keepEvicting(w *workload, r *replica, every time.Duration, until time.Time) {
	if t.now.Before(until) && !t.evict(w, r) {
		t.after(every, func() { t.keepEvicting(w, r, every, until) })
	}
}
