package engine

import (
	"cmp"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"changeover.dev/changeover/internal/plan"
)

const (
	// A status that differs only in its numbers is written after statusSettle, twice in a row
	// and then once every statusInterval: a 20 s rollout of 35 pods writes it 9 times, not 140.
	statusSettle   = 300 * time.Millisecond
	statusInterval = 4 * time.Second
	// Where many objects roll at once, those whose work goes as it should share this many such writes a second, after a burst.
	// Otherwise each of 500 sets of 20 pods would take 4, from an API server that the pods keep busy already.
	routineRate  = 4
	routineBurst = 40
	// rolePatience lets a quick replacement of a group cost each of its PodSets one status.
	rolePatience = 10 * time.Second
)

// pacing spaces out an object's status writes and events.
type pacing struct {
	// dirty is since when the stored status has been behind, and slot is the earliest time for an ordinary write.
	dirty, slot time.Time
	// ration is shared by all objects of a kind, and turn is when it has room for this one.
	ration *rate.Limiter
	turn   time.Time
	// concluded is since when a role has been at rest or in trouble.
	concluded time.Time
	// waiting holds since when each reason has been waited for, and announced those that have had their event.
	waiting   map[plan.Reason]time.Time
	announced map[plan.Reason]bool
}

func (p *pacing) caughtUp() { p.dirty, p.concluded = time.Time{}, time.Time{} }

// due returns when a status that is behind is to be written. News is more than a change of numbers.
func (p *pacing) due(s summary, news bool, now time.Time) time.Time {
	if p.dirty = cmp.Or(p.dirty, now); news {
		return now
	}
	due := latest(p.dirty.Add(statusSettle), p.slot)
	if now.Before(due) {
		return due
	}
	if s.routine() {
		if p.turn.IsZero() {
			p.turn = now.Add(p.ration.ReserveN(now, 1).DelayFrom(now))
		}
		if now.Before(p.turn) {
			return p.turn
		}
	}
	p.slot, p.turn = latest(p.slot, now.Add(-statusInterval)).Add(statusInterval), time.Time{}
	return now
}

// routine reports whether work is under way and in no trouble.
func (s *summary) routine() bool {
	return s.state == plan.Working && !slices.ContainsFunc(s.waits, func(w plan.Wait) bool { return w.Reason.Troubles() })
}

// dueForRole waits until the work is done or in trouble, or has taken long. The GroupSet reports it meanwhile.
// Even the last status keeps out of the way of the writes that refill the slot.
func (p *pacing) dueForRole(s summary, now time.Time) time.Time {
	if p.dirty = cmp.Or(p.dirty, now); s.routine() {
		return p.dirty.Add(rolePatience)
	}
	p.concluded = cmp.Or(p.concluded, now)
	return p.concluded.Add(statusSettle)
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }
