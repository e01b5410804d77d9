package plan

import (
	"cmp"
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
	from *member
	// asked says that someone will evict the replica once it is cleared.
	asked   bool
	surging bool
	late    bool
	// obstacle says why a surge cannot work.
	obstacle string
	// pin is the revision that the replacement must run, or "" where it may run the wanted one.
	pin string
}

// cordoned reports whether only the mark on its node keeps the drain open, which may last for days.
func (d *drain) cordoned() bool { return d.from != nil && !d.asked }

// dueOf is when a drain times out. A stable replica cannot go before its eviction is asked for, so its time runs from then.
func (p *planner) dueOf(d *drain) time.Time {
	if p.Stable && d.from != nil {
		return later(d.Since, d.from.Eviction.Requested).Add(p.Drain.Timeout)
	}
	return d.Since.Add(p.Drain.Timeout)
}

// heir returns an interchangeable replica's replacement, or nil.
func (move *Move) heir(p *planner) *member {
	if move.Heir == nil {
		return nil
	}
	if m := p.at(*move.Heir); m != nil && m.live {
		return m
	}
	return nil
}

// followDrains opens a move for each replica that is asked to leave its node, and closes those that are over.
func (p *planner) followDrains() {
	if p.Drain == nil {
		p.memory.Moves = nil
		return
	}
	known := make(map[string]*Move, len(p.memory.Moves))
	for _, move := range p.memory.Moves {
		known[move.Name] = move
	}
	for _, m := range p.marked {
		if !p.requested(m) {
			continue
		}
		move := known[m.Name]
		if move == nil {
			move = &Move{}
			p.memory.Moves = append(p.memory.Moves, move)
		}
		if move.ID != m.ID {
			*move = Move{Name: m.Name, ID: m.ID, Ordinal: m.Ordinal, Member: m.Member, Revision: m.Revision, Since: p.now}
		}
		m.drain = &drain{Move: move, from: m, asked: !p.Stable || !p.reached(lastAsked(m).Add(RequestLife))}
	}
	if len(p.memory.Moves) == 0 {
		return
	}
	pin, short := p.pinner(), p.countIf(isLive) < p.budget.Wanted
	p.memory.Moves = slices.DeleteFunc(p.memory.Moves, func(move *Move) bool {
		m := p.find(move.Name, move.Ordinal)
		d := &drain{Move: move}
		if m != nil && m.drain != nil {
			d = m.drain
		}
		if d.from != nil || !p.Stable {
			move.Left = time.Time{}
		} else if move.Left.IsZero() {
			move.Left = p.now
		}
		// A replacement that cannot start must not keep its old revision for good.
		if d.from != nil || !p.reached(later(move.Since, move.Left).Add(p.Drain.Timeout)) {
			d.pin = pin(move)
		}
		if d.from == nil && p.over(d, m, short) {
			return true
		}
		if p.weigh(d); d.surging {
			p.out.Tally.Surges++
		}
		p.drains = append(p.drains, d)
		return false
	})
	p.markPinned()
}

func lastAsked(m *member) time.Time {
	return later(later(m.Eviction.Requested, m.Eviction.Retried), m.Eviction.Used)
}

// requested reports whether a drain of the replica is wanted now.
func (p *planner) requested(m *member) bool {
	e := &m.Eviction
	if !m.live {
		return false
	}
	if e.Requested.IsZero() && (e.Used.IsZero() || !p.Stable) {
		return e.NodeDraining && p.Drain.OnCordon && (m.up() || e.Cleared || e.Detached)
	}
	if e.NodeDraining {
		return true
	}
	if p.Stable {
		return !p.reached(lastAsked(m).Add(RequestLife))
	}
	// We evict an interchangeable replica ourselves, so a single request is served however long the surge may take.
	return !p.reached(later(e.Retried, e.Requested.Add(p.Drain.Timeout)).Add(RequestLife))
}

// over reports whether a move that nobody asks for any more has nothing left to look after. m has its name, or is nil.
func (p *planner) over(d *drain, m *member, short bool) bool {
	switch {
	case p.Stable:
		return !p.isHome(d.Ordinal) || m != nil && m.available
	case m != nil && m.live || p.Control != Own:
		return true
	}
	heir := d.heir(p)
	if heir == nil {
		return !short
	}
	return heir.available || d.pin == ""
}

// weigh decides whether a drain surges.
func (p *planner) weigh(d *drain) {
	if p.Control == Borrowing {
		lent := p.Owner.Borrowed && p.Owner.Lender == d.Member
		d.Overruled = d.Overruled || p.Owner.Overruled && p.Owner.Lender == d.Member || d.Borrowed && !lent
		d.Borrowed = lent
	}
	// The surge is noted before the clearance is written, and that write may never come.
	d.Surged = d.Surged && (d.from == nil || d.from.cleared)
	if !p.Drain.Surge {
		return
	}
	if d.Overruled {
		d.obstacle = "its owner has set the replica count, and the owner's number wins"
	}
	if d.from == nil || d.Surged {
		// A replica can go with no clearance, by a plain delete or while the webhook is down, and needs its surge no less for that.
		d.surging = (d.Surged || p.standIns().coming) && !d.Overruled
		return
	}
	d.obstacle = cmp.Or(d.obstacle, d.from.Eviction.CannotSurge)
	come := p.standIns().spare && (p.Control != Borrowing || d.Borrowed)
	d.late = !come && p.reached(p.dueOf(d))
	started := d.from.up() || d.from.Eviction.Detached || d.Heir != nil || p.standIns().coming
	d.surging = started && d.obstacle == "" && (!d.late || p.Drain.Hold) && !p.Rollout.Ungranted && (d.asked || !p.Drain.Granted)
}

// standIns is what the temporary replicas of a stable workload have to offer.
type standIns struct {
	// coming says that one serves, or will before a home that starts now, and spare that more replicas serve than are wanted.
	coming, spare bool
}

func (p *planner) standIns() standIns {
	if p.verdicts.standIns == nil {
		p.verdicts.standIns = &standIns{
			coming: slices.ContainsFunc(p.members, func(m *member) bool {
				return !m.home && m.live && !m.Failed && !m.Starved && (m.Ready || m.Trouble == nil || m.Trouble.Reason == StartAfter)
			}),
			spare: p.Stable && p.countIf(func(m *member) bool { return m.available }) > p.budget.Wanted,
		}
	}
	return *p.verdicts.standIns
}

// pinner returns a function that gives each drain's pin. A drain does not try out a revision, and lifts no protection.
func (p *planner) pinner() func(*Move) string {
	free := p.hold == nil && slices.ContainsFunc(p.members, func(m *member) bool { return m.available && m.updated })
	kept := setOf(p.memory.Kept)
	return func(move *Move) string {
		if move.Revision == p.Update || !p.creates() || !p.Rollout.Steer || free && (!p.Stable || !kept[move.Ordinal]) {
			return ""
		}
		return move.Revision
	}
}

func (p *planner) markPinned() {
	ofTemporaries := map[string]bool{}
	for _, d := range p.drains {
		replacement := d.heir(p)
		if p.Stable && d.from == nil {
			replacement = p.at(d.Ordinal)
		}
		if replacement != nil && d.pin != "" && replacement.Revision == d.pin {
			replacement.pinned = true
		}
		if p.Stable && d.surging && d.pin != "" {
			ofTemporaries[d.pin] = true
		}
	}
	for _, m := range p.members {
		m.pinned = m.pinned || !m.home && ofTemporaries[m.Revision]
	}
}
