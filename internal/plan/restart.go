package plan

import (
	"maps"
	"slices"
	"time"
)

const (
	maxRestartDelay = 5 * time.Minute
	// restartMemory is how long restarts count as repeated.
	restartMemory = 10 * time.Minute
)

// admitRestarts proposes to stop failed replicas, so that they return whole.
func (a *admission) admitRestarts() {
	m := a.memory
	if m.Restarts > 0 && !a.now.Before(m.LastRestart.Add(restartMemory)) && slices.ContainsFunc(a.marked, func(r *replica) bool { return r.Failed }) {
		m.Restarts = 0
	}
	var failing map[string]bool
	repeated := false
	for _, r := range a.marked {
		if r.health != failed || r.cause != noCause && !r.cleared || !a.creates() {
			continue
		}
		failing = with(failing, r.ID, true)
		if refusal := a.propose(change{replica: r, cause: forRestart, moment: mend}); refusal != nil {
			a.waitFor(r, refusal)
		} else {
			repeated = repeated || !r.cleared && a.now.Sub(r.Created) < restartMemory
		}
	}
	if repeated {
		m.Restarts, m.LastRestart = m.Restarts+1, a.now
	}
	maps.DeleteFunc(m.Failing, func(id string, _ time.Time) bool { return !failing[id] })
}

// restartGuard doubles the least life of a failed replica with each recent restart: 0s, 2s, 4s and on to 5m.
// A replica that has run for longer is never held back by the failures of others.
func restartGuard(a *admission, c change) *Wait {
	if c.cause != forRestart || c.health != failed || c.cleared {
		return nil
	}
	m, due := a.memory, a.now
	if m.Restarts > 0 {
		due = c.Created.Add(min(time.Second<<min(m.Restarts, 10), maxRestartDelay))
	}
	if grace := a.Restart.GracePeriod; grace > 0 && !c.Finished {
		since, known := m.Failing[c.ID]
		if !known {
			if since = a.now; len(m.Failing) < maxFailing {
				m.Failing = with(m.Failing, c.ID, since)
			}
		}
		due = later(due, since.Add(grace))
	}
	if a.reached(due) {
		return nil
	}
	return a.refuse(c, RestartPending, "%s has failed and restarts at %s, after %d recent restarts", c.Name, due.Format(time.RFC3339), m.Restarts)
}
