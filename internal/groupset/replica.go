package groupset

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/plan"
	"changeover.dev/changeover/internal/pods"
	"changeover.dev/changeover/internal/revision"
)

// mixedRevision stands for a group that is not known to run any one revision.
const mixedRevision = "mixed"

// observeGroup reads a group as one replica. Readiness comes from the pods, which are sooner than any status.
func (o *observation) observeGroup(g *group) {
	var all []*pods.Pod
	for _, p := range g.parts {
		all = append(all, p.pods...)
	}
	r := plan.Replica{Name: o.groupName(g.ordinal), Created: o.Lens.Now}
	if len(all) > 0 {
		r = o.Lens.Replica(r.Name, all)
	}
	g.revision, g.previous = o.revisionOf(g), g.annotation(v1alpha1.AnnotationPreviousGroupRevision)
	r.ID, r.Ordinal, r.Revision = fmt.Sprintf("%s/%d", r.Name, g.incarnation), g.ordinal, g.revision

	stopping := g.stopping()
	for _, p := range g.parts { // a crash may have come between the writes that stop or renew the group
		if !p.told.Stopped && (stopping || p.told.Incarnation < g.incarnation && (len(p.pods) == 0 || pods.Superseded(p.pods, g.incarnation))) {
			o.keep("stop PodSet "+p.Name, p, o.halted(p, p.told.Incarnation))
		}
	}
	renewed := pods.Superseded(all, g.incarnation)
	if renewed { // a partition may yet protect what its old pods run
		r.Revision = cmp.Or(g.previous, mixedRevision)
	}
	if r.Terminating = stopping || renewed; r.Terminating {
		if r.Ready = false; !stopping {
			r.Renewal, r.Finished = g.revision, false // it keeps its place while its last pods end
		}
		if slices.ContainsFunc(g.parts, func(p *part) bool { return !p.idle() }) {
			o.Add(r, all)
		}
		return
	}
	r.Finished, r.Abandoned, r.InPlace = false, time.Time{}, plan.InPlace{}
	r.Renewable = !o.byRole && pods.Superseded(all, g.incarnation+1)
	roles := o.rolesOf(g)
	o.judgeReadiness(g, roles, &r)
	o.observeParts(g, roles, &r)
	o.Add(r, all)
}

func (o *observation) revisionOf(g *group) string {
	if name := g.annotation(v1alpha1.AnnotationGroupRevision); name != "" && !o.byRole {
		return name
	}
	// A group that updates role by role has a revision only once every role has it.
	for _, role := range o.contents[o.history.Update].Roles {
		p := g.part(role.Name)
		if p == nil || !p.runs(role.Replica) || p.Status.ObservedGeneration != p.Generation || p.Status.UpdatedReplicas < p.Status.Replicas {
			if current := o.Snapshot.Memory.Current; current != o.history.Update {
				return cmp.Or(current, o.history.Update)
			} else if g.started(p) && p.Status.UpdatedReplicas < p.Status.Replicas {
				return mixedRevision
			}
		}
	}
	return o.history.Update
}

// rolesOf returns what the group should run. Where its revision is gone, that is what it runs now.
func (o *observation) rolesOf(g *group) revision.Group {
	if o.byRole {
		return *o.contents[o.history.Update]
	}
	if content := o.content(g.revision); content != nil {
		return *content
	}
	var running revision.Group
	for _, p := range g.parts {
		if g.started(p) {
			running.Roles = append(running.Roles, revision.Role{Name: p.role, Identity: p.Spec.Identity, Replica: revision.OfReplica(&p.Spec.ReplicaSpec)})
		}
	}
	return running
}

// replicas is the role's count, or else the one that an autoscaler has set on the part, which may be nil.
// A surge group has no autoscaler of its own, and must be able to stand in for the largest of the others.
func (o *observation) replicas(g *group, name v1alpha1.RoleName, p *part) int32 {
	if role := o.role(name); role != nil && role.Replicas != nil {
		return *role.Replicas
	}
	if p != nil {
		return ptr.Deref(p.Spec.Replicas, 1)
	}
	count := int32(1)
	if g.ordinal >= o.Snapshot.Wanted {
		for _, other := range o.groups {
			if sibling := other.part(name); sibling != nil {
				count = max(count, ptr.Deref(sibling.Spec.Replicas, 1))
			}
		}
	}
	return count
}

// observeParts keeps each PodSet in line, and gathers what they ask of the GroupSet.
func (o *observation) observeParts(g *group, roles revision.Group, r *plan.Replica) {
	for _, p := range g.parts {
		role := roles.Role(p.role)
		switch {
		case p.DeletionTimestamp != nil:
			continue
		case !p.fits(role):
			if role != nil || !o.spare(p, r) {
				o.retire(p)
			}
			continue
		case !g.started(p):
			continue
		}
		inLine := o.align(g, p, role)
		o.spreading = o.spreading || !inLine || p.Status.ObservedGeneration != p.Generation
		r.Failed = r.Failed || p.waitsFor(plan.GroupRestart)
		if o.byRole {
			p.noteGrant(&r.Grant, inLine)
		}
		switch {
		case !inLine:
			o.Waits = append(o.Waits, plan.Wait{Reason: plan.Scaling, Message: p.Name + ": being brought in line with the spec"})
		case p.atRest():
		case o.byRole || !p.waitsFor(plan.GrantPending):
			o.Waits = append(o.Waits, p.waits()...)
		case len(p.Spec.Remove) > 0:
			o.Waits = append(o.Waits, plan.Wait{Reason: plan.GrantPending, Message: p.Name +
				": its spec.remove would leave the group short, which only rollout.unit: Role allows; write that, or empty the list"})
		}
	}
}

// awaitAllAsks grants no new slot for an update until every PodSet has acted on the edit.
// Otherwise the group that happened to ask first would go first, not the highest.
func (o *observation) awaitAllAsks() {
	for i := range o.Snapshot.Replicas {
		if r := &o.Snapshot.Replicas[i]; o.spreading && r.Ready && !r.Grant.Held && !r.Grant.Urgent {
			r.Grant.Wanted = false
		}
	}
}
