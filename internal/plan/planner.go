package plan

import (
	"cmp"
	"slices"
	"strconv"
	"time"
)

// planner holds one call of Next. Each part of it reads what the earlier ones found.
type planner struct {
	*Snapshot
	now    time.Time
	memory Memory
	out    Plan

	// members are in ordinal order. The marked ones have more to them than their revision and health.
	members, marked []*member
	named           map[string]*member
	homes           []int

	budget     Budget
	surgeFirst bool
	// batch is what the written budgets add up to.
	batch int
	// hold says why no replica may be updated now.
	hold *Wait

	// These counts follow the plan's own picks. standing counts the replicas that stand.
	available, standing, footprint int

	// handOff is the disruption for which leadership has to move.
	handOff *disruption

	// fed is the starved replica that gets the next free quota.
	fed *member

	drains []*drain
	// contender is the first drain that waits for a slot that a rollout could take.
	contender *drain
	verdicts  verdicts
}

func (p *planner) count() {
	t := &p.out.Tally
	for _, m := range p.members {
		m.wasAvailable = m.available
		if m.holds {
			t.Footprint++
		}
		if !m.live {
			t.Terminating++
			continue
		}
		t.Replicas++
		if m.updated {
			t.Updated++
		}
		if m.available {
			t.Available++
		}
		if m.stands = m.spent() && p.proven(m) || m.Growing && !m.Ready; m.stands {
			p.standing++
		}
	}
	p.available, p.footprint = t.Available, t.Footprint
	p.spendGrants()
}

// leaving counts the terminating replicas in the footprint.
func (p *planner) leaving() int {
	return p.countIf(func(m *member) bool { return !m.live && m.holds })
}

func (p *planner) countIf(holds func(*member) bool) int {
	n := 0
	for _, m := range p.members {
		if holds(m) {
			n++
		}
	}
	return n
}

// at returns the replica on an ordinal, or nil.
func (p *planner) at(ordinal int) *member {
	if ordinal >= 0 && ordinal < len(p.members) && p.members[ordinal].Ordinal == ordinal {
		return p.members[ordinal]
	}
	i, found := slices.BinarySearchFunc(p.members, ordinal, func(m *member, ordinal int) int { return cmp.Compare(m.Ordinal, ordinal) })
	if !found {
		return nil
	}
	return p.members[i]
}

// find returns the replica of a name, or nil. The ordinal is a short cut: another controller's replicas may change theirs.
func (p *planner) find(name string, ordinal int) *member {
	if m := p.at(ordinal); m != nil && m.Name == name {
		return m
	}
	if p.creates() {
		return nil
	}
	if p.named == nil {
		p.named = make(map[string]*member, len(p.members))
		for _, m := range p.members {
			p.named[m.Name] = m
		}
	}
	return p.named[name]
}

func (p *planner) nameOf(ordinal int) string { return p.Name + "-" + strconv.Itoa(ordinal) }

// creates reports whether the planner, not another controller, makes the replicas.
func (p *planner) creates() bool { return p.Control == Own || p.Control == Granting }

// reached reports whether a moment has come, and otherwise plans to wake for it.
func (p *planner) reached(moment time.Time) bool {
	if !p.now.Before(moment) {
		return true
	}
	if p.out.Wake.IsZero() || moment.Before(p.out.Wake) {
		p.out.Wake = moment
	}
	return false
}

func (p *planner) skipped(name string) bool {
	until, named := p.Application.Skips[name]
	return named && !p.reached(until)
}

func (p *planner) step(action Action, m *member) {
	p.add(Step{Action: action, Name: m.Name, ID: m.ID, Ordinal: m.Ordinal, Revision: m.Revision, Member: m.Member})
}

// add doubles the list as it grows. Left to append, 2,000 steps are copied five times over.
func (p *planner) add(step Step) {
	if steps := p.out.Steps; len(steps) == cap(steps) {
		p.out.Steps = slices.Grow(steps, len(steps))
	}
	p.out.Steps = append(p.out.Steps, step)
}

func (p *planner) wait(w Wait) { p.out.Waits = append(p.out.Waits, w) }
