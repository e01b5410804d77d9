package plan

import (
	"cmp"
	"fmt"
	"slices"
)

// create fills the places that are free in the footprint.
func (w *work) create() {
	switch {
	case !w.creates():
		w.ungate()
	case w.Stable:
		w.fillSlots()
		w.addTemporaries()
	default:
		w.addInterchangeable()
	}
}

// ceiling is the largest footprint that a creation may lead to.
func (l *layout) ceiling(forDrain bool) int {
	if forDrain {
		return l.budget.Ceiling() + 1
	}
	return l.budget.Ceiling()
}

// claim takes one place in the footprint, or records why there is none.
// A terminating pod still holds its GPU: with 4 replicas and a surge of 1, 4 running and 1 terminating leave no room.
func (w *work) claim(name string, forDrain bool) bool {
	if ceiling := w.ceiling(forDrain); w.footprint >= ceiling {
		w.wait(Wait{Replica: name, Reason: FootprintFull, Message: fmt.Sprintf(
			"%s%d replicas hold capacity, %d of them terminating; %d wanted with maxSurge %d allows %d",
			w.culprit(), w.footprint, w.count((*replica).leaving), w.budget.Wanted, w.budget.MaxSurge, ceiling)})
		return false
	}
	w.footprint++
	return true
}

// wouldPreempt lets a surge of a higher priority add one replica at a time, and only while all others are available.
// On full nodes each evicts one that serves, whose place would be refilled at once by another that does the same.
func (w *work) wouldPreempt(name, revision string) bool {
	// An outdated replica that is broken or in its hooks is not waited for, since it may be waiting for this one.
	risky := w.Rollout.Preempts && revision == w.Update && w.footprint >= w.budget.Wanted && w.footprint < w.ceiling(true) &&
		w.available+w.count(func(r *replica) bool {
			return r.running() && !r.updated && !r.taken && (r.paid() || w.needsNewRevision(r))
		}) < w.footprint
	if risky {
		w.wait(Wait{Replica: name, Reason: FootprintFull, Message: fmt.Sprintf(
			"%s%s could preempt a replica that serves, so it starts once the other %d are available", w.culprit(), name, w.footprint)})
	}
	return risky
}

// createAt reports whether the replica has been given its place. An empty group that is set up for the revision needs no step.
func (w *work) createAt(ordinal int, revision string, forDrain bool) bool {
	name := w.nameOf(ordinal)
	// Only the first level tries templates, so that no role waits for another's. Under a hold, a group's roles keep their own revisions.
	untried := revision == w.Update && w.template != nil && (w.Control != ByRole || len(w.holds) == 0)
	if untried || !forDrain && w.yielding(name) || w.wouldStarve(ordinal, revision) || w.wouldPreempt(name, revision) || !w.claim(name, forDrain) {
		return false
	}
	if group := w.empty[ordinal]; group != nil && group.Revision == revision && !group.Incomplete {
		w.opened = with(w.opened, ordinal, true)
	} else {
		w.add(Step{Action: Create, Name: name, Ordinal: ordinal, Revision: revision})
	}
	return true
}

// ungate lets in what another controller has created, the wanted revision first.
func (w *work) ungate() {
	var gated []*replica
	for _, r := range w.marked {
		if r.Gated && r.live() && !r.placeholder {
			gated = append(gated, r)
		}
	}
	slices.SortStableFunc(gated, func(a, b *replica) int { return cmp.Or(trueFirst(a.updated, b.updated), a.Created.Compare(b.Created)) })
	if w.Control == Borrowing && len(gated) > 0 {
		// What a ReplicaSet makes for an evicted replica is not needed where the temporary one has taken its place.
		needed := w.budget.Wanted + min(w.tally.Surges, 1) - w.count((*replica).running)
		gated = gated[:max(0, min(needed, len(gated)))]
	}
	records := w.stopRecords()
	for _, r := range gated {
		if w.Owner.Counted && (!records.roomFor(r.Name) || w.wouldPreempt(r.Name, r.Revision) || !w.claim(r.Name, w.tally.Surges > 0)) {
			return
		}
		records.inherit(r.Name, r.Ordinal)
		w.step(Ungate, r)
	}
}

func (w *work) fillSlots() {
	for i := range w.slots {
		if s := &w.slots[i]; s.occupant == nil && !w.createAt(s.ordinal, w.revisionOf(s), w.tally.Surges > 0) {
			return
		}
	}
}

// addTemporaries surges a stable workload on the ordinals above its slots, for the drains first.
func (w *work) addTemporaries() {
	forRollout := min(w.temporariesForRollout(), w.surge)
	if forRollout+len(w.lackStandby) == 0 || slices.ContainsFunc(w.slots, func(s slot) bool { return s.occupant == nil }) {
		return
	}
	stays := func(r *replica) bool { return r.temporary && r.live() && r.cause == noCause }
	forRollout -= min(forRollout, w.count(func(r *replica) bool { return stays(r) && !r.standby }))
	missing := min(len(w.lackStandby)+forRollout, w.budget.MaxSurge+1-w.count(stays))
	// A slot needs its place back, also where terminating replicas are not counted.
	w.footprint += countOf(w.slots, func(s slot) bool { return !s.occupant.holds })

	for i, ordinal := range w.ordinalsFrom(w.slots[len(w.slots)-1].ordinal+1, missing, func(o int) bool { return w.at(o) == nil }) {
		var standsInFor *slot
		if i < len(w.lackStandby) {
			standsInFor = w.lackStandby[i]
		}
		if !w.createAt(ordinal, w.revisionOf(standsInFor), standsInFor != nil) {
			return
		}
	}
}

// addInterchangeable refills the pinned slots, then replaces drained replicas, and then adds updated ones.
func (w *work) addInterchangeable() {
	places := w.budget.Wanted + min(w.keptSurge(w.slots), *cmp.Or(w.memory.Spare, new(0)))
	missing := max(places-w.count(w.keeper)-w.inPlace, w.vacancies())
	steps, records := len(w.out.Steps), w.stopRecords()
	add := func(ordinal int, s *slot, forDrain bool) {
		if missing--; !records.roomFor(w.nameOf(ordinal)) || !w.createAt(ordinal, w.revisionOf(s), forDrain) {
			missing = 0
		} else {
			records.inherit(w.nameOf(ordinal), ordinal)
		}
	}
	vacant := func(s *slot) bool { return s != nil && s.occupant == nil && s.pin != "" }
	for i := range w.slots {
		if s := &w.slots[i]; missing > 0 && vacant(s) {
			add(s.ordinal, s, w.tally.Surges > 0)
		}
	}
	// A drain with no slot, as that of a replica which spec.remove names, must not use up what a pinned one lacks.
	slotFirst := func(a, b *drain) int { return trueFirst(a.slot != nil, b.slot != nil) }
	for _, d := range slices.SortedStableFunc(slices.Values(w.drains), slotFirst) {
		if missing > 0 && !vacant(d.slot) && w.replacementOf(d) == nil && (d.from == nil || !w.keeper(d.from)) {
			if d.Replacement == nil || !w.unused(*d.Replacement) {
				d.Replacement = new(w.freshOrdinal())
			}
			add(*d.Replacement, d.slot, d.surging)
		}
	}
	// A pinned replica that has finished holds no room, and its slot needs that room back.
	w.footprint += countOf(w.slots, func(s slot) bool { return s.pin != "" && s.occupant != nil && !s.occupant.holds })
	// A place that is empty does not wait for a drain to give back the room that its replacement takes.
	doubled := countOf(w.drains, func(d *drain) bool { return d.surging && d.from != nil && w.replacementOf(d) != nil })
	for missing > 0 {
		add(w.freshOrdinal(), nil, doubled > 0 && w.footprint-doubled < w.budget.Wanted)
	}
	if len(w.out.Steps) == steps {
		w.retireOrdinals()
	}
}

// unwantedGroups lists the empty groups that neither have a slot nor are about to surge.
func (w *work) unwantedGroups() (ordinals []int) {
	for ordinal := range w.empty {
		if w.slotAt(ordinal) == nil && !w.opened[ordinal] && !slices.ContainsFunc(w.out.Steps, func(s Step) bool { return s.Ordinal == ordinal }) {
			ordinals = append(ordinals, ordinal)
		}
	}
	return slices.Sorted(slices.Values(ordinals))
}
