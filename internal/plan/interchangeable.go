package plan

import (
	"math"
	"slices"
)

// interchangeableSlots returns the pinned slots. Each keeps its rank when its replica is replaced under a new ordinal:
// of 4, 5, 6 and 7 with partition 2, 8 is protected once 4 is lost, and 6 is not.
func (l *layout) interchangeableSlots(p pinning) []slot {
	slots := l.rememberedSlots(p)
	standsBy := map[*replica]bool{}
	for _, d := range l.drains {
		if r := l.replacementOf(d); r != nil && d.from.welcome() {
			standsBy[r] = true
		}
	}
	counts := func(r *replica) bool { return r.welcome() && !standsBy[r] }
	if p.onHold && !p.begins {
		l.fillWithSurplus(slots, counts)
	}
	// Under a hold all places are known, so a replica beyond them is surplus, as the replacement for a drain that was called off is.
	places := math.MaxInt
	if p.onHold && l.Memory.Spare != nil {
		places = max(l.budget.Wanted, l.Memory.Size) + *l.Memory.Spare - l.count(func(r *replica) bool { return counts(r) && r.updated && !r.remembered }) +
			countOf(l.drains, func(d *drain) bool { return !d.from.welcome() })
	}
	for _, current := range []bool{true, false} {
		for _, r := range l.replicas {
			if !r.updated && counts(r) && current == (r.Revision == l.memory.Current) && !r.remembered && len(slots) < places {
				if pin := l.pinFor(r, p, p.partition > 0); pin != "" {
					slots = append(slots, slot{ordinal: r.Ordinal, pin: pin, occupant: r})
				}
			}
		}
	}

	// A place needs no refill once a scale-in has taken it. An updated replica fills only one that the rollout has moved:
	// if a surge took lost places, losses alone would carry the set past a failing check.
	surge := l.keptSurge(slots)
	filled := l.count(func(r *replica) bool { return counts(r) && (!r.updated || r.remembered) }) +
		min(l.count(func(r *replica) bool { return counts(r) && r.updated && !r.remembered && r.available() }), max(0, l.Memory.Size+surge-len(l.Memory.Pins)))
	refills := func(s slot) bool { return !s.protected && (s.occupant == nil || s.occupant.NeverReady && !p.onHold) }
	filled += countOf(slots, func(s slot) bool { return s.occupant == nil }) - countOf(slots, refills)
	slots = slices.DeleteFunc(slots, func(s slot) bool {
		if refills(s) {
			filled++
		}
		return refills(s) && filled > l.budget.Wanted+surge
	})
	unknown := l.budget.Wanted + surge - l.count(counts) - countOf(slots, func(s slot) bool { return s.occupant == nil })
	// The empty place of the revision that is wanted again needs no pin, and is not lost either.
	slots = slices.DeleteFunc(slots, func(s slot) bool { return s.pin == l.Update && !s.protected })
	known := len(slots)
	slots, added := l.addVacancies(slots, p, unknown)
	if p.overtaken {
		added = known
	}

	// The partition gets only the places that updated replicas leave, so raising it downgrades nothing.
	room := min(p.partition, l.budget.Wanted-l.count(func(r *replica) bool { return counts(r) && r.updated && !r.remembered })) -
		countOf(slots, func(s slot) bool { return s.protected })
	kept := slots[:0]
	for i, s := range slots {
		if !s.protected && room > 0 && l.worthProtecting(&s) {
			s.protected, room = true, room-1
		}
		if s.protected || s.pin != l.Update && (p.onHold || p.all && i < added) {
			kept = append(kept, s)
		}
	}
	// The places of an abandoned revision's broken replicas are not the step's to fill.
	for room -= p.partition - (l.budget.Wanted - l.stage.replicas); room > 0 && l.stepping() && !l.heldForGood(); room-- {
		kept = append(kept, slot{ordinal: unnamed, pin: l.memory.Current, protected: true})
	}
	l.nameVacancies(kept)
	return kept
}

// rememberedSlots follows each pin to its replica, or to the replacement of one that has been drained, if that runs its revision.
// When the user goes back from v3 to v2, slots protected on v2 keep their pins. Otherwise the v3 canaries would move up into the partition.
func (l *layout) rememberedSlots(p pinning) []slot {
	moved := make(map[int]int, len(l.drains))
	for _, d := range l.drains {
		if d.Replacement != nil && !d.from.welcome() {
			moved[d.Ordinal] = *d.Replacement
		} else if d.Replacement != nil {
			moved[*d.Replacement] = d.Ordinal
		}
	}
	slots, protected := make([]slot, 0, len(l.memory.Pins)), 0
	for _, pin := range l.memory.Pins {
		s := slot{ordinal: pin.Ordinal, pin: pin.Revision, protected: pin.Protected && protected < p.partition}
		if ordinal, found := moved[s.ordinal]; found && (!l.at(ordinal).welcome() || l.at(ordinal).Revision == s.pin || l.onlyScheduled()) {
			s.ordinal = ordinal
		}
		if r := l.at(s.ordinal); r.welcome() {
			s.occupant = r
		}
		if s.occupant != nil && (s.occupant.Revision != s.pin || s.pin == l.Update && !s.protected) {
			continue
		}
		if s.occupant != nil {
			s.occupant.remembered = true
		}
		if slots = append(slots, s); s.protected {
			protected++
		}
	}
	return slots
}

// fillWithSurplus gives each empty slot a replica of its revision that has none, which could otherwise take the place of a lost updated one.
func (l *layout) fillWithSurplus(slots []slot, counts func(*replica) bool) {
	surplus := map[string][]*replica{}
	for _, r := range l.replicas {
		if !r.updated && !r.remembered && counts(r) {
			surplus[r.Revision] = append(surplus[r.Revision], r)
		}
	}
	for i := range slots {
		if s := &slots[i]; s.occupant == nil && len(surplus[s.pin]) > 0 {
			s.occupant, surplus[s.pin] = surplus[s.pin][0], surplus[s.pin][1:]
			s.ordinal, s.occupant.remembered = s.occupant.Ordinal, true
		}
	}
}

// addVacancies pins so many places that have no replica: those just lost, then those that a scale-out adds, which begin at the index returned.
func (l *layout) addVacancies(slots []slot, p pinning, count int) (_ []slot, added int) {
	add := func(ordinal int, pin string) {
		if pin != "" && pin != l.Update {
			slots = append(slots, slot{ordinal: ordinal, pin: pin})
		}
	}
	scaledOut := min(count, max(0, l.budget.Wanted-l.Memory.Size))
	lost := count - scaledOut
	for _, r := range l.replicas {
		if lost > 0 && (p.begins || p.halts) && !r.live() && !r.updated && (l.sound(r) || p.onHold && r.Revision != l.Memory.Update) {
			add(r.Ordinal, l.pinFor(r, p, p.partition > 0))
			lost--
		}
	}
	if p.fallback == "" && lost > 0 && l.refused() {
		p.fallback = l.memory.Current
	}
	for range lost {
		add(unnamed, p.fallback)
	}
	added = len(slots)
	for range scaledOut {
		add(unnamed, l.memory.Current)
	}
	return slots, added
}

// unnamed stands for the ordinal of a slot until it has one.
const unnamed = -1

// nameVacancies gives each empty slot the ordinal of its next replica, which is also the replacement of the one drained from it.
func (l *layout) nameVacancies(slots []slot) {
	drained := make(map[int]*drain, 2*len(l.drains))
	for _, d := range l.drains {
		if drained[d.Ordinal] = d; d.Replacement != nil {
			drained[*d.Replacement] = d
		}
	}
	for i := range slots {
		s := &slots[i]
		d := drained[s.ordinal]
		if s.occupant == nil && !l.unused(s.ordinal) {
			s.ordinal = l.freshOrdinal()
		}
		if d != nil {
			if d.slot = s; d.from == nil {
				d.Replacement = new(s.ordinal)
			}
		}
	}
}

// vacancies counts the pinned interchangeable slots that have no replica.
func (l *layout) vacancies() int {
	return countOf(l.slots, func(s slot) bool { return !l.Stable && s.occupant == nil && s.pin != "" })
}
