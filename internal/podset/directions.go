package podset

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/engine"
	"changeover.dev/changeover/internal/plan"
	"changeover.dev/changeover/internal/pods"
)

// followDirections applies what the set's GroupSet tells it.
func (o *observation) followDirections(ctx context.Context, r *engine.Reader, its []*pods.Pod) error {
	s := &o.Snapshot
	earlier, err := o.earlierIncarnation(ctx, r, its)
	if err != nil {
		return err
	}
	if len(earlier) > 0 {
		o.Waits = append(o.Waits, plan.Wait{Reason: plan.Terminating, Message: fmt.Sprintf(
			"its group starts again once its old pods are gone; %s is one of them", slices.MinFunc(earlier, pods.ByName).Name)})
	}
	o.stopped = o.directions.Stopped || len(earlier) > 0
	s.Rollout.Ungranted, s.Rollout.Steer = !o.directions.Granted, !o.stopped
	if o.Lens.Drains = s.Drain != nil; s.Drain != nil {
		s.Drain.Granted = true
	}
	if grace, set := o.Annotations[v1alpha1.AnnotationGroupRestart]; set {
		s.Restart = plan.Restart{ByParent: true, GracePeriod: v1alpha1.Duration(grace).Or(0)}
	}
	if o.stopped {
		s.Wanted, s.Drain, s.Rollout.StepInterval, o.Application = 0, nil, 0, v1alpha1.Application{}
	}
	// A new group owes nothing to the last one. The memory given here follows from the directions alone,
	// so the planner has nothing to store before it acts.
	if seen := o.Status.Acknowledged; o.stopped || seen != nil && seen.Incarnation != o.directions.Incarnation {
		s.Memory = plan.Memory{Current: s.Update, Update: s.Update, Size: s.Wanted, Next: s.Memory.Next}
	}
	return nil
}

// reached lets the GroupSet tell a role that is growing from one that has lost a replica, or has never been whole.
func (o *observation) reached(available int32) *int32 {
	switch wanted := int32(o.Snapshot.Wanted); {
	case o.directions == nil || o.stopped:
		return nil
	case available >= wanted:
		return &wanted
	default:
		return pods.Reached(o.PodSet)
	}
}

// keepsRevisionName reports whether the set runs what it ran at its last status, and has not stored that.
// Then nothing else could show that a template spelled another way is still the same.
func (o *observation) keepsRevisionName() bool {
	seen := o.Status.Acknowledged
	return o.directions != nil && seen != nil && seen.Whole && seen.Incarnation == o.directions.Incarnation && o.Status.UpdateRevision != ""
}

// earlierIncarnation returns the pods that must be gone before the set makes any: its own, and then those of the other roles.
func (o *observation) earlierIncarnation(ctx context.Context, r *engine.Reader, its []*pods.Pod) ([]*pods.Pod, error) {
	if o.directions.Stopped || o.directions.Incarnation == 0 {
		return nil, nil
	}
	var err error
	if len(its) == 0 {
		its, err = o.podsOfGroup(ctx, r)
	}
	if !pods.Superseded(its, o.directions.Incarnation) {
		return nil, err
	}
	return its, err
}

func (o *observation) podsOfGroup(ctx context.Context, r *engine.Reader) ([]*pods.Pod, error) {
	query := engine.Query{Namespace: o.PodSet.Namespace, Owners: []types.UID{o.GroupSet().UID}, Selector: labels.SelectorFromValidatedSet(labels.Set{
		v1alpha1.LabelGroupSet: o.Labels[v1alpha1.LabelGroupSet], v1alpha1.LabelGroup: o.Labels[v1alpha1.LabelGroup],
	})}
	var roles v1alpha1.PodSetList
	if err := r.List(ctx, &roles, query); err != nil {
		return nil, err
	}
	query.Owners = nil
	for i := range roles.Items {
		query.Owners = append(query.Owners, roles.Items[i].UID)
	}
	return r.Pods(ctx, query)
}

// awaiting names the PodSets of a pod's group that wait for it to be gone.
func awaiting(ctx context.Context, cache client.Reader, pod *pods.Pod) []string {
	incarnation := pod.Incarnation()
	if incarnation < 0 {
		return nil
	}
	get := func(name string, object client.Object) bool {
		return cache.Get(ctx, client.ObjectKey{Namespace: pod.Namespace, Name: name}, object, client.UnsafeDisableDeepCopy) == nil
	}
	var parent v1alpha1.GroupSet
	if !get(pod.Labels[v1alpha1.LabelGroupSet], &parent) {
		return nil
	}
	var names []string
	for i := range parent.Spec.Roles {
		var set v1alpha1.PodSet
		if get(pods.SetOfRole(parent.Name+"-"+pod.Labels[v1alpha1.LabelGroup], parent.Spec.Roles[i].Name), &set) {
			if told := set.Directions(); told != nil && told.Incarnation > incarnation {
				names = append(names, set.Name)
			}
		}
	}
	return names
}

// haste follows from what the GroupSet waits for. One that updates whole groups goes by their pods,
// unless it has stopped the set or restarts the group on a failure.
func (o *observation) haste() engine.Haste {
	told, seen := o.directions, o.Status.Acknowledged
	switch {
	case told == nil:
		return engine.Usual
	case seen != nil && *seen == *told:
		return engine.Followed
	case told.Whole && !told.Stopped && !o.Snapshot.Restart.ByParent:
		return engine.Unhurried
	default:
		return engine.Awaited
	}
}
