// Package groupset is the engine's adapter for GroupSets. Its replicas are groups, and it changes them
// only through their PodSets: it starts and stops them, and grants them leave to disrupt.
package groupset

import (
	"context"
	"iter"
	"maps"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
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

func (Adapter) Kind() string       { return v1alpha1.KindGroupSet }
func (Adapter) New() client.Object { return &v1alpha1.GroupSet{} }

func (Adapter) Status(object client.Object) *v1alpha1.Status {
	return &object.(*v1alpha1.GroupSet).Status.Status
}

func (Adapter) Concerned(_ context.Context, _ client.Reader, changed metav1.Object) []string {
	if name := changed.GetLabels()[v1alpha1.LabelGroupSet]; name != "" {
		return []string{name}
	}
	return nil
}

// Drains returns the status of the GroupSet that schedules a pod's evictions, or nil where none does.
// With unit Role that is left to the PodSets.
func (a Adapter) Drains(ctx context.Context, cache client.Reader, pod *pods.Pod) *v1alpha1.Status {
	for _, name := range a.Concerned(ctx, cache, pod) {
		var set v1alpha1.GroupSet
		err := cache.Get(ctx, client.ObjectKey{Namespace: pod.Namespace, Name: name}, &set, client.UnsafeDisableDeepCopy)
		if err == nil && set.Spec.Drain != nil && !set.ByRole() && set.DeletionTimestamp == nil {
			return &set.Status.Status
		}
	}
	return nil
}

// observation is one GroupSet with what it owns.
type observation struct {
	*engine.Workload
	set     *v1alpha1.GroupSet
	owner   engine.Set
	rollout v1alpha1.GroupSetRollout
	byRole  bool
	history *revision.History[revision.Group]
	// contents holds the revisions that have been read; nil for one that is gone.
	contents map[string]*revision.Group
	checks   map[v1alpha1.RoleName][]v1alpha1.Check
	groups   map[int]*group
	// ordinals are those of groups, in order.
	ordinals []int
	claims   []corev1.PersistentVolumeClaim
	// upkeep brings the PodSets in line with the spec.
	upkeep []upkeep
	// spreading says that an edit has yet to reach some PodSet.
	spreading bool
}

func (Adapter) Observe(ctx context.Context, r *engine.Reader, object client.Object) (*engine.View, error) {
	set := object.(*v1alpha1.GroupSet)
	o := &observation{
		set: set, owner: engine.Set{Object: set, Kind: v1alpha1.KindGroupSet, Label: v1alpha1.LabelGroupSet},
		rollout: ptr.Deref(set.Spec.Rollout, v1alpha1.GroupSetRollout{}), byRole: set.ByRole(),
		contents: map[string]*revision.Group{}, checks: checksByRole(set),
	}
	var err error
	if o.Workload, err = engine.NewWorkload(r, set, set.Name, set.Status.Progress); err != nil {
		return nil, err
	}
	if o.history, err = engine.ReadHistory(ctx, r, o.owner, revision.OfGroup(set.Spec.Roles), set.Status.UpdateRevision); err != nil {
		return nil, err
	}
	if err := o.readGroups(ctx, r); err != nil {
		return nil, err
	}
	if err := o.readClaims(ctx, r); err != nil {
		return nil, err
	}
	o.applySettings()
	for _, ordinal := range o.ordinals {
		o.observeGroup(o.groups[ordinal])
	}
	o.awaitAllAsks()
	o.Actions = map[plan.Action]engine.Action{
		plan.Create: o.create, plan.Complete: o.complete, plan.Remove: o.stop, plan.Permit: o.grant, plan.Withdraw: o.withdraw,
	}
	o.Try, o.Chores = o.try, o.chores
	return &engine.View{Workloads: []*engine.Workload{o.Workload}, Fill: o.fill}, nil
}

func (o *observation) readGroups(ctx context.Context, r *engine.Reader) error {
	var sets v1alpha1.PodSetList
	query := o.owner.Owned()
	if err := r.List(ctx, &sets, query); err != nil {
		return err
	}
	o.groups, query.Owners = map[int]*group{}, nil
	parts := make(map[types.UID]*part, len(sets.Items))
	for i := range sets.Items {
		set := &sets.Items[i]
		ordinal, err := strconv.Atoi(set.Labels[v1alpha1.LabelGroup])
		if err != nil || ordinal < 0 || set.Directions() == nil {
			continue // its labels have been edited; making it again will report its name as taken
		}
		if o.groups[ordinal] == nil {
			o.groups[ordinal] = &group{ordinal: ordinal}
		}
		parts[set.UID] = &part{PodSet: set, role: v1alpha1.RoleName(set.Labels[v1alpha1.LabelRole]), told: *set.Directions()}
		o.groups[ordinal].add(parts[set.UID])
		query.Owners = append(query.Owners, set.UID)
	}
	o.ordinals = slices.Sorted(maps.Keys(o.groups))
	all, err := r.Pods(ctx, query)
	for _, pod := range all {
		parts[pod.Owner.UID].pods = append(parts[pod.Owner.UID].pods, pod)
	}
	return err
}

func (o *observation) applySettings() {
	s, spec := &o.Snapshot, &o.set.Spec
	s.Stable, s.Wanted, s.Update = true, int(ptr.Deref(spec.Replicas, 1)), o.history.Update
	o.SetPace(&o.rollout.Pace)
	o.Application.Checks, o.Composite = spec.Checks, true
	if o.restartsGroups() {
		s.Restart.GracePeriod = spec.Restart.GracePeriod.Or(0)
	}
	if o.byRole {
		s.Control, s.Rollout.MaxSurge, s.Rollout.StepInterval = plan.Granting, &plan.Amount{}, 0
		o.Lens.Drains = spec.Drain == nil // to take off the marks of a drain block that is gone
	} else {
		s.Rollout.Steer, s.Rollout.MaxSurge = true, engine.Amount(o.rollout.MaxSurge)
		s.Rollout.Missing = o.history.Missing(&s.Memory)
		o.SetDrain(spec.Drain)
	}
	if wait := startCycle(spec.Roles); wait != nil {
		s.Rollout.Paused, o.Waits = true, append(o.Waits, *wait)
	}
	// Steps run side by side, and only read what is found here.
	o.content(s.Update)
	for _, name := range s.Memory.Revisions() {
		o.content(name)
	}
}

func (o *observation) restartsGroups() bool {
	return o.set.Spec.Restart != nil && o.set.Spec.Restart.Scope == v1alpha1.RestartGroup
}

// content returns nil for a revision that is not stored.
func (o *observation) content(name string) *revision.Group {
	if _, read := o.contents[name]; !read {
		o.contents[name] = nil
		if content, err := o.history.Content(name); err == nil {
			o.contents[name] = &content
		}
	}
	return o.contents[name]
}

// role returns the spec of a role, or nil for one that has been removed from it.
func (o *observation) role(name v1alpha1.RoleName) *v1alpha1.Role {
	if i := slices.IndexFunc(o.set.Spec.Roles, func(r v1alpha1.Role) bool { return r.Name == name }); i >= 0 {
		return &o.set.Spec.Roles[i]
	}
	return nil
}

// partsOf yields a role's PodSets, from the lowest group up.
func (o *observation) partsOf(role v1alpha1.RoleName) iter.Seq[*part] {
	return func(yield func(*part) bool) {
		for _, ordinal := range o.ordinals {
			if p := o.groups[ordinal].part(role); p != nil && !yield(p) {
				return
			}
		}
	}
}

func (o *observation) groupName(ordinal int) string { return o.set.Name + "-" + strconv.Itoa(ordinal) }
