package plan

import (
	"cmp"
	"slices"
	"time"
)

// starvedYouth is the age up to which a partial replica may be removed to free its quota.
const starvedYouth = 10 * time.Minute

// feedOne leaves the quota to one of the replicas that it has left partial. With room for 3 pods, two replicas
// of 3 could otherwise hold 2 and 1 for good. The others were never available, so their going costs no budget.
func (p *planner) feedOne() {
	var starved []*member
	for _, m := range p.marked {
		if m.Starved && m.live && !m.taken && m.fate == stays {
			starved = append(starved, m)
		}
	}
	if len(starved) == 0 {
		return
	}
	// One that has been partial for long may be serving all the same, or only seem never to have been whole, as after a restore.
	settled := func(m *member) bool { return p.now.Sub(m.Created) >= starvedYouth }
	p.fed = slices.MinFunc(starved, func(a, b *member) int { return cmp.Or(byNeed(a.home, a.updated, b), trueFirst(settled(a), settled(b))) })
	for _, m := range starved {
		if m != p.fed && !settled(m) {
			p.remove(m)
		}
	}
}

// byNeed puts homes before temporary replicas, and what is known to have fitted before the wanted revision.
func byNeed(home, updated bool, other *member) int {
	return cmp.Or(trueFirst(home, other.home), trueFirst(!updated, !other.updated))
}

// wouldStarve reports whether a new replica would take quota from one that needs it no less.
func (p *planner) wouldStarve(ordinal int, revision string) bool {
	return p.fed != nil && byNeed(!p.Stable || p.isHome(ordinal), revision == p.Update, p.fed) >= 0
}
