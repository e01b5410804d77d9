package plan

import (
	"cmp"
	"slices"
)

// addInterchangeable creates the drains' replacements, then the protected replicas', then updated ones.
func (p *planner) addInterchangeable() {
	missing := max(p.budget.Wanted-p.countIf(p.keeper), p.vacancies())
	if missing <= 0 {
		// No replica is made for a place under a hold that a scale-in has made needless.
		p.memory.Kept = slices.DeleteFunc(p.memory.Kept, p.vacant)
		p.advanceNext()
		return
	}
	steps, fresh := len(p.out.Steps), p.freshOrdinals()
	add := func(ordinal int, revision string, forDrain bool) {
		if missing--; !p.createAt(ordinal, revision, forDrain) {
			missing = 0
		}
	}
	needy, inherited := p.nameHeirs(missing, fresh)
	for _, d := range needy {
		if missing > 0 {
			add(*d.Heir, cmp.Or(d.pin, p.Update), d.surging)
		}
	}
	for i, ordinal := range p.memory.Kept {
		if missing > 0 && p.vacant(ordinal) && !inherited[ordinal] {
			if !p.unborn(ordinal) {
				p.memory.Kept[i] = fresh()
				p.keepOn(p.memory.Kept[i], p.keptOn(ordinal))
			}
			add(p.memory.Kept[i], p.keptOn(ordinal), false)
		}
	}
	for missing > 0 {
		add(fresh(), p.Update, false)
	}
	p.inheritStops(p.out.Steps[steps:])
	if len(p.out.Steps) == steps {
		p.advanceNext()
	}
}

// nameHeirs returns the drains that lack a replacement, and gives each of those an ordinal. It also returns the protected
// ordinals that they stand for, and leaves room for the other protected replicas that are lost.
func (p *planner) nameHeirs(missing int, fresh func() int) (needy []*drain, inherited map[int]bool) {
	if len(p.drains) == 0 {
		return nil, nil
	}
	inherited, kept := map[int]bool{}, setOf(p.memory.Kept)
	for _, ordinal := range p.memory.Kept {
		if p.vacant(ordinal) {
			missing--
		}
	}
	for _, d := range p.drains {
		if d.heir(p) != nil || d.from != nil && p.keeper(d.from) {
			continue
		}
		if !kept[d.Ordinal] || !p.vacant(d.Ordinal) {
			if missing--; missing < 0 {
				continue
			}
		}
		if d.Heir == nil || !p.unborn(*d.Heir) {
			d.Heir = new(fresh())
		}
		if kept[d.Ordinal] {
			inherited[d.Ordinal], d.pin = true, p.keptOn(d.Ordinal)
		}
		needy = append(needy, d)
	}
	return needy, inherited
}

func (p *planner) vacant(ordinal int) bool {
	m := p.at(ordinal)
	return m == nil || !m.live || m.listed
}

// unborn reports whether no replica has had this ordinal yet.
func (p *planner) unborn(ordinal int) bool { return ordinal >= p.memory.Next && p.at(ordinal) == nil }

// freshOrdinals yields unused ordinals. It fills gaps above Memory.Next, so that a new process repeats
// a create that may still be on its way instead of adding to it.
func (p *planner) freshOrdinals() func() int {
	promised := slices.Concat(p.Remove, p.memory.Kept)
	for _, move := range p.memory.Moves {
		if move.Heir != nil {
			promised = append(promised, *move.Heir)
		}
	}
	next := p.memory.Next
	reserved := setOf(slices.DeleteFunc(promised, func(ordinal int) bool { return ordinal < next }))
	return func() int {
		for reserved[next] || p.at(next) != nil {
			next++
		}
		next++
		return next - 1
	}
}

// advanceNext retires the ordinals that have been used.
func (p *planner) advanceNext() {
	if n := len(p.members); n > 0 && p.Control == Own && !p.Stable {
		p.memory.Next = max(p.memory.Next, p.members[n-1].Ordinal+1)
	}
}
