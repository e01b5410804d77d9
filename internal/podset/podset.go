// Package podset is the engine's adapter for PodSets.
package podset

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/engine"
	"changeover.dev/changeover/internal/plan"
	"changeover.dev/changeover/internal/pods"
	"changeover.dev/changeover/internal/revision"
)

// Adapter implements engine.Adapter.
type Adapter struct{}

func (Adapter) Kind() string       { return v1alpha1.KindPodSet }
func (Adapter) New() client.Object { return &v1alpha1.PodSet{} }

func (Adapter) Status(object client.Object) *v1alpha1.Status {
	return &object.(*v1alpha1.PodSet).Status.Status
}

func (Adapter) Concerned(ctx context.Context, cache client.Reader, changed metav1.Object) []string {
	if pod, isPod := changed.(*pods.Pod); isPod && ownedBySet(pod) {
		return append(awaiting(ctx, cache, pod), pod.Owner.Name)
	} else if name := changed.GetLabels()[v1alpha1.LabelPodSet]; !isPod && name != "" {
		return []string{name}
	}
	return nil
}

func ownedBySet(pod *pods.Pod) bool {
	return pod.Owner.Kind == v1alpha1.KindPodSet && pod.Owner.APIVersion == v1alpha1.GroupVersion.String()
}

// Drains returns the status of the PodSet that schedules a pod's evictions, or nil where none does.
func (Adapter) Drains(ctx context.Context, cache client.Reader, pod *pods.Pod) *v1alpha1.Status {
	if !ownedBySet(pod) {
		return nil
	}
	var set v1alpha1.PodSet
	err := cache.Get(ctx, client.ObjectKey{Namespace: pod.Namespace, Name: pod.Owner.Name}, &set, client.UnsafeDisableDeepCopy)
	if err != nil || set.UID != pod.Owner.UID || set.Spec.Drain == nil || set.DeletionTimestamp != nil {
		return nil
	}
	return &set.Status.Status
}

// observation is one PodSet with what it owns.
type observation struct {
	*v1alpha1.PodSet
	*engine.Workload
	owner      engine.Set
	rollout    *v1alpha1.PodSetRollout
	directions *v1alpha1.Directions
	// stopped says that its GroupSet wants no pod of it now.
	stopped   bool
	templates *templates
	services  []corev1.Service
	claims    []corev1.PersistentVolumeClaim
}

func (Adapter) Observe(ctx context.Context, r *engine.Reader, object client.Object) (*engine.View, error) {
	set := object.(*v1alpha1.PodSet)
	o := &observation{
		PodSet: set, owner: engine.Set{Object: set, Kind: v1alpha1.KindPodSet, Label: v1alpha1.LabelPodSet},
		rollout: ptr.To(ptr.Deref(set.Spec.Rollout, v1alpha1.PodSetRollout{})), directions: set.Directions(),
	}
	var err error
	if o.Workload, err = engine.NewWorkload(r, set, set.Name, set.Status.Progress); err != nil {
		return nil, err
	}
	history, err := engine.ReadHistory(ctx, r, o.owner, revision.OfReplica(&set.Spec.ReplicaSpec), set.Status.UpdateRevision)
	if err != nil {
		return nil, err
	}
	if o.keepsRevisionName() {
		history.Update = set.Status.UpdateRevision
	}
	o.templates = &templates{history: history}
	its, err := r.Pods(ctx, o.owner.Owned())
	if err != nil {
		return nil, err
	}
	if err := o.readServicesAndClaims(ctx, r); err != nil {
		return nil, err
	}
	self := v1alpha1.Predecessor{Kind: v1alpha1.KindPodSet, Name: set.Name}
	if err := o.SetAfter(ctx, r, self, o.rollout.After, set.Spec.Template.Metadata.Labels); err != nil {
		return nil, err
	}
	o.applySettings()
	if o.directions != nil {
		if err := o.followDirections(ctx, r, its); err != nil {
			return nil, err
		}
	}
	o.Snapshot.Rollout.Missing = history.Missing(&o.Snapshot.Memory)
	o.addReplicas(its)
	o.Snapshot.Rollout.SurgeFirst = o.surgesFirst()
	o.Actions = map[plan.Action]engine.Action{plan.Create: o.create, plan.Complete: o.complete}
	o.Try, o.Change, o.Chores = o.try, o.change, o.chores
	return &engine.View{
		Workloads: []*engine.Workload{o.Workload},
		Haste:     o.haste(),
		Fill: func(object client.Object, reports []engine.Report) {
			status := &object.(*v1alpha1.PodSet).Status
			status.Progress, status.Selector, status.Acknowledged = reports[0].Progress, o.owner.Selector(), o.directions
			status.ReachedReplicas = o.reached(status.AvailableReplicas)
		},
	}, nil
}

func (o *observation) applySettings() {
	s, spec := &o.Snapshot, &o.Spec
	s.Stable = spec.Identity == v1alpha1.IdentityStable
	s.Wanted, s.Update = int(ptr.Deref(spec.Replicas, 1)), o.templates.history.Update
	s.Remove = ordinalsOf(spec.Remove)
	o.SetPace(&o.rollout.Pace)
	o.SetOrder(&o.rollout.Order)
	o.SetDrain(spec.Drain)
	s.Rollout.Steer, s.Rollout.MaxSurge, s.Rollout.HoldScaleIn = true, engine.Amount(o.rollout.MaxSurge), o.rollout.HoldScaleIn
	if spec.Restart != nil {
		s.Restart.GracePeriod = spec.Restart.GracePeriod.Or(0)
	}
	o.Application, o.Composite = spec.Application, spec.Workers != nil || slices.ContainsFunc(s.Memory.Revisions(), o.templates.hasWorkers)
}

func (o *observation) surgesFirst() bool {
	if o.rollout.SurgeFirst != v1alpha1.SurgeFirstOnResourceChange {
		return o.rollout.SurgeFirst == v1alpha1.SurgeFirstAlways
	}
	resized := func(from string) bool {
		return from != "" && from != o.Snapshot.Update && !o.templates.sameResources(from)
	}
	return resized(o.Snapshot.Memory.Current) ||
		slices.ContainsFunc(o.Snapshot.Replicas, func(r plan.Replica) bool { return resized(r.Revision) })
}

func (o *observation) chores(p *plan.Plan) (before, after []engine.Chore) {
	before, after = engine.HistoryChores(o.owner, o.templates.history, o.Spec.RevisionHistoryLimit, &o.Snapshot)
	if o.directions != nil && o.directions.Whole {
		before = nil // it makes pods only from its spec, and its GroupSet keeps the history
	}
	marks, deletions := o.claimChores(p)
	return append(before, marks...), slices.Concat(after, deletions, o.serviceChores())
}

func (o *observation) readServicesAndClaims(ctx context.Context, r *engine.Reader) error {
	var services corev1.ServiceList
	if err := r.List(ctx, &services, o.owner.Owned()); err != nil {
		return err
	}
	o.services = services.Items
	if o.Spec.Identity != v1alpha1.IdentityStable {
		return nil
	}
	// A claim has no controller, since it outlives the set unless the retention policy says otherwise.
	var claims corev1.PersistentVolumeClaimList
	err := r.List(ctx, &claims, engine.Query{Namespace: o.PodSet.Namespace, Selector: o.owner.Owned().Selector})
	o.claims = slices.DeleteFunc(claims.Items, func(c corev1.PersistentVolumeClaim) bool {
		return c.Labels[v1alpha1.LabelManagedBy] != v1alpha1.ManagedBy
	})
	return err
}
