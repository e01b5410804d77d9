package groupset

import (
	"iter"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/plan"
	"changeover.dev/changeover/internal/pods"
	"changeover.dev/changeover/internal/revision"
)

// judgeReadiness needs every role to have its count of Ready replicas. A group whose roles have what they had before
// is only growing, and not broken, or a scale-out that finds no room would let an update stop every group at once.
func (o *observation) judgeReadiness(g *group, roles revision.Group, r *plan.Replica) {
	r.Ready, r.NeverReady, r.CrashLooping, r.Since = true, false, false, time.Time{}
	unreadySince, intact := o.Lens.Now, true
	available := map[v1alpha1.RoleName]bool{}
	for _, role := range roles.Roles {
		p := g.part(role.Name)
		if !g.started(p) || !p.fits(&role) {
			r.Ready, r.NeverReady, intact = false, r.NeverReady || !o.byRole, false
			continue
		}
		wanted, reached := int(o.replicas(g, role.Name, p)), pods.Reached(p.PodSet)
		had := min(wanted, int(ptr.Deref(reached, int32(wanted))))
		if !o.byRole && g.revision == mixedRevision && o.joining(p) {
			had = 0
		}
		replicas := o.replicasBut(p, wanted-had)
		ready, lapsed, starting := survey(replicas)
		r.CrashLooping = r.CrashLooping || slices.ContainsFunc(replicas, func(r plan.Replica) bool { return r.CrashLooping })
		if len(ready) >= wanted {
			if available[role.Name] = true; wanted > 0 {
				since := ready[wanted-1]
				available[role.Name] = o.Snapshot.Rollout.MinReady == 0 || p.heard() && int(p.Status.AvailableReplicas) >= wanted
				r.Since = slices.MaxFunc([]time.Time{r.Since, since}, time.Time.Compare)
			}
			continue
		}
		intact = intact && len(ready) >= had
		r.Ready, r.NeverReady = false, r.NeverReady || had > 0 && len(ready) == 0 && starting
		r.Starved = r.Starved || reached == nil && !o.byRole && p.starved()
		unreadySince = slices.MinFunc(append(lapsed, unreadySince), time.Time.Compare)
	}
	if !r.Ready {
		r.Since, r.Growing = unreadySince, intact && !o.byRole
	}
	o.findStartable(g, roles, available, r)
}

// replicasOf yields a part's replicas with their pods. It has a lens of its own, since their timers are the part's.
func (o *observation) replicasOf(p *part) iter.Seq2[plan.Replica, []*pods.Pod] {
	return func(yield func(plan.Replica, []*pods.Pod) bool) {
		lens := pods.Lens{Now: o.Lens.Now, Node: o.Lens.Node}
		for _, its := range pods.ByOrdinal(p.pods) {
			if !yield(lens.SetReplica(p.Name, its), its) {
				return
			}
		}
	}
}

// replicasBut leaves out up to so many replicas that a scale-out has added. Their troubles say nothing of the group's health.
func (o *observation) replicasBut(p *part, added int) (replicas []plan.Replica) {
	for r := range o.replicasOf(p) {
		replicas = append(replicas, r)
	}
	if added == 0 {
		return replicas
	}
	slices.SortStableFunc(replicas, func(a, b plan.Replica) int { return a.Created.Compare(b.Created) })
	return slices.DeleteFunc(replicas, func(r plan.Replica) bool {
		if added == 0 || !r.NeverReady {
			return false
		}
		added--
		return true
	})
}

// survey returns since when each of a part's replicas has been Ready, in order, and since when each has been in
// trouble, and whether none has ever been Ready.
func survey(replicas []plan.Replica) (ready, lapsed []time.Time, starting bool) {
	starting = true
	for _, r := range replicas {
		switch {
		case r.Ready:
			ready = append(ready, r.Since)
		case r.Terminating:
			starting = false
		case !r.NeverReady || r.Trouble != nil:
			lapsed, starting = append(lapsed, slices.MaxFunc([]time.Time{r.Since, r.Created}, time.Time.Compare)), starting && r.NeverReady
		}
	}
	slices.SortFunc(ready, time.Time.Compare)
	return ready, lapsed, starting
}
