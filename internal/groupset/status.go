package groupset

import (
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/engine"
	"changeover.dev/changeover/internal/plan"
	"changeover.dev/changeover/internal/pods"
)

func (o *observation) fill(object client.Object, reports []engine.Report) {
	status := &object.(*v1alpha1.GroupSet).Status
	status.Progress, status.Selector, status.Roles = reports[0].Progress, o.owner.Selector(), nil
	if timings := ptr.Deref(status.Timings, v1alpha1.Timings{}); timings.StopMilliseconds == nil {
		if timings.StopMilliseconds = o.slowestStop(); timings.StopMilliseconds != nil {
			status.Timings = &timings
		}
	}
	for _, wanted := range o.contents[o.history.Update].Roles {
		role := v1alpha1.RoleStatus{Name: string(wanted.Name)}
		for _, g := range o.groups {
			p := g.part(wanted.Name)
			if p == nil {
				continue
			}
			counts := p.Status.Counts
			if p.told.Whole && !p.heard() {
				counts = o.count(p)
			} else if p.Status.ObservedGeneration != p.Generation {
				counts.UpdatedReplicas = 0
			}
			if !p.runs(wanted.Replica) {
				counts.UpdatedReplicas = 0
			}
			if role.Add(counts); g.ordinal < o.Snapshot.Wanted {
				role.WantedReplicas += ptr.Deref(p.Spec.Replicas, 1)
			}
		}
		status.Roles = append(status.Roles, role)
	}
}

// count goes by the pods of a part whose own status may lag for a while. They all run its templates, unless they are on their way out.
func (o *observation) count(p *part) (counts v1alpha1.Counts) {
	for r, its := range o.replicasOf(p) {
		if r.Terminating || pods.Superseded(its, p.told.Incarnation) {
			counts.TerminatingReplicas++
			continue
		}
		if counts.Replicas++; r.Ready && !o.Lens.Now.Before(plan.AvailableAt(r.Since, o.Snapshot.Rollout.MinReady)) {
			counts.AvailableReplicas++
		}
	}
	counts.UpdatedReplicas = counts.Replicas
	return counts
}

// slowestStop stands in for the stop time of a group until one has been seen. It is nil where no replica has stopped either.
func (o *observation) slowestStop() *int64 {
	var slowest *int64
	for _, g := range o.groups {
		for _, p := range g.parts {
			if stop := ptr.Deref(p.Status.Timings, v1alpha1.Timings{}).StopMilliseconds; stop != nil && *stop >= ptr.Deref(slowest, 0) {
				slowest = new(*stop)
			}
		}
	}
	return slowest
}
