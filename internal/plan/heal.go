package plan

import (
	"fmt"
	"maps"
	"slices"
	"time"
)

const (
	maxRestartDelay = 5 * time.Minute
	// restartMemory is how long restarts count as repeated.
	restartMemory = 10 * time.Minute
)

// leftToParent reports whether a failure is the parent's to mend. Healing it here would hide it.
func (p *planner) leftToParent() bool {
	if !p.Restart.ByParent || p.Memory.Size != p.budget.Wanted {
		p.memory.Whole = false
	}
	if !p.memory.Whole {
		return false
	}
	sound := p.countIf(func(m *member) bool { return m.home && m.live && !m.Failed })
	if sound >= p.budget.Wanted {
		return false
	}
	p.wait(Wait{Reason: GroupRestart, Message: fmt.Sprintf("%d of %d replicas have failed, so the group restarts", p.budget.Wanted-sound, p.budget.Wanted)})
	return true
}

// heal removes failed replicas so that they return whole. They are unavailable already, so this costs no budget.
func (p *planner) heal() {
	failing := map[string]bool{}
	repeated := false
	if p.memory.Restarts > 0 && !p.now.Before(p.memory.LastRestart.Add(restartMemory)) &&
		slices.ContainsFunc(p.marked, func(m *member) bool { return m.Failed }) {
		p.memory.Restarts = 0
	}
	for _, m := range p.marked {
		if !p.failed(m) || !m.live || m.fate != stays || !p.creates() {
			continue
		}
		failing[m.ID] = true
		if due := p.restartDue(m); !p.reached(due) {
			p.wait(Wait{Replica: m.Name, Reason: RestartPending, Message: fmt.Sprintf("%s has failed and restarts at %s, after %d recent restarts",
				m.Name, due.Format(time.RFC3339), p.memory.Restarts)})
			continue
		}
		p.remove(m)
		repeated = repeated || !m.cleared && p.now.Sub(m.Created) < restartMemory
	}
	if repeated {
		p.memory.Restarts, p.memory.LastRestart = p.memory.Restarts+1, p.now
	}
	maps.DeleteFunc(p.memory.Failing, func(id string, _ time.Time) bool { return !failing[id] })
}

// restartDue doubles the least life of a failed replica with each recent restart: 0s, 2s, 4s and on to 5m.
// A replica that has run for longer is never held back by the failures of others.
func (p *planner) restartDue(m *member) time.Time {
	if m.cleared {
		return p.now
	}
	due := p.now
	if p.memory.Restarts > 0 {
		due = m.Created.Add(min(time.Second<<min(p.memory.Restarts, 10), maxRestartDelay))
	}
	if p.Restart.GracePeriod == 0 || m.Finished {
		return due
	}
	if p.memory.Failing == nil {
		p.memory.Failing = map[string]time.Time{}
	}
	if p.memory.Failing[m.ID].IsZero() {
		p.memory.Failing[m.ID] = p.now
	}
	return later(due, p.memory.Failing[m.ID].Add(p.Restart.GracePeriod))
}

// complete adds missing parts to replicas that stay. They are in the footprint already.
func (p *planner) complete() {
	for _, m := range p.marked {
		if m.Incomplete && m.live && !p.failed(m) && !m.taken && m.fate != surplus {
			p.step(Complete, m)
		}
	}
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
