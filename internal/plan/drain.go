package plan

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

const (
	// RequestLife is how long an eviction request outlives its last retry.
	RequestLife = 2 * time.Minute
	// ClearanceLife is how long an admitted eviction may still be on its way through the API server.
	ClearanceLife = time.Minute
)

// drain is a Move with what the planner has found out about it.
type drain struct {
	*Move
	// from is the replica to drain. It is nil once that has gone.
	from *replica
	// slot is the place that the replacement takes.
	slot *slot
	// asked says that someone will evict the replica once it is cleared.
	asked         bool
	surging, late bool
	// covered says that a temporary replica is available which may serve in its place.
	covered bool
	// hasStandIn says that another controller's replica has its stand-in, or needs none.
	hasStandIn bool
	// obstacle says why a surge cannot work.
	obstacle string
}

// cordoned reports whether only the mark on its node keeps the drain open, which may last for days.
func (d *drain) cordoned() bool { return d.from != nil && !d.asked }

// dueOf is when a drain times out. A stable replica cannot go before its eviction is asked for, so its time runs from then.
func (l *layout) dueOf(d *drain) time.Time {
	if l.Stable && d.from != nil {
		return later(d.Since, d.from.Eviction.Requested).Add(l.Drain.Timeout)
	}
	return d.Since.Add(l.Drain.Timeout)
}

// replacementOf returns the live replacement of an interchangeable replica, or nil. One that spec.remove names replaces nothing.
func (l *layout) replacementOf(d *drain) *replica {
	if d.Replacement != nil && l.at(*d.Replacement).welcome() {
		return l.at(*d.Replacement)
	}
	return nil
}

// findDrains opens a move for each replica that is asked to leave its node, and returns them with those that are still open.
func (l *layout) findDrains() (drains []*drain) {
	if l.Drain == nil {
		return nil
	}
	known := make(map[string]*Move, len(l.memory.Moves))
	for _, move := range l.memory.Moves {
		known[move.Name] = move
	}
	queued := 0
	for _, r := range l.marked {
		move := known[r.Name]
		if move != nil && !l.Stable && l.creates() && r.health == failed {
			move.ID = r.ID // its request and its ID may have gone with the evicted pod, but it still has its replacement
		} else if !l.requested(r) {
			continue
		}
		asked := l.evictsItself(r) || !l.reached(r.Eviction.lastAsked().Add(RequestLife))
		if r.queued = move == nil && !l.roomForMove(asked); r.queued {
			queued++
			continue
		}
		if move == nil {
			move = &Move{}
			l.memory.Moves = append(l.memory.Moves, move)
		}
		if move.ID != r.ID {
			*move = Move{Name: r.Name, ID: r.ID, Ordinal: r.Ordinal, Member: r.Member, Since: l.now}
		}
		r.drain = &drain{Move: move, from: r, asked: asked}
	}
	if queued > 0 {
		l.wait(Wait{Reason: MemoryFull, Message: fmt.Sprintf("%d drains are under way, and %d more begin as those end", len(l.memory.Moves), queued)})
	}
	for _, move := range l.memory.Moves {
		switch r := l.find(move.Name, move.Ordinal); {
		case r != nil && r.drain != nil:
			drains = append(drains, r.drain)
		case l.Stable && !r.available() || !l.Stable && !r.live() && l.creates():
			drains = append(drains, &drain{Move: move})
		}
	}
	return l.joinMoves(drains)
}

// joinMoves keeps one move for each interchangeable place. If 0 moves to 4, and 4 is drained to 5 and has gone, 0 moves to 5.
func (l *layout) joinMoves(drains []*drain) []*drain {
	leadingTo := map[int]*drain{}
	for _, d := range drains {
		if d.Replacement != nil {
			leadingTo[*d.Replacement] = d
		}
	}
	return slices.DeleteFunc(drains, func(d *drain) bool {
		first := leadingTo[d.Ordinal]
		if first == nil || d.from != nil {
			return false
		}
		if first.Replacement = d.Replacement; d.Replacement != nil {
			leadingTo[*d.Replacement] = first
		}
		if i := slices.IndexFunc(l.memory.Pins, func(pin Pin) bool { return pin.Ordinal == d.Ordinal }); i >= 0 {
			l.memory.Pins[i].Ordinal = first.Ordinal
		}
		return true
	})
}

// evictsItself reports whether we, and not the drainer's next try, evict a replica once it is cleared.
func (l *layout) evictsItself(r *replica) bool { return !l.Stable || r.Eviction.Background }

func (e *Eviction) lastAsked() time.Time { return later(e.Requested, e.Retried, e.Used) }

// requested reports whether a drain of the replica is wanted now.
func (l *layout) requested(r *replica) bool {
	switch e := &r.Eviction; {
	case !r.live():
		return false
	case e.Requested.IsZero() && (e.Used.IsZero() || !l.Stable):
		return e.NodeDraining && l.Drain.OnCordon && (r.up() || e.Cleared || e.Detached)
	case e.NodeDraining:
		return true
	case !l.evictsItself(r):
		return !l.reached(e.lastAsked().Add(RequestLife))
	default:
		// A single request is served however long the surge may take.
		return !l.reached(later(e.Retried, e.Requested.Add(l.Drain.Timeout)).Add(RequestLife))
	}
}

// weighDrains closes the moves that are over, and decides which of the others surge.
func (l *layout) weighDrains() {
	if l.memory.Moves = nil; len(l.drains) == 0 {
		return
	}
	short := l.count((*replica).live) < l.budget.Wanted
	// A temporary replica helps if it serves, or will before the drained one could be back.
	coming := l.has(func(r *replica) bool {
		return r.temporary && r.live() && !r.Failed && !r.Starved && (r.Ready || r.Trouble == nil || r.Trouble.Reason == StartAfter)
	})
	spare := l.Stable && l.count((*replica).available) > l.budget.Wanted
	availableOn := map[string]bool{}
	for _, r := range l.replicas {
		if r.temporary && r.available() {
			availableOn[r.Revision] = true
		}
	}
	l.drains = slices.DeleteFunc(l.drains, func(d *drain) bool {
		replacement := l.replacementOf(d)
		if l.Stable {
			d.slot = l.slotAt(d.Ordinal)
		} else if d.from != nil && d.from.standby {
			d.slot = d.from.slot // a stand-in is drained in its turn
		}
		if d.from == nil && (l.Stable && d.slot == nil || !l.Stable && (replacement.available() || replacement == nil && !short)) {
			return true
		}
		d.covered = availableOn[l.revisionOf(d.slot)] || len(availableOn) > 0 && (!l.creates() || d.slot == nil || !d.from.serves())
		l.weigh(d, coming, spare)
		if d.slot != nil && d.slot.pin != "" && replacement != nil && d.from != nil {
			replacement.standby, replacement.slot = replacement.Revision == d.slot.pin, d.slot
		}
		l.memory.Moves = append(l.memory.Moves, d.Move)
		return false
	})
	if l.Stable {
		l.matchStandbys(coming)
	}
}

// matchStandbys gives each surging drain a temporary replica of its own, and lists the slots that one is to be made for.
// Where the footprint has no room for all, evictions come first, and cordons last. In between is a replica that
// has gone and whose standby does not start, since neither may ever be available.
func (l *layout) matchStandbys(coming bool) {
	free := slices.DeleteFunc(slices.Clone(l.replicas), func(r *replica) bool { return !r.temporary || !r.welcome() })
	slices.SortStableFunc(free, func(a, b *replica) int {
		return cmp.Or(trueFirst(a.available(), b.available()), trueFirst(a.Ready, b.Ready), trueFirst(b.Failed, a.Failed), trueFirst(a.drain == nil, b.drain == nil))
	})
	room := l.budget.MaxSurge + 1
	match := func(fits func(*replica) bool) bool {
		i := slices.IndexFunc(free, func(r *replica) bool { return !r.standby && fits(r) })
		if i >= 0 {
			free[i].standby, room = true, room-1
		}
		return i >= 0
	}
	runs := func(d *drain, r *replica) bool { return r.Revision == l.revisionOf(d.slot) }
	// What serves in place of a replica that is cleared, down or away stays, whatever an edit has made of its revision.
	drains := slices.DeleteFunc(slices.Clone(l.drains), func(d *drain) bool {
		return !d.surging || d.slot == nil || !d.from.serves() && room > 0 &&
			(match(func(r *replica) bool { return r.available() && runs(d, r) }) || match((*replica).available))
	})
	slices.SortStableFunc(drains, func(a, b *drain) int {
		return cmp.Or(trueFirst(b.cordoned(), a.cordoned()), trueFirst(a.asked || coming, b.asked || coming))
	})
	for _, d := range drains {
		// None is made for a replica that is down, which surges only while another's is coming and would take the room from that one.
		if room > 0 && !match(func(r *replica) bool { return runs(d, r) }) && d.from != nil && d.from.up() {
			l.lackStandby, room = append(l.lackStandby, d.slot), room-1
		}
	}
}

func (l *layout) weigh(d *drain, coming, spare bool) {
	if l.Control == Borrowing {
		lent := l.Owner.Borrowed && l.Owner.Lender == d.Member
		d.Overruled = d.Overruled || l.Owner.Overruled && l.Owner.Lender == d.Member || d.Borrowed && !lent
		d.Borrowed = lent
	}
	// The surge is noted before the clearance is written, and that write may never come.
	if d.Surged = d.Surged && (d.from == nil || d.from.cleared); !l.Drain.Surge {
		return
	}
	if d.Overruled {
		d.obstacle = "its owner has set the replica count, and the owner's number wins"
	}
	if d.from == nil || d.Surged {
		// A replica can go with no clearance, by a plain delete or while the webhook is down, and needs its surge no less for that.
		d.surging = (d.Surged || coming) && !d.Overruled
		return
	}
	d.obstacle = cmp.Or(d.obstacle, d.from.Eviction.CannotSurge)
	// Under a cordon the surge stays through any dip in the count, which is when it is needed most.
	arrived := d.covered && (spare || d.cordoned()) && (l.Control != Borrowing || d.Borrowed)
	d.late = !arrived && l.reached(l.dueOf(d))
	started := d.from.up() || d.from.Eviction.Detached || d.Replacement != nil || coming
	d.surging = started && d.obstacle == "" && (!d.late || l.Drain.Hold)
	l.noteFallBack(d)
}
