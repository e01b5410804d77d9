package plan

import (
	"cmp"
	"slices"
	"time"
)

// situation is the first stage: the replicas of one level, each with its health.
type situation struct {
	*Snapshot
	now time.Time
	// out collects the plan. Every stage adds to its waits, and keeps its own fields of memory, which points into it.
	out    *Plan
	memory *Memory

	// replicas are in ordinal order. The marked ones have more to them than a revision and their health,
	// and are listed apart so that a plan for 10,000 sound replicas walks them only a few times.
	replicas, marked []*replica
	named            map[string]*replica
	// empty holds the groups that have no pods, by ordinal. They do not count as replicas.
	empty map[int]*Replica

	// parts holds the roles of the first level's groups, by their ordinals.
	parts map[int][]*situation
	// role is nil on the first level. group is also nil while the role's group is empty.
	role     *Role
	group    *replica
	siblings []*situation
	// bit stands for the role in a service.
	bit service
}

// classify reads the roles first, since a group's health is the sum of theirs.
func classify(s *Snapshot, now time.Time) []*situation {
	// Without its monotonic reading and zone, a time equals itself after a trip through JSON.
	now = now.Round(0).UTC()
	levels := make([]*situation, 1, 1+len(s.Roles))
	rolesOf, bits := map[int][]*situation{}, map[string]service{}
	for i := range s.Roles {
		role := &s.Roles[i]
		level := situationOf(role.Snapshot, role.Snapshot.Replicas, now)
		bits[role.Name] = cmp.Or(bits[role.Name], 1<<(len(bits)%63))
		level.role, level.bit, rolesOf[role.Group] = role, bits[role.Name], append(rolesOf[role.Group], level)
		levels = append(levels, level)
	}
	seen := s.Replicas
	if len(s.Roles) > 0 {
		seen = slices.Clone(seen)
		for i := range seen {
			sumUp(&seen[i], rolesOf[seen[i].Ordinal], s)
		}
	}
	levels[0] = situationOf(s, seen, now)
	levels[0].parts = rolesOf
	for _, level := range levels[1:] {
		level.group = levels[0].at(level.role.Group)
	}
	return levels
}

func situationOf(snapshot *Snapshot, seen []Replica, now time.Time) *situation {
	s := &situation{Snapshot: snapshot, now: now, out: &Plan{Memory: snapshot.Memory.Clone()}, replicas: make([]*replica, 0, len(seen))}
	s.memory, s.out.Memory.Failing, s.out.Memory.ShortSince = &s.out.Memory, nil, time.Time{}
	s.memory.Pulling, s.memory.Gangs, s.memory.GrowsClaims = snapshot.Pullers, snapshot.Gangs, snapshot.GrowsClaims
	all, sorted := make([]replica, len(seen)), true
	for i := range all {
		r := &all[i]
		if r.Replica = &seen[i]; r.Empty {
			s.empty = with(s.empty, r.Ordinal, r.Replica)
			continue
		}
		r.health, r.updated, r.cleared, r.holds = s.healthOf(r.Replica), r.Revision == s.Update, r.Eviction.Cleared || r.partCleared, s.holdsCapacity(r.Replica)
		if s.replicas = append(s.replicas, r); r.isMarked() {
			s.marked = append(s.marked, r)
		}
		sorted = sorted && (i == 0 || seen[i-1].Ordinal < r.Ordinal)
	}
	if !sorted {
		byOrdinal := func(a, b *replica) int { return cmp.Or(cmp.Compare(a.Ordinal, b.Ordinal), cmp.Compare(a.Name, b.Name)) }
		slices.SortFunc(s.replicas, byOrdinal)
		slices.SortFunc(s.marked, byOrdinal)
	}
	for _, ordinal := range s.Remove {
		if r := s.at(ordinal); r != nil {
			r.listed = true
		}
	}
	for _, stop := range s.memory.Stops {
		if r := s.find(stop.Name, stop.Ordinal); r != nil {
			r.stop = stop
		}
	}
	return s
}

func (s *situation) healthOf(r *Replica) health {
	switch {
	case r.Terminating:
		return terminating
	// An interchangeable replica that has lost a pod to a drain is not completed, since its replacement is on its way.
	case r.Failed && s.reached(s.graceEnd(r)) || r.Incomplete && !s.Stable && r.Eviction.Cleared:
		return failed
	case r.InPlace.Phase != NotInPlace:
		return updating
	case r.Ready && !r.Incomplete && s.reached(AvailableAt(r.Since, s.Rollout.MinReady)):
		return serving
	case r.Ready:
		return warming
	case r.servingParts > 0 && !s.yieldsQuota(r):
		return degraded
	case r.NeverReady:
		return starting
	default:
		return unready
	}
}

// AvailableAt is when a replica has been Ready for long enough, or zero where it need not wait.
// It adds a second because Kubernetes rounds its timestamps down.
func AvailableAt(readySince time.Time, minReady time.Duration) time.Time {
	if minReady == 0 {
		return time.Time{}
	}
	return readySince.Add(minReady + time.Second)
}

func (s *situation) holdsCapacity(r *Replica) bool {
	return !r.Finished && !r.Gated && (!r.Terminating || !s.Rollout.IgnoreTerminating && (r.Abandoned.IsZero() || !s.reached(r.Abandoned)))
}

// broken reports whether waiting is unlikely to bring a replica back.
func (s *situation) broken(r *replica) bool {
	switch r.health {
	case failed, starting:
		return true
	case updating:
		return r.InPlace.Phase != Leaving && (r.InPlace.Phase != Applied || !r.Ready && r.CrashLooping)
	case unready, degraded:
		return r.CrashLooping || !r.Since.IsZero() && s.reached(r.Since.Add(s.Rollout.BrokenAfter))
	default:
		return false
	}
}

// at returns the replica on an ordinal, or nil.
func (s *situation) at(ordinal int) *replica {
	if ordinal >= 0 && ordinal < len(s.replicas) && s.replicas[ordinal].Ordinal == ordinal {
		return s.replicas[ordinal]
	}
	if i, found := slices.BinarySearchFunc(s.replicas, ordinal, func(r *replica, ordinal int) int { return cmp.Compare(r.Ordinal, ordinal) }); found {
		return s.replicas[i]
	}
	return nil
}

// find returns the replica of a name, or nil. The ordinal is a short cut: another controller's replicas may have none.
func (s *situation) find(name string, ordinal int) *replica {
	if r := s.at(ordinal); r != nil && r.Name == name {
		return r
	}
	if s.named == nil && !s.creates() {
		for _, r := range s.replicas {
			s.named = with(s.named, r.Name, r)
		}
	}
	return s.named[name]
}

func (s *situation) count(chosen func(*replica) bool) int { return countOf(s.replicas, chosen) }

func (s *situation) has(one func(*replica) bool) bool { return slices.ContainsFunc(s.replicas, one) }

// reached reports whether a moment has come, and otherwise plans to wake for it.
func (s *situation) reached(moment time.Time) bool {
	if !s.now.Before(moment) {
		return true
	}
	if s.out.Wake.IsZero() || moment.Before(s.out.Wake) {
		s.out.Wake = moment
	}
	return false
}

func (s *situation) skipped(name string) bool {
	until, named := s.Application.Skips[name]
	return named && !s.reached(until)
}

func (s *situation) wait(w Wait) { s.out.Waits = append(s.out.Waits, w) }
