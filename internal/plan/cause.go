package plan

import (
	"cmp"
	"slices"
	"time"
)

// assignCauses says which replicas are to be updated, and which are to go.
func (l *layout) assignCauses() {
	spare := l.spare()
	l.findBegun(spare)
	switch {
	case l.holdsOwner():
		l.assignHeldCauses()
	case l.Rollout.Steer && l.Control != ByRole:
		l.findOutdated()
		l.limitSkew()
		l.findRemounts()
	case l.Owner.Paused:
		l.held = l.count(func(r *replica) bool { return r.live() && !r.updated })
	}
	if l.creates() && l.Stable {
		l.trimTemporaries()
	} else if l.creates() {
		l.trimInterchangeable(spare)
	}
}

func (l *layout) findOutdated() {
	for _, r := range l.replicas {
		// Another controller's temporary replica goes soon enough, unless it blocks the drain that it serves.
		if !r.live() || r.updated || r.protected() || r.standby || r.temporary && !l.creates() && !l.broken(r) {
			continue
		}
		if l.outdated++; l.holdsBack(r) {
			l.held++
		} else if !l.returning(r) {
			r.cause = forUpdate
		}
	}
	// A pinned slot whose replica is missing will be outdated again.
	missing := countOf(l.slots, func(s slot) bool { return s.pin != "" && !s.protected && !s.occupant.live() })
	if l.outdated += missing; len(l.holds) > 0 {
		l.held += missing
	}
	if len(l.holds) > 0 && l.holds[0].quiet {
		l.outdated, l.held = 0, 0
	}
}

// returning reports whether an outdated replica is bringing a pinned slot back, and is to be given the time.
// To take it for broken would hand the slot of every lost replica to the rollout.
func (l *layout) returning(r *replica) bool {
	if r.slot == nil || r.slot.pin == "" || r.CrashLooping || r.InPlace.Phase != NotInPlace || r.Ready && !r.Failed {
		return false
	}
	madeSince := !r.Created.Before(l.memory.Began.Truncate(time.Second))
	if r.Failed || r.health == failed { // one that crashes soon after it has returned is in a crash loop, though no pod lives to show it
		return l.creates() && (!r.Crashed || !r.NeverReady && (!madeSince || l.now.Sub(r.Created) >= restartMemory))
	}
	return r.NeverReady && madeSince || l.healing(r)
}

// healing reports whether a replica has lost a pod that returns by itself, as under restart.scope Pod.
func (l *layout) healing(r *replica) bool {
	renewed := r.live() && r.NeverReady && r.Renewed.After(r.Created) && !r.Renewed.Before(l.memory.Began.Truncate(time.Second))
	// A group may have lost all but the pods of a scale-out, which were never Ready.
	emptied := r.live() && r.NeverReady && !r.neverWhole && r.refills
	return renewed || emptied || r.lacksPod() && !r.Failed
}

// needsNewRevision reports whether an outdated replica is broken, so that its update need not ask the application.
func (l *layout) needsNewRevision(r *replica) bool {
	if l.Control == ByRole { // other broken replicas need no turn
		return slices.ContainsFunc(l.roles[r.Ordinal], func(role *layout) bool {
			return !r.available() && role.shrinks() && role.has(role.outdatedAndBroken)
		})
	}
	return l.broken(r) && !l.returning(r)
}

// keeper reports whether an interchangeable replica counts towards the wanted number for good.
func (l *layout) keeper(r *replica) bool {
	switch {
	case !r.welcome() || r.cause == forScaleIn:
		return false
	case r.health == updating && r.InPlace.Possible:
		return true
	case r.drain != nil:
		return !r.drain.surging && !r.cleared && l.replacementOf(r.drain) == nil
	default:
		return r.cause == noCause
	}
}

// trimInterchangeable marks the replicas beyond the wanted count for a scale-in. It does not count a lost place
// that the rollout will move: with 1 wanted and lost, the updated replica that is starting for it is no surplus.
func (l *layout) trimInterchangeable(spare int) {
	l.dropStaleReplacements()
	keepers := make([]*replica, 0, len(l.replicas))
	for _, r := range l.replicas {
		if r.live() && r.listed {
			r.cause = forScaleIn
		} else if l.keeper(r) && (r.drain == nil || r.cause == noCause) && (!l.returning(r) || l.stays(r.slot)) {
			keepers = append(keepers, r)
		}
	}
	l.trim(keepers, l.budget.Wanted+spare-countOf(l.slots, func(s slot) bool { return s.occupant == nil && l.stays(&s) }))
}

// dropStaleReplacements gives up those that were made before a hold or an edit, on another revision than their place must now keep.
// Their drains then get new ones. A schedule lets them stay.
func (l *layout) dropStaleReplacements() {
	for _, d := range l.drains {
		r := l.replacementOf(d)
		if r != nil && d.from != nil && r.Revision != l.revisionOf(d.slot) && !l.onlyScheduled() && (l.stays(d.slot) || len(l.holds) > 0 && d.from.updated) {
			r.cause = forScaleIn
		}
	}
}

// trimTemporaries keeps the drains' standbys, and as many other temporary replicas as the rollout can use.
func (l *layout) trimTemporaries() {
	var usable []*replica
	room := l.budget.MaxSurge + 1
	for _, r := range l.replicas {
		switch {
		case !r.temporary || !r.live():
		case r.standby:
			room--
		case r.listed || r.cause == forUpdate:
			r.cause = forScaleIn
		default:
			usable = append(usable, r)
		}
	}
	l.surge = min(max(l.temporariesForRollout(), *cmp.Or(l.memory.Spare, new(0))), room)
	l.trim(usable, l.surge)
}

func (l *layout) temporariesForRollout() int {
	needed := l.count(func(r *replica) bool { return !r.temporary && r.cause == forUpdate })
	if l.surgeFirst && len(l.holds) == 0 {
		// The new set stays whole until each slot is back. One that is merely empty needs no stand-in.
		away := l.budget.Wanted - l.count(func(r *replica) bool { return !r.temporary && (r.staysAvailable() || r.cause == forUpdate) })
		running := l.count(func(r *replica) bool { return r.temporary && r.live() && r.updated })
		needed = max(needed, min(needed+away, running))
	}
	return min(needed, l.budget.MaxSurge)
}
