package plan

import (
	"cmp"
	"slices"
	"time"
)

// fate is what the spec asks of a replica.
type fate uint8

const (
	stays fate = iota
	// outdated replicas are to be updated.
	outdated
	// surplus replicas are to go, whatever their revision.
	surplus
)

// member is a replica with what the planner has found out about it.
// It holds what most passes ask, so that they need not walk the much larger replicas.
type member struct {
	*Replica
	fate fate
	// live replicas are not terminating, updated ones run the wanted revision, and holds says that one is in the footprint.
	live, updated, holds bool
	// available follows the plan's own picks, and wasAvailable does not.
	available, wasAvailable bool
	// cleared replicas may be evicted, and one that stands still serves, although it has paid for its slot or is growing.
	cleared, stands bool
	// home is true of all interchangeable replicas, and of stable ones on the wanted ordinals.
	home, listed, kept bool
	// pinned replicas stand in for a drained one, at that one's revision.
	pinned bool
	// taken says that this plan has disrupted the replica.
	taken bool
	stop  *Stop
	// hook is the one that the replica waits for.
	hook  *Hook
	drain *drain
}

func isLive(m *member) bool { return m.live }

func isRunning(m *member) bool { return m.live && m.holds }

// up reports whether the replica serves, if only at the size that it is growing from.
func (m *member) up() bool { return m.Ready || m.Growing }

// evicting reports whether a drain will take the replica, so that a rollout need not.
func (m *member) evicting() bool { return m.drain != nil && m.drain.asked }

// spent reports whether the replica has paid for its slot and has yet to go.
func (m *member) spent() bool {
	return m.live && (m.cleared || m.stop != nil && !m.stop.After)
}

func survey(s *Snapshot, now time.Time) *planner {
	// Without its monotonic reading and zone, a time equals itself after a trip through JSON.
	p := &planner{Snapshot: s, now: now.Round(0).UTC(), memory: s.Memory.clone()}
	p.memory.mend()
	all, sorted := make([]member, len(s.Replicas)), true
	p.members = make([]*member, len(all))
	for i := range all {
		m, r := &all[i], &s.Replicas[i]
		m.Replica, m.live, m.updated, m.cleared = r, !r.Terminating, r.Revision == s.Update, r.Eviction.Cleared
		m.holds, m.available = p.holdsCapacity(r), p.serves(m)
		if p.members[i] = m; marked(r) {
			p.marked = append(p.marked, m)
		}
		sorted = sorted && (i == 0 || s.Replicas[i-1].Ordinal < r.Ordinal)
	}
	if !sorted {
		slices.SortFunc(p.members, byOrdinal)
		slices.SortFunc(p.marked, byOrdinal)
	}
	for _, ordinal := range s.Remove {
		if m := p.at(ordinal); m != nil {
			m.listed = true
		}
	}
	for _, stop := range p.memory.Stops {
		if m := p.find(stop.Name, stop.Ordinal); m != nil {
			m.stop, m.available = stop, false
		}
	}
	return p
}

func byOrdinal(a, b *member) int {
	if a.Ordinal != b.Ordinal {
		return cmp.Compare(a.Ordinal, b.Ordinal)
	}
	return cmp.Compare(a.Name, b.Name)
}

func marked(r *Replica) bool {
	e := &r.Eviction
	return r.Failed || r.Incomplete || r.Starved || r.Gated || r.Renewal != "" || r.InPlace.Phase != NotInPlace || r.InPlace.Closed || r.Grant != Grant{} ||
		e.NodeDraining || e.Cleared || e.Detached || !e.Requested.IsZero() || !e.Used.IsZero()
}

func (p *planner) holdsCapacity(r *Replica) bool {
	if r.Finished || r.Gated {
		return false
	}
	return !r.Terminating || !p.Rollout.IgnoreTerminating && (r.Abandoned.IsZero() || !p.reached(r.Abandoned))
}

// serves reports whether the replica is available, hooks aside.
func (p *planner) serves(m *member) bool { return !m.cleared && p.proven(m) }

// proven reports whether the replica has been Ready for long enough.
func (p *planner) proven(m *member) bool {
	if !m.Ready || !m.live || m.Failed || m.Incomplete || m.InPlace.Phase != NotInPlace {
		return false
	}
	return p.reached(AvailableAt(m.Since, p.Rollout.MinReady))
}

// AvailableAt is when a replica has been Ready for long enough, or zero where it need not wait.
// It adds a second because Kubernetes rounds its timestamps down.
func AvailableAt(readySince time.Time, minReady time.Duration) time.Time {
	if minReady == 0 {
		return time.Time{}
	}
	return readySince.Add(minReady + time.Second)
}

// failed reports whether the replica can only be mended as a whole.
// An interchangeable one that has lost a pod to a drain is not completed, since its replacement is on its way.
func (p *planner) failed(m *member) bool {
	return m.Failed || m.Incomplete && !p.Stable && m.cleared
}

func (p *planner) broken(m *member) bool {
	if m.available {
		return false
	}
	if p.failed(m) || m.InPlace.Phase > Leaving && m.InPlace.Phase != Applied {
		return true
	}
	if m.up() || m.InPlace.Phase == Leaving {
		return false
	}
	return m.NeverReady || m.CrashLooping || p.reached(m.Since.Add(p.Rollout.BrokenAfter))
}
