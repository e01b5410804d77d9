package groupset

import (
	"fmt"
	"slices"
	"time"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/plan"
	"changeover.dev/changeover/internal/pods"
	"changeover.dev/changeover/internal/revision"
)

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
			o.keep("stop PodSet "+p.Name, p, p.halted(p.told.Incarnation))
		}
	}
	renewed := pods.Superseded(all, g.incarnation)
	if renewed { // a partition may yet protect what its old pods run
		r.Revision = g.previous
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
			p.noteAsk(&r.Grant)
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
