package plan

import (
	"fmt"
	"slices"
	"strconv"
	"time"
)

// beginStop opens the record that keeps a replica unavailable until its hooks have run.
func (p *planner) beginStop(m *member) {
	if len(p.Application.BeforeStop)+len(p.Application.AfterReady) == 0 {
		return
	}
	if m.stop == nil {
		m.stop = &Stop{}
		p.memory.Stops = append(p.memory.Stops, m.stop)
	}
	*m.stop = Stop{Name: m.Name, ID: m.ID, Ordinal: m.Ordinal, Saved: m.stop.Saved}
	p.memory.LastStop = p.now
}

// abandon turns to the afterReady hooks, which undo what the beforeStop hooks did.
func abandon(stop *Stop) {
	if stop != nil {
		stop.After, stop.Done, stop.Since = true, nil, time.Time{}
	}
}

// followStops runs the afterReady hooks of replicas that are back, or that no longer have to go.
func (p *planner) followStops() {
	if len(p.memory.Stops) == 0 {
		return
	}
	short := p.Control == Own && !p.Stable && p.countIf(p.keeper) < p.budget.Wanted
	p.memory.Stops = slices.DeleteFunc(p.memory.Stops, func(stop *Stop) bool {
		m := p.find(stop.Name, stop.Ordinal)
		if m == nil || m.Finished && !p.creates() && !p.Stable {
			// The record of a replica that is gone is kept for the one that will take its place.
			return len(p.Application.AfterReady) == 0 || !short && !p.isHome(stop.Ordinal)
		}
		if !m.live {
			return false
		}
		if m.ID != stop.ID || !stop.After && !p.goes(m) {
			stop.ID = m.ID
			abandon(stop)
		}
		if !stop.After {
			return false
		}
		back := m.Ready && m.InPlace.Phase == NotInPlace && !m.cleared
		if len(p.Application.AfterReady) > 0 && (!back || !p.passHooks(m, p.Application.AfterReady)) {
			return false
		}
		m.stop, m.available = nil, p.serves(m)
		return true
	})
}

func (p *planner) goes(m *member) bool {
	return m.fate != stays || m.evicting() || m.cleared || m.InPlace.Phase != NotInPlace
}

// inheritStops gives new interchangeable replicas the afterReady hooks of those that have gone, with their saved values.
// A surge replica comes before any has gone, and starts with none.
func (p *planner) inheritStops(creations []Step) {
	if len(p.Application.AfterReady) == 0 || len(creations) == 0 {
		return
	}
	var orphans []*Stop
	recorded := map[int]bool{}
	for _, stop := range p.memory.Stops {
		recorded[stop.Ordinal] = true
		if m := p.find(stop.Name, stop.Ordinal); stop.ID != "" && (m == nil || !m.live) {
			orphans = append(orphans, stop)
		}
	}
	replaces := slices.ContainsFunc(p.members, func(m *member) bool { return m.fate == outdated || m.listed || m.drain != nil })
	for _, step := range creations {
		heir := Stop{Name: step.Name, Ordinal: step.Ordinal, After: true}
		switch {
		case recorded[step.Ordinal]:
		case len(orphans) > 0:
			heir.Saved = orphans[0].Saved
			*orphans[0], orphans = heir, orphans[1:]
		case replaces:
			p.memory.Stops = append(p.memory.Stops, &heir)
		}
	}
}

func (p *planner) hooksDone(m *member) bool {
	return m.stop == nil || !slices.ContainsFunc(p.Application.BeforeStop, func(h Hook) bool { return !slices.Contains(m.stop.Done, h.Name) })
}

// passHooks moves a replica through a list of hooks, and reports whether all have passed.
// The last beforeStop hook's pass is stored first, so that the last guards run between it and the stop.
func (p *planner) passHooks(m *member, hooks []Hook) bool {
	stop, passedNow := m.stop, false
	m.hook = nil
	for i, hook := range hooks {
		if slices.Contains(stop.Done, hook.Name) {
			continue
		}
		if stop.Since.IsZero() {
			stop.Since = p.now
		}
		if !p.passes(stop, hook) {
			m.hook = &hooks[i]
			return false
		}
		stop.Done, stop.Since, passedNow = append(stop.Done, hook.Name), time.Time{}, true
	}
	return stop.After || !passedNow
}

func (s *Stop) phase() string {
	if s.After {
		return "afterReady"
	}
	return "beforeStop"
}

// key files a hook's answer. It holds the time, so that no answer from an earlier stop counts.
func (s *Stop) key(hook string) string {
	return s.ID + "/" + s.phase() + "/" + hook + "/" + strconv.FormatInt(s.Since.UnixMilli(), 10)
}

func (p *planner) passes(stop *Stop, hook Hook) bool {
	// A stop that ended before a value was saved did nothing with that value that could need undoing.
	moot := stop.After && slices.ContainsFunc(hook.Needs, func(name string) bool { return stop.Saved[name] == "" })
	if moot || p.skipped(hook.Name) {
		return true
	}
	answer, answered := p.Answers[stop.key(hook.Name)]
	if !answered || answer.Failure != "" {
		return hook.Continue && p.reached(stop.Since.Add(hook.Timeout))
	}
	if answer.Saved != "" {
		if stop.Saved == nil {
			stop.Saved = map[string]string{}
		}
		stop.Saved[hook.Name] = answer.Saved
	}
	return true
}

// askHooks runs the hooks that replicas wait for. It comes last, so that no stop is undone in the plan that resumes it.
func (p *planner) askHooks() {
	if len(p.memory.Stops) == 0 {
		return
	}
	for _, m := range p.members {
		if m.hook != nil && !m.taken {
			p.askHook(m.stop, m.hook)
		}
	}
}

func (p *planner) askHook(stop *Stop, hook *Hook) {
	key := stop.key(hook.Name)
	answer, answered := p.Answers[key]
	if !answered || p.reached(answer.At.Add(retryInterval)) {
		p.out.Questions = append(p.out.Questions,
			Question{Kind: RunHook, Key: key, Name: hook.Name, Replica: stop.Name, AfterReady: stop.After, Saved: stop.Saved})
	}
	w := Wait{Replica: stop.Name, Reason: HookPending, Skip: hook.Name, Message: fmt.Sprintf("%s hook %s of %s has run since %s, of at most %s",
		stop.phase(), hook.Name, stop.Name, stop.Since.Format(time.RFC3339), hook.Timeout)}
	if p.reached(stop.Since.Add(hook.Timeout)) {
		w.Reason = HookTimedOut
	}
	if answer.Failure != "" {
		w.Message += ": " + answer.Failure
	}
	p.wait(w)
}
