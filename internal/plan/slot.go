package plan

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// slot is a place that one replica should fill. It outlives its pods, and alone says which revision they run.
//
// A slot runs the wanted revision unless it is pinned to an older one. A pin lasts through any loss, restart,
// drain or change of scale, until the rollout is admitted to move the slot.
type slot struct {
	ordinal int
	// pin is the older revision, or "".
	pin string
	// protected slots are within the partition, so the rollout leaves them.
	protected bool
	// occupant may be terminating, or nil.
	occupant *replica
}

// revisionOf answers "which revision does this place run?". Interchangeable places that have no pin are
// all alike, so they are only counted, and their slot is nil.
func (l *layout) revisionOf(s *slot) string {
	if s != nil && s.pin != "" {
		return s.pin
	}
	if l.role != nil && l.set.Control == ByRole && l.set.closed(l.role.Group) {
		return l.memory.Current // the step leaves its group out
	}
	return l.Update
}

// stays reports whether a slot, which may be nil, is one that the rollout may not move now.
func (l *layout) stays(s *slot) bool {
	return s != nil && s.pin != "" && (s.protected || len(l.holds) > 0)
}

// pinning says which slots keep their revision in this plan.
type pinning struct {
	partition int
	// all is true under a hold, and while the wanted revision has yet to be trusted with the place of a lost replica.
	all, onHold bool
	// begins says that pins are needed from this plan on, so that replicas on their way out have none yet.
	begins bool
	// halts says that a hold which lets nothing through has begun, perhaps on top of one that has let a broken replica go.
	halts bool
	// overtaken says that an edit has come in mid-rollout. The slots that the rollout had emptied go on to the new revision.
	overtaken bool
	// fallback is the revision of a slot that is found empty as the wanted revision changes, and otherwise "".
	fallback string
}

func (l *layout) pinning() (p pinning) {
	if !l.Rollout.Steer || l.Control == ByRole || l.Control == Detaching || !l.unfinished() {
		return p
	}
	for _, r := range l.replicas {
		if r.available() && !slices.Contains(l.proven, r.Revision) {
			l.proven = append(l.proven, r.Revision)
		}
	}
	// A release that is Ready may still fail its check, so with checks only they can move a slot forward. Nor may a loss widen a skew.
	trusted := l.Update == l.memory.Current || len(l.set.Application.Checks)+len(l.Application.Checks) == 0 && l.set.Rollout.MaxSkew == nil && slices.Contains(l.proven, l.Update)
	p.partition, p.onHold = l.partition(l.budget.Wanted), len(l.holds) > 0
	p.all, p.begins = p.onHold || l.creates() && !trusted, p.onHold && l.Memory.Spare == nil
	p.halts = l.memory.Halted && !l.Memory.Halted
	if last := l.Memory.Update; last != l.Update && last != "" {
		p.overtaken = last != l.Memory.Current && !p.onHold
		if p.begins, p.fallback = true, l.memory.Current; slices.Contains(l.proven, last) {
			p.fallback = last
		}
	}
	return p
}

func (l *layout) findSlots() []slot {
	p := l.pinning()
	var slots []slot
	if l.Stable {
		slots = l.stableSlots(p)
	} else if p.all || p.partition > 0 {
		slots = l.interchangeableSlots(p)
	}
	l.giveUpOnPins(slots, p)
	for i := range slots {
		if s := &slots[i]; s.occupant != nil {
			s.occupant.slot = s
		}
	}
	return slots
}

// sound reports whether a replica's revision is worth keeping: it is the current one, or has worked for this replica.
// With 95 of 100 on a good v2, a canary of v3 must not take all 95; with a bad v2, the edit must get rid of it.
// Being unready does not count against it, since all may be at once. One that has failed or is terminating is judged by
// the others on its revision, so that its pin is stored before it is removed.
func (l *layout) sound(r *replica) bool {
	return r.Revision == l.memory.Current || (r.live() && r.health != failed || slices.Contains(l.proven, r.Revision)) &&
		!r.NeverReady && !r.neverWhole && !r.CrashLooping && r.health != updating
}

// worthProtecting keeps a bad revision that only a hold has pinned from passing into the partition while its slot is empty.
func (l *layout) worthProtecting(s *slot) bool {
	return s.occupant.live() && l.sound(s.occupant) || !s.occupant.live() && (s.pin == l.memory.Current || slices.Contains(l.proven, s.pin))
}

// pinFor returns the pin that a replica gives a slot that has none, or "".
func (l *layout) pinFor(r *replica, p pinning, withinPartition bool) string {
	if !r.updated && (p.onHold || l.sound(r) && (withinPartition || p.all && !r.NeverReady)) {
		return cmp.Or(r.Revision, l.memory.Current) // a group may run no one revision
	}
	return ""
}

// stableSlots returns a slot for each ordinal that the workload ends on.
func (l *layout) stableSlots(p pinning) []slot {
	ordinals := l.Ordinals
	if l.creates() {
		ordinals = l.OrdinalsOf(l.budget.Wanted)
	}
	for _, r := range l.replicas {
		r.temporary = true
	}
	pins := slices.Clone(l.memory.Pins)
	slices.SortFunc(pins, func(a, b Pin) int { return cmp.Compare(a.Ordinal, b.Ordinal) })
	// An edit of spec.remove moves a place to another ordinal, and its pin goes with it.
	displaced := slices.DeleteFunc(slices.Clone(pins), func(pin Pin) bool {
		_, stays := slices.BinarySearch(ordinals, pin.Ordinal)
		return stays || l.Memory.Size > len(ordinals) && len(l.Remove) == 0
	})
	slots, partition := make([]slot, len(ordinals)), min(p.partition, l.writtenPartition(l.budget.Wanted))
	l.openPlaces(ordinals, partition)
	for rank, ordinal := range ordinals {
		s, r, within := &slots[rank], l.at(ordinal), rank < partition || p.partition > 0 && l.closed(ordinal)
		if s.ordinal, s.occupant = ordinal, r; r != nil {
			r.temporary = false
		}
		if !p.all && !within {
			continue
		}
		for len(pins) > 0 && pins[0].Ordinal < ordinal {
			pins = pins[1:]
		}
		switch {
		case len(pins) > 0 && pins[0].Ordinal == ordinal && (!r.live() || r.Revision == pins[0].Revision):
			s.pin, s.protected = pins[0].Revision, pins[0].Protected
		case r.live():
			s.pin = l.pinFor(r, p, within)
		case len(displaced) > 0 && !l.Memory.hadSlot(ordinal):
			s.pin, displaced = displaced[0].Revision, displaced[1:]
		case rank >= l.Memory.Size && (p.onHold || within):
			s.pin = l.memory.Current // a scale-out adds it
		case rank >= l.Memory.Size || p.overtaken && !within:
		case r != nil && (r.updated || l.sound(r) || p.onHold && r.Revision != l.Memory.Update):
			if p.begins || p.halts || within {
				s.pin = l.pinFor(r, p, within)
			}
		default:
			s.pin = p.fallback
		}
		if s.pin == "" && r == nil && l.refused() {
			s.pin = l.memory.Current // it was emptied before the verdict, and would stay so
		}
		if s.pin == "" && !r.live() && within && l.closed(ordinal) && l.creates() {
			s.pin = l.memory.Current // an abandoned revision has left it, and the step has not opened it
		}
		if s.pin == l.Update {
			s.pin = ""
		}
		s.protected = within && s.pin != "" && (s.protected || l.worthProtecting(s))
	}
	return slots
}

// slotAt returns the slot of a stable ordinal, or nil.
func (l *layout) slotAt(ordinal int) *slot {
	if i, found := slices.BinarySearchFunc(l.slots, ordinal, func(s slot, ordinal int) int { return cmp.Compare(s.ordinal, ordinal) }); found && l.Stable {
		return &l.slots[i]
	}
	return nil
}

// giveUpOnPins lets the rollout have the slots that cannot get back to their old revision, which may be why it was edited.
// Under the partition, or a hold that only a person ends, they wait for it.
func (l *layout) giveUpOnPins(slots []slot, p pinning) {
	refilling, missing, patience := false, map[string]int{}, l.Rollout.ProgressDeadline
	// Empty slots share one clock, which starts again with each that is filled.
	emptySince := l.memory.Refilling
	for i := range slots {
		if s := &slots[i]; !emptySince.IsZero() && s.pin != "" && s.occupant != nil {
			emptySince = later(emptySince, s.occupant.Renewed)
		}
	}
	late := func(since time.Time) bool {
		return !since.IsZero() && patience > 0 && l.reached(later(since, l.memory.Began).Add(patience))
	}
	for i := range slots {
		s := &slots[i]
		empty := s.occupant == nil || l.healing(s.occupant)
		switch gone := slices.Contains(l.Rollout.Missing, s.pin); {
		case s.pin == "":
		case s.protected || p.onHold && (gone || l.heldForGood()):
			if gone {
				missing[s.pin]++
			}
		case gone || empty && late(emptySince) || !empty && s.occupant.live() && s.occupant.NeverReady && late(s.occupant.Created):
			s.pin = ""
		case empty:
			refilling = true
		}
	}
	if !refilling {
		l.memory.Refilling = time.Time{}
	} else if l.memory.Refilling.IsZero() {
		l.memory.Refilling = l.now
		l.reached(l.now.Add(l.Rollout.ProgressDeadline))
	}
	for _, revision := range l.Rollout.Missing {
		if missing[revision] > 0 {
			l.wait(Wait{Reason: RevisionMissing, Message: fmt.Sprintf(
				"revision %s is no longer stored, so the %d replicas kept on it may not return if they are lost; restore the ControllerRevision that held it, or let the rollout finish", revision, missing[revision])})
		}
	}
}

// pins returns what must be remembered of the slots, the protected ones first.
func (l *layout) pins() (pins []Pin) {
	pins = slices.Grow(pins, countOf(l.slots, func(s slot) bool { return s.pin != "" }))
	for _, protected := range []bool{true, false} {
		for i := range l.slots {
			if s := &l.slots[i]; s.pin != "" && s.protected == protected {
				pins = append(pins, Pin{Ordinal: s.ordinal, Revision: s.pin, Protected: protected})
			}
		}
	}
	return pins
}
