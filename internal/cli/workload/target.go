package workload

import (
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/policy"
)

// Target is what a command names, with the objects that describe it.
type Target struct {
	Ref
	// Owner is the PodSet, GroupSet or RolloutPolicy that has the settings and the status.
	Owner client.Object
	// Members are a policy's workloads. Where the command names one, they are those that share its budget.
	Members []Member
	// PodSets belong to a GroupSet.
	PodSets []v1alpha1.PodSet
}

// UngovernedError says that no policy governs a workload.
type UngovernedError struct{ Ref }

func (e UngovernedError) Error() string {
	return fmt.Sprintf("no RolloutPolicy governs %s; attach one with: kubectl changeover adopt %s", e.Ref, e.Arguments())
}

// Find reads one of our objects, or a workload and the policy that governs it.
func Find(ctx context.Context, c client.Reader, ref Ref) (*Target, error) {
	named := New(ref.Kind)
	if err := c.Get(ctx, ref.Key(), named); err != nil {
		return nil, err
	}
	target := &Target{Ref: ref, Owner: named}
	switch owner := named.(type) {
	case *v1alpha1.PodSet:
		return target, nil
	case *v1alpha1.GroupSet:
		var sets v1alpha1.PodSetList
		err := c.List(ctx, &sets, client.InNamespace(ref.Namespace), client.MatchingLabels{v1alpha1.LabelGroupSet: ref.Name})
		target.PodSets = slices.DeleteFunc(sets.Items, func(set v1alpha1.PodSet) bool { return !metav1.IsControlledBy(&set, owner) })
		return target, err
	case *v1alpha1.RolloutPolicy:
		return target, target.findMembers(ctx, c)
	}
	policies, err := PoliciesOf(ctx, c, named)
	if err != nil {
		return nil, err
	}
	if len(policies) == 0 {
		return nil, UngovernedError{ref}
	}
	if target.Owner = policies[0]; policies[0].Spec.Target.Pooled {
		return target, target.findMembers(ctx, c)
	}
	target.Members = []Member{MemberOf(named)}
	return target, nil
}

// PoliciesOf returns the policies that match a workload, oldest first. More than one is a mistake that status names.
func PoliciesOf(ctx context.Context, c client.Reader, object client.Object) ([]*v1alpha1.RolloutPolicy, error) {
	var all v1alpha1.RolloutPolicyList
	err := c.List(ctx, &all, client.InNamespace(object.GetNamespace()))
	var policies []*v1alpha1.RolloutPolicy
	for i := range all.Items {
		if policy.Targets(&all.Items[i], object) {
			policies = append(policies, &all.Items[i])
		}
	}
	slices.SortStableFunc(policies, func(a, b *v1alpha1.RolloutPolicy) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	return policies, err
}

func (t *Target) findMembers(ctx context.Context, c client.Reader) error {
	options := []client.ListOption{client.InNamespace(t.Namespace)}
	if name := t.Policy().Spec.Target.Name; name != "" {
		options = append(options, client.MatchingFields{metav1.ObjectNameField: name})
	}
	candidates, err := List(ctx, c, t.Policy().Spec.Target.Kind, options...)
	for _, candidate := range candidates {
		if policy.Targets(t.Policy(), candidate) {
			t.Members = append(t.Members, MemberOf(candidate))
		}
	}
	return err
}

// Policy is the owner if that is a RolloutPolicy, and otherwise nil.
func (t *Target) Policy() *v1alpha1.RolloutPolicy {
	policy, _ := t.Owner.(*v1alpha1.RolloutPolicy)
	return policy
}

// Named returns the objects that hold the pod templates: the set, the named workload, or all of a named policy's.
func (t *Target) Named() []client.Object {
	if t.Policy() == nil {
		return []client.Object{t.Owner}
	}
	var named []client.Object
	for _, member := range t.Members {
		if t.Kind == v1alpha1.KindRolloutPolicy || member.GetName() == t.Name {
			named = append(named, member.Object)
		}
	}
	return named
}

// Reported is the part of the owner's status that all kinds share.
func (t *Target) Reported() v1alpha1.Status {
	switch owner := t.Owner.(type) {
	case *v1alpha1.PodSet:
		return owner.Status.Status
	case *v1alpha1.GroupSet:
		return owner.Status.Status
	default:
		return t.Policy().Status.Status
	}
}

// Budgets returns the operator's report on each budget of the target.
func (t *Target) Budgets() []v1alpha1.WorkloadStatus {
	switch owner := t.Owner.(type) {
	case *v1alpha1.PodSet:
		return []v1alpha1.WorkloadStatus{{Name: t.Name, Progress: owner.Status.Progress}}
	case *v1alpha1.GroupSet:
		return []v1alpha1.WorkloadStatus{{Name: t.Name, Progress: owner.Status.Progress}}
	}
	return slices.DeleteFunc(slices.Clone(t.Policy().Status.Workloads), func(entry v1alpha1.WorkloadStatus) bool {
		return t.Kind != v1alpha1.KindRolloutPolicy && !slices.ContainsFunc(entry.Members, func(m v1alpha1.Member) bool { return m.Name == t.Name })
	})
}

// Application returns the owner's leader, checks and hooks.
func (t *Target) Application() v1alpha1.Application {
	switch owner := t.Owner.(type) {
	case *v1alpha1.PodSet:
		return owner.Spec.Application
	case *v1alpha1.GroupSet:
		return v1alpha1.Application{Checks: owner.Spec.Checks}
	default:
		return t.Policy().Spec.Application
	}
}

// Rollout returns the owner's rollout settings, which are empty where it has none.
func (t *Target) Rollout() (v1alpha1.Pace, v1alpha1.Order) {
	switch owner := t.Owner.(type) {
	case *v1alpha1.PodSet:
		rollout := ptr.Deref(owner.Spec.Rollout, v1alpha1.PodSetRollout{})
		return rollout.Pace, rollout.Order
	case *v1alpha1.GroupSet:
		return ptr.Deref(owner.Spec.Rollout, v1alpha1.GroupSetRollout{}).Pace, v1alpha1.Order{}
	default:
		rollout := ptr.Deref(t.Policy().Spec.Rollout, v1alpha1.PolicyRollout{})
		return rollout.Pace, rollout.Order
	}
}

// Steers says whether the operator, and not Kubernetes, runs the target's rollouts.
func (t *Target) Steers() bool {
	policy := t.Policy()
	if policy == nil {
		return true
	}
	onDelete := len(t.Members) == 0 || slices.ContainsFunc(t.Members, func(m Member) bool {
		set, stateful := m.Object.(*appsv1.StatefulSet)
		return stateful && IsOnDelete(set)
	})
	return policy.Spec.Target.Kind == v1alpha1.KindStatefulSet && policy.Spec.Rollout != nil && onDelete
}

// podSelector matches at least the target's pods.
func (t *Target) podSelector() labels.Selector {
	switch {
	case t.Kind == v1alpha1.KindPodSet:
		return labels.SelectorFromSet(labels.Set{v1alpha1.LabelPodSet: t.Name})
	case t.Kind == v1alpha1.KindGroupSet:
		return labels.SelectorFromSet(labels.Set{v1alpha1.LabelGroupSet: t.Name})
	case len(t.Members) == 1 && (t.Kind != v1alpha1.KindRolloutPolicy || t.Policy().Spec.Target.Name != "") && !t.Policy().Spec.Target.Pooled:
		return t.Members[0].Selector
	default:
		return labels.Everything()
	}
}

// RefOfPod names the set or workload that runs a pod, if it is of a kind that we can manage.
func RefOfPod(pod *corev1.Pod) (Ref, bool) {
	ref := Ref{Namespace: pod.Namespace}
	switch owner := metav1.GetControllerOfNoCopy(pod); {
	case owner == nil:
	case owner.APIVersion == appsv1.SchemeGroupVersion.String():
		ref.Kind, ref.Name = MemberName(pod)
	case owner.APIVersion != v1alpha1.GroupVersion.String():
	case pod.Labels[v1alpha1.LabelGroupSet] != "":
		ref.Kind, ref.Name = v1alpha1.KindGroupSet, pod.Labels[v1alpha1.LabelGroupSet]
	default:
		ref.Kind, ref.Name = v1alpha1.KindPodSet, owner.Name
	}
	return ref, slices.Contains(Workloads, ref.Kind)
}
