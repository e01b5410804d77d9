package sim

import (
	"slices"

	"changeover.dev/changeover/internal/plan"
)

// Part is one PodSet of a GroupSet.
type Part struct {
	// Group is the name of the replica that it belongs to in the GroupSet's snapshot.
	Group, Role string
	Snapshot    plan.Snapshot
	Timing      Timing
}

func (w *workload) addPart(group *replica, p Part) {
	part := w.addWorkload(p.Snapshot, p.Timing)
	part.parent, part.role = w, p.Role
	group.parts = append(group.parts, part)
}

// addParts gives a group the PodSets that it lacks.
func (w *workload) addParts(group *replica) {
	for _, role := range w.roles {
		if slices.ContainsFunc(group.parts, func(part *workload) bool { return part.role == role.Role }) {
			continue
		}
		s := &role.Snapshot
		s.Name, s.Replicas, s.Memory, s.Rollout.Ungranted = group.Name+"-"+role.Role, nil, plan.Memory{}, w.spec.Control == plan.Granting
		if w.spec.Control == plan.Own {
			s.Update = group.Revision
		}
		w.addPart(group, role)
	}
}

// sumUp derives a group's standing from its PodSets.
func (w *workload) sumUp(group *replica) {
	if group.Terminating {
		return
	}
	ready, updated := !group.Incomplete, true
	group.Grant, group.Failed, group.CrashLooping = plan.Grant{}, false, false
	for _, part := range group.parts {
		stored := &part.status
		ready = ready && part.count((*replica).up) >= part.spec.Wanted
		for _, r := range part.replicas {
			updated = updated && r.Revision == part.spec.Update
			group.CrashLooping = group.CrashLooping || r.CrashLooping
		}
		group.Failed = group.Failed || stored.has(plan.GroupRestart)
		if w.spec.Control != plan.Granting {
			continue
		}
		granted, behind, g := !part.spec.Rollout.Ungranted, stored.generation != part.spec.Generation, &group.Grant
		g.Wanted = g.Wanted || part.wantsGrant()
		g.Urgent = g.Urgent || !granted && stored.has(plan.DrainGrant)
		g.Held = g.Held || granted || part.withdrawn > stored.generation
		g.Busy = g.Busy || granted && (behind || stored.state >= plan.Working && stored.reason != plan.Cordoned)
	}
	group.running = ready
	w.setReady(group, ready)
	if w.spec.Control == plan.Granting && updated {
		group.Revision = w.spec.Update
	}
}

func (s *status) has(reason plan.Reason) bool {
	return slices.ContainsFunc(s.waits, func(w plan.Wait) bool { return w.Reason == reason })
}

func (w *workload) wantsGrant() bool {
	return w.spec.Rollout.Ungranted && (w.status.has(plan.GrantPending) || w.status.has(plan.DrainGrant))
}

// grant gives the grant to the PodSets that wait for it, or takes it from all.
func (r *replica) grant(given bool) {
	for _, part := range r.parts {
		if given && part.wantsGrant() || !given && !part.spec.Rollout.Ungranted {
			part.spec.Rollout.Ungranted = !given
			part.spec.Generation++
			if !given {
				part.withdrawn = part.spec.Generation
			}
			part.touch()
		}
	}
}
