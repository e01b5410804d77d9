package plan

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// sumUp gives a group the health of its roles. It is Ready once each role has its count of Ready replicas.
func sumUp(group *Replica, roles []*situation, set *Snapshot) {
	for _, role := range roles {
		role.siblings = roles
	}
	if group.Terminating || group.Empty {
		return
	}
	group.Growth = growthOfGroup(roles)
	group.Ready, group.growing, group.NeverReady, group.Since = !group.Incomplete, !group.Incomplete, false, time.Time{}
	troubles, wasReady := []time.Time(nil), false
	// The role that a quota cuts short need not be the one that is down, which may be waiting to start after it.
	lacksQuota, yetToServe := false, false
	for _, role := range roles {
		// A replica that is updated in place, or has yet to pass its afterReady hooks, may serve but makes no group whole.
		var ready []*replica
		up := 0
		for _, r := range role.replicas {
			if r.live() && r.Ready && r.health != failed {
				if up++; r.health != updating && (r.stop == nil || r.paid()) {
					ready = append(ready, r)
				}
			}
			wasReady, group.Crashed, group.Trouble = wasReady || !r.NeverReady, group.Crashed || r.Crashed, cmp.Or(group.Trouble, r.Trouble)
		}
		if group.servingParts += up; up > 0 {
			group.readyRoles |= role.bit
		}
		group.Failed = group.Failed || role.failsGroup() > 0
		if group.roleIdle = group.roleIdle || role.Wanted == 0 && !role.role.Retired; role.dismissed() || role.Wanted == 0 {
			continue
		}
		if len(ready) >= role.Wanted {
			slices.SortFunc(ready, func(a, b *replica) int { return cmp.Or(trueFirst(!a.paid(), !b.paid()), a.Since.Compare(b.Since)) })
			last := ready[role.Wanted-1]
			group.Since, group.partCleared = later(group.Since, last.Since), group.partCleared || last.paid()
			continue
		}
		group.Ready, group.roleDown = false, group.roleDown || up == 0
		missing := role.count((*replica).live) < role.Wanted
		// A replica that is lost gets the progress deadline to return, since a model may take longer than brokenAfter to load.
		patience := max(0, set.Rollout.ProgressDeadline-set.Rollout.BrokenAfter)
		if reached := role.role.Reached; reached == nil && (missing || role.has(func(r *replica) bool { return r.NeverReady || r.lacksPod() })) {
			group.NeverReady, patience, yetToServe = true, 0, yetToServe || up == 0
			group.Trouble = cmp.Or(group.Trouble, role.startAfter())
		} else if reached != nil && len(ready) >= *reached {
			continue // it lacks only the replicas of a scale-out, which says nothing of its health
		}
		lacksQuota = lacksQuota || role.role.Starved && missing || role.has(func(r *replica) bool { return r.live() && r.Starved })
		group.growing, role.memory.ShortSince = false, cmp.Or(role.Memory.ShortSince, role.now)
		// Beside a scale-out that has yet to start, a replica that never served is not broken, but the role is short all the same.
		grows := role.role.Reached != nil && *role.role.Reached < role.Wanted
		lost := role.lastLoss()
		group.refills = group.refills || missing && role.role.Reached != nil
		if missing || grows {
			troubles = append(troubles, lost.Add(patience))
		}
		for _, r := range role.replicas {
			if !r.live() || r.Ready || grows && r.NeverReady {
				continue
			}
			if group.CrashLooping = group.CrashLooping || r.CrashLooping; r.NeverReady {
				troubles = append(troubles, later(r.Renewed, role.memory.ShortSince).Add(patience))
			} else if r.lacksPod() && !r.Crashed {
				troubles = append(troubles, lost.Add(patience))
			} else {
				troubles = append(troubles, later(r.Since, role.memory.ShortSince))
			}
		}
	}
	if group.Ready {
		return
	}
	group.downForQuota = lacksQuota && group.roleDown && set.Control != ByRole
	group.Starved = group.downForQuota && yetToServe
	if group.Since, group.partCleared = (time.Time{}), false; len(troubles) > 0 {
		group.Since = slices.MinFunc(troubles, time.Time.Compare)
	}
	if group.neverWhole = group.NeverReady; group.servingParts == 0 {
		group.NeverReady = !wasReady
	}
}

// lastLoss is since when a short role has been waiting for a replica. Losses that overlap keep a role short
// for long, although none is late. So a new one counts from the last that was made good.
func (s *situation) lastLoss() time.Time {
	lost := s.memory.ShortSince
	for _, r := range s.replicas {
		lost = later(lost, r.Renewed)
	}
	return lost
}

// failsGroup counts the role's lost replicas, where a loss restarts its group. A role that is still forming has lost none.
func (s *situation) failsGroup() int {
	if !s.Restart.ByParent || !s.wasWholeAt(s.Wanted) {
		return 0
	}
	sound := func(r *replica) bool { return r.live() && !r.Failed }
	if !s.Stable {
		return max(0, s.Wanted-s.count(sound))
	}
	return countOf(s.OrdinalsOf(s.Wanted), func(ordinal int) bool { return !sound(s.at(ordinal)) })
}

// wasWholeAt reports whether the role has been whole on the places that it has now. An edit of remove moves a stable one's.
func (s *situation) wasWholeAt(size int) bool {
	return s.Memory.Whole && s.Memory.Size == size && (!s.Stable || slices.Equal(s.Memory.Listed, s.Remove))
}

// startAfter returns why a role that has yet to start must wait for another of its group, or nil.
func (s *situation) startAfter() *Wait {
	if len(s.role.StartAfter) == 0 || s.role.Reached != nil || s.has((*replica).live) {
		return nil
	}
	// A cleared replica counts, since a PDB may keep it until this role has started.
	serves := func(r *replica) bool { return r.health == serving }
	for _, other := range s.siblings {
		if slices.Contains(s.role.StartAfter, other.role.Name) && other.count(serves) < other.Wanted {
			return &Wait{Reason: StartAfter, Message: fmt.Sprintf("%s starts once all %d replicas of %s are available", s.Name, other.Wanted, other.Name)}
		}
	}
	return nil
}

func later(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }
