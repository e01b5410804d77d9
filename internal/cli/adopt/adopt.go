// Package adopt proposes the RolloutPolicy that fits a running workload.
package adopt

import (
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/cli/workload"
	"changeover.dev/changeover/internal/engine"
)

// Proposal is a policy, what it does in words, and what its user should know.
type Proposal struct {
	Policy   *v1alpha1.RolloutPolicy
	Summary  string
	Warnings []string
}

// Fit proposes a policy under which no pod restarts. With steer, it runs a StatefulSet's rollouts too.
func Fit(ctx context.Context, c client.Reader, object client.Object, steer bool) (*Proposal, error) {
	ref := workload.RefOf(object)
	p := &Proposal{Summary: "drains start the replacement first", Policy: &v1alpha1.RolloutPolicy{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: v1alpha1.KindRolloutPolicy},
		ObjectMeta: metav1.ObjectMeta{Namespace: ref.Namespace, Name: ref.Name},
		Spec: v1alpha1.RolloutPolicySpec{
			Target: v1alpha1.Target{Kind: ref.Kind, Name: ref.Name},
			Drain:  &v1alpha1.Drain{Strategy: v1alpha1.DrainSurge},
		},
	}}
	if set, ok := object.(*appsv1.StatefulSet); ok {
		if p.takeTurns(); steer {
			return p, p.steer(ctx, c, set)
		}
		return p, nil
	}
	obstacle, err := surgeObstacle(ctx, c, object)
	if obstacle != "" {
		p.takeTurns()
		p.Warnings = append(p.Warnings, obstacle+", so a drain cannot start the replacement first")
	}
	if deployment, ok := object.(*appsv1.Deployment); ok && deployment.Spec.Strategy.Type != appsv1.RecreateDeploymentStrategyType {
		p.Policy.Spec.Rollout = &v1alpha1.PolicyRollout{Pace: v1alpha1.Pace{TerminatingPods: v1alpha1.TerminatingPodsCount}}
		p.Summary += ", and rollouts count terminating pods"
	}
	return p, err
}

func (p *Proposal) takeTurns() {
	p.Policy.Spec.Drain.Strategy, p.Summary = v1alpha1.DrainBudget, "drains take turns"
}

func surgeObstacle(ctx context.Context, c client.Reader, object client.Object) (string, error) {
	if deployment, ok := object.(*appsv1.Deployment); ok && deployment.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType {
		return "its strategy is Recreate", nil
	}
	for _, volume := range workload.MemberOf(object).Template.Spec.Volumes {
		if volume.PersistentVolumeClaim == nil {
			continue
		}
		var claim corev1.PersistentVolumeClaim
		key := client.ObjectKey{Namespace: object.GetNamespace(), Name: volume.PersistentVolumeClaim.ClaimName}
		if err := c.Get(ctx, key, &claim); client.IgnoreNotFound(err) != nil {
			return "", err
		}
		if engine.Exclusive(&claim) {
			return fmt.Sprintf("its claim %s is %s", claim.Name, claim.Spec.AccessModes[0]), nil
		}
	}
	return "", nil
}

// steer carries the StatefulSet's own budget over.
func (p *Proposal) steer(ctx context.Context, c client.Reader, set *appsv1.StatefulSet) error {
	pace := v1alpha1.Pace{Limits: v1alpha1.Limits{MaxUnavailable: new(intstr.FromInt32(1))}}
	if update := set.Spec.UpdateStrategy.RollingUpdate; update != nil && update.MaxUnavailable != nil {
		pace.MaxUnavailable = update.MaxUnavailable
	}
	if partition := workload.OwnPartition(set); partition > 0 {
		pace.Partition = new(intstr.FromInt32(partition))
		p.Warnings = append(p.Warnings, "under OnDelete, a pod that dies returns at the newest revision whatever the partition")
	}
	outdated, err := Outdated(ctx, c, set)
	if pace.Paused = outdated > 0; pace.Paused {
		p.Warnings = append(p.Warnings, fmt.Sprintf("%d of its pods may be outdated, so the policy starts paused; to update them, run kubectl changeover resume %s",
			outdated, workload.RefOf(set).Arguments()))
	}
	p.Policy.Spec.Rollout = &v1alpha1.PolicyRollout{Pace: pace}
	p.Summary += fmt.Sprintf(", and the policy runs the rollouts with maxUnavailable %s", pace.MaxUnavailable)
	return err
}

// Outdated counts the pods that are not on a StatefulSet's newest revision: all of them while its status lags.
func Outdated(ctx context.Context, c client.Reader, set *appsv1.StatefulSet) (int, error) {
	pods, err := PodsOf(ctx, c, set)
	return len(slices.DeleteFunc(pods, func(pod corev1.Pod) bool {
		return set.Status.ObservedGeneration >= set.Generation && pod.Labels[appsv1.ControllerRevisionHashLabelKey] == set.Status.UpdateRevision
	})), err
}

// PodsOf lists the pods that a StatefulSet controls.
func PodsOf(ctx context.Context, c client.Reader, set *appsv1.StatefulSet) ([]corev1.Pod, error) {
	var pods corev1.PodList
	err := c.List(ctx, &pods, client.InNamespace(set.Namespace), client.MatchingLabelsSelector{Selector: workload.MemberOf(set).Selector})
	return slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return !metav1.IsControlledBy(&pod, set) }), err
}
