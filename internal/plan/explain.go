package plan

import (
	"fmt"
	"time"
)

// describe says what keeps a replica from being available.
func (p *planner) describe(m *member) string {
	switch {
	case !m.live:
		return "is terminating"
	case m.Failed:
		return "has failed"
	case m.cleared:
		return "is cleared for eviction"
	case m.InPlace.Phase != NotInPlace:
		return "is being updated in place"
	case m.taken:
		return "is being replaced"
	case m.Gated:
		return "waits for room"
	case m.CrashLooping:
		return "is crash-looping"
	case m.Trouble != nil && m.Trouble.Reason == Unschedulable:
		return "cannot be scheduled"
	case m.Growing:
		return "is starting more replicas"
	case m.NeverReady:
		return "is starting"
	case !m.Ready:
		return "is not ready"
	case m.stop != nil:
		return "is in its hooks"
	case m.Grant.Held || m.wasAvailable:
		return "is being updated"
	default:
		return "is available at " + AvailableAt(m.Since, p.Rollout.MinReady).UTC().Format(time.RFC3339)
	}
}

// culprit names the replica most worth a look, as the end of a message.
func (p *planner) culprit() string {
	if p.verdicts.culprit != nil {
		return *p.verdicts.culprit
	}
	var worst *member
	others := -1
	for _, m := range p.members {
		if !m.available {
			if others++; worst == nil || severity(m) > severity(worst) {
				worst = m
			}
		}
	}
	text := ""
	if worst != nil {
		text = fmt.Sprintf("; %s %s", worst.Name, p.describe(worst))
	}
	if others > 0 {
		text += fmt.Sprintf(", and %d more are unavailable", others)
	}
	p.verdicts.culprit = &text
	return text
}

func severity(m *member) int {
	switch {
	case !m.live || m.taken:
		return 0
	case m.Trouble != nil || m.Failed || m.CrashLooping:
		return 3
	case !m.Ready:
		return 2
	default:
		return 1
	}
}

// explainReplicas adds one wait for each kind of replica that is neither available nor gone.
func (p *planner) explainReplicas() {
	var reasons []Reason
	first, counts := map[Reason]*member{}, map[Reason]int{}
	for _, m := range p.members {
		if m.available {
			continue
		}
		if reason := p.lagging(m); reason != "" {
			if counts[reason]++; counts[reason] == 1 {
				reasons, first[reason] = append(reasons, reason), m
			}
		}
	}
	for _, reason := range reasons {
		m := first[reason]
		w := Wait{Replica: m.Name, Reason: reason, Message: m.Name + " " + p.describe(m)}
		if m.live && m.Trouble != nil {
			w.Message, w.Skip = m.Trouble.Message, m.Trouble.Skip
		}
		if counts[reason] > 1 {
			w.Message += fmt.Sprintf(" (and %d more)", counts[reason]-1)
		}
		if !m.live || m.Trouble == nil {
			w.Message += fmt.Sprintf("; %d of %d available", p.out.Tally.Available, p.budget.Wanted)
		}
		p.wait(w)
	}
}

func (p *planner) lagging(m *member) Reason {
	switch {
	case !m.live && (m.holds || p.Stable && m.home || m.stop != nil):
		return Terminating
	case !m.live:
		return ""
	case m.Trouble != nil:
		return m.Trouble.Reason
	case m.Grant.Held:
		return UpdatingRoles
	case m.wasAvailable || m.taken || m.Failed && p.creates() || m.Gated || m.drain != nil && m.cleared:
		return ""
	case m.InPlace.Phase != NotInPlace:
		return UpdatingInPlace
	case !m.Ready:
		return Starting
	case m.cleared:
		return EvictionPending
	case m.stop == nil:
		return MinReady
	default:
		return ""
	}
}
