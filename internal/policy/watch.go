package policy

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/kinds"
	"changeover.dev/changeover/internal/plan"
	"changeover.dev/changeover/internal/pods"
)

// Concerned reads only the cache, which fails for no reason but shutdown.
func (Adapter) Concerned(ctx context.Context, cache client.Reader, changed metav1.Object) (concerned []string) {
	var concerns func(*v1alpha1.RolloutPolicy) bool
	switch changed := changed.(type) {
	case *pods.Pod:
		if policies, workload := around(ctx, cache, changed); workload != nil {
			for _, policy := range Claimants(policies, workload) {
				concerned = append(concerned, policy.Name)
			}
		}
		return concerned
	case *corev1.ResourceQuota:
		concerns = func(p *v1alpha1.RolloutPolicy) bool { return p.Spec.Drain != nil || p.Spec.GatesRollouts() }
	case *v1alpha1.RolloutPolicy:
		concerns = func(p *v1alpha1.RolloutPolicy) bool { return mayConflict(p, changed) }
	case client.Object:
		if !slices.Contains(kinds.Governable, kinds.NameOf(changed)) {
			return nil
		}
		top, _ := topOf(ctx, cache, changed)
		concerns = func(p *v1alpha1.RolloutPolicy) bool {
			return names(p, changed) || top != nil && names(p, top) || p.Spec.Target.Selector == nil && p.Spec.Target.Name == deploymentOf(changed)
		}
	}
	policies, _ := policiesIn(ctx, cache, changed.GetNamespace())
	for i := range policies {
		if concerns(&policies[i]) {
			concerned = append(concerned, policies[i].Name)
		}
	}
	return concerned
}

// mayConflict reports whether a change to another policy can begin or end a conflict.
func mayConflict(p, other *v1alpha1.RolloutPolicy) bool {
	a, b := &p.Spec.Target, &other.Spec.Target
	overlap := a.Kind == b.Kind && (a.Name == b.Name || a.Selector != nil || b.Selector != nil)
	// A workload that loses its own policy falls to a selector's.
	fallsToIt := a.Selector != nil && generality(other) == 0
	return overlap && (fallsToIt || other.Status.ObservedGeneration < other.Generation || p.Status.ObservedGeneration < p.Generation ||
		kinds.WaitsFor(&p.Status.Status, plan.TargetConflict))
}
