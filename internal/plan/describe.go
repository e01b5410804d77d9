package plan

import (
	"cmp"
	"fmt"
	"time"
)

// describe says what keeps a replica from being available.
func (a *admission) describe(r *replica) string {
	switch {
	case !r.live():
		return "is terminating"
	case r.Failed:
		return "has failed"
	case r.cleared:
		return "is cleared for eviction"
	case r.health == updating:
		return "is being updated in place"
	case r.taken:
		return "is being replaced"
	case r.Gated:
		return "waits for room"
	case r.CrashLooping:
		return "is crash-looping"
	case r.Trouble != nil && r.Trouble.Reason == Unschedulable:
		return "cannot be scheduled"
	case a.hasTurn(r.Ordinal) || r.available():
		return "is being updated"
	case r.health == degraded && (!r.NeverReady || r.Starved):
		return "is short of replicas"
	case r.NeverReady:
		return "is starting"
	case !r.Ready:
		return "is not ready"
	case r.stop != nil:
		return "is in its hooks"
	default:
		return "is available at " + AvailableAt(r.Since, a.Rollout.MinReady).UTC().Format(time.RFC3339)
	}
}

func (a *admission) lags(r *replica) bool { return !r.staysAvailable() || a.hasTurn(r.Ordinal) }

// culprit names the replica most worth a look, as the end of a message.
func (a *admission) culprit() string {
	if a.worst != nil {
		return *a.worst
	}
	var worst *replica
	others, text := -1, ""
	for _, r := range a.replicas {
		if a.lags(r) {
			if others++; worst == nil || worse(r, worst) {
				worst = r
			}
		}
	}
	if worst != nil {
		text = fmt.Sprintf("; %s %s", worst.Name, a.describe(worst))
	}
	if others > 0 {
		text += fmt.Sprintf(" (and %d more unavailable)", others)
	}
	a.worst = &text
	return text
}

// worse reports whether a replica is more worth a look than another.
func worse(a, b *replica) bool {
	stays := func(r *replica) bool { return r.live() && !r.taken }
	fails := func(r *replica) bool { return stays(r) && (r.Trouble != nil || r.Failed || r.CrashLooping) }
	return cmp.Or(trueFirst(stays(a), stays(b)), trueFirst(fails(a), fails(b)), trueFirst(stays(a) && !a.Ready, stays(b) && !b.Ready)) < 0
}

// explainRole adds the waits that only a role can have.
func (w *work) explainRole() {
	switch {
	case w.role == nil:
	case w.failsGroup() > 0:
		w.wait(Wait{Reason: GroupRestart, Message: fmt.Sprintf("%d of %d replicas have failed, so the group restarts", w.failsGroup(), w.Wanted)})
	case w.role.Retired && w.budget.Wanted == 0:
		w.wait(Wait{Reason: Scaling, Message: "its role has left the spec, so its replicas are being removed"})
	case w.role.Retired && len(w.set.holds) > 0:
		w.wait(Wait{Reason: w.set.holds[0].Reason, Message: "its role has left the spec; its replicas stay until the rollout goes on"})
	case w.role.Retired:
		w.wait(Wait{Reason: Scaling, Message: "its role has left the spec; its replicas stay until its group has its turn and the other roles are updated and available; delete the PodSet if they need its room"})
	case w.group == nil && !w.set.opened[w.role.Group]:
		w.wait(Wait{Reason: Scaling, Message: fmt.Sprintf("its group has yet to start; %d of %d groups available", w.set.tally.Available, w.set.budget.Wanted)})
	}
}

// explainReplicas adds one wait for each kind of replica that is neither available nor gone.
func (w *work) explainReplicas() {
	var reasons []Reason
	first, counts := map[Reason]*replica{}, map[Reason]int{}
	for _, r := range w.replicas {
		if !w.lags(r) {
			continue
		}
		if reason := w.lagging(r); reason != "" {
			if counts[reason]++; counts[reason] == 1 {
				reasons, first[reason] = append(reasons, reason), r
			}
		}
	}
	if exist := len(w.replicas); !w.creates() && exist < w.budget.Wanted {
		w.wait(Wait{Reason: Starting, Message: fmt.Sprintf("%d of %d pods exist; the workload's own controller makes the rest, and its events say what keeps it", exist, w.budget.Wanted)})
	}
	for _, reason := range reasons {
		r := first[reason]
		wait, trouble := Wait{Replica: r.Name, Reason: reason, Message: r.Name + " " + w.describe(r)}, r.Trouble
		if trouble != nil {
			wait.Message, wait.Skip = trouble.Message, trouble.Skip
		}
		if counts[reason] > 1 {
			wait.Message += fmt.Sprintf(" (and %d more)", counts[reason]-1)
		}
		if trouble == nil {
			wait.Message += fmt.Sprintf("; %d of %d available", w.tally.Available, w.budget.Wanted)
		}
		w.wait(wait)
	}
}

func (w *work) lagging(r *replica) Reason {
	switch {
	case !r.live() && (r.holds || w.Stable && !r.temporary || r.stop != nil):
		return Terminating
	case !r.live():
		return ""
	case r.Trouble != nil:
		return r.Trouble.Reason
	case w.hasTurn(r.Ordinal):
		return UpdatingRoles
	case r.available() || r.taken || r.Failed && w.creates() || r.Gated || r.drain != nil && r.cleared:
		return ""
	case r.health == updating:
		return UpdatingInPlace
	case !r.Ready:
		return Starting
	case r.cleared:
		return EvictionPending
	case r.stop == nil:
		return MinReady
	default:
		return ""
	}
}
