package groupset

import (
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/engine"
)

func statusOf(object client.Object) *v1alpha1.Status {
	return &object.(*v1alpha1.GroupSet).Status.Status
}

func (o *observation) fill(object client.Object, reports []engine.Report) {
	status := &object.(*v1alpha1.GroupSet).Status
	status.Progress, status.Selector, status.Roles = reports[0].Progress, o.owner.Selector(), nil
	timings := ptr.Deref(status.Timings, v1alpha1.Timings{})
	groupStop := timings.StopMilliseconds
	for i := range o.library.group(o.Snapshot.Update).Roles {
		wanted := &o.library.group(o.Snapshot.Update).Roles[i]
		role := v1alpha1.RoleStatus{Name: string(wanted.Name)}
		for p := range o.partsOf(wanted.Name) {
			if p.wanted == nil {
				continue
			}
			w, counts := o.Roles[p.index], reports[0].Roles[p.index]
			if !o.library.same(p, w.Snapshot.Update, wanted) && w.Outdated {
				counts.UpdatedReplicas = 0
			}
			if role.Add(counts); w.Group < o.Snapshot.Wanted {
				role.WantedReplicas += *p.wanted.Spec.Replicas
			}
			// The slowest stop of a replica stands in for that of a group until one has been seen.
			stop := ptr.Deref(p.Status.Timings, v1alpha1.Timings{}).StopMilliseconds
			if groupStop == nil && stop != nil && *stop >= ptr.Deref(timings.StopMilliseconds, 0) {
				timings.StopMilliseconds, status.Timings = new(*stop), &timings
			}
		}
		status.Roles = append(status.Roles, role)
	}
}
