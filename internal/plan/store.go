package plan

import (
	"maps"
	"math"
	"slices"
	"time"
)

func (m Memory) clone() Memory {
	m.Kept, m.KeptOn = slices.Clone(m.Kept), maps.Clone(m.KeptOn)
	m.Failing = maps.Clone(m.Failing)
	if m.Domain != nil {
		domain := *m.Domain
		domain.Ordinals = slices.Clone(domain.Ordinals)
		m.Domain = &domain
	}
	moves, stops := m.Moves, m.Stops
	m.Moves, m.Stops = nil, nil
	for _, move := range moves {
		if move != nil {
			m.Moves = append(m.Moves, new(*move))
		}
	}
	for _, stop := range stops {
		if stop != nil {
			own := *stop
			own.Done, own.Saved = slices.Clone(stop.Done), maps.Clone(stop.Saved)
			m.Stops = append(m.Stops, &own)
		}
	}
	return m
}

func (move *Move) equal(other *Move) bool {
	if other == nil {
		return false
	}
	a, b := *move, *other
	a.Heir, b.Heir = nil, nil
	return a == b && sameNumber(move.Heir, other.Heir)
}

func (s *Stop) equal(other *Stop) bool {
	return other != nil && s.Name == other.Name && s.ID == other.ID && s.Ordinal == other.Ordinal && s.After == other.After &&
		s.Since.Equal(other.Since) && slices.Equal(s.Done, other.Done) && maps.Equal(s.Saved, other.Saved)
}

// sameInEssence leaves out Next and Progress, which may be stored late.
// It is written out because reflection would take longer than the rest of a small plan.
func (m *Memory) sameInEssence(o *Memory) bool {
	return m.Current == o.Current && m.Update == o.Update && m.Size == o.Size && m.Began.Equal(o.Began) &&
		slices.Equal(m.Kept, o.Kept) && maps.Equal(m.KeptOn, o.KeptOn) && sameNumber(m.Spare, o.Spare) && m.Whole == o.Whole &&
		m.LastRemoval.Equal(o.LastRemoval) && m.LastStop.Equal(o.LastStop) &&
		m.HandOff.From == o.HandOff.From && m.HandOff.Since.Equal(o.HandOff.Since) && m.Domain.equal(o.Domain) &&
		slices.EqualFunc(m.Moves, o.Moves, (*Move).equal) && slices.EqualFunc(m.Stops, o.Stops, (*Stop).equal) &&
		maps.EqualFunc(m.Failing, o.Failing, time.Time.Equal) && m.Restarts == o.Restarts && m.LastRestart.Equal(o.LastRestart)
}

func sameNumber(a, b *int) bool { return a == b || a != nil && b != nil && *a == *b }

func (d *Domain) equal(o *Domain) bool {
	return d == o || d != nil && o != nil && d.Name == o.Name && d.From == o.From && slices.Equal(d.Ordinals, o.Ordinals)
}

const (
	// These bounds are far beyond what the API allows, and keep a damaged memory from exhausting the process.
	maxSize    = 50_000
	maxOrdinal = math.MaxInt / 2
)

// mend forgets numbers that the planner cannot have stored.
func (m *Memory) mend() {
	absurd := func(ordinal int) bool { return ordinal < 0 || ordinal > maxOrdinal }
	if m.Size < 0 || m.Size > maxSize {
		m.Size = 0
	}
	if absurd(m.Next) {
		m.Next = 0
	}
	m.Kept = slices.DeleteFunc(m.Kept, func(ordinal int) bool { return ordinal != unassigned && absurd(ordinal) })
	m.Moves = slices.DeleteFunc(m.Moves, func(move *Move) bool { return move.Heir != nil && absurd(*move.Heir) })
}
