package policy

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/pods"
)

// The functions here read only the cache, which fails for no reason but shutdown. So they have no errors to return.

func (Adapter) Concerned(ctx context.Context, cache client.Reader, pod *pods.Pod) []string {
	policies, workload := around(ctx, cache, pod)
	if workload == nil {
		return nil
	}
	var concerned []string
	for _, policy := range claimants(policies, workload) {
		concerned = append(concerned, policy.Name)
	}
	return concerned
}

func (Adapter) Watch(b *builder.Builder, cache client.Reader) {
	those := func(chosen func(context.Context, *v1alpha1.RolloutPolicy, client.Object) bool) handler.EventHandler {
		return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, changed client.Object) []reconcile.Request {
			policies, _ := policiesIn(ctx, cache, changed.GetNamespace())
			var requests []reconcile.Request
			for i := range policies {
				if chosen(ctx, &policies[i], changed) {
					requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&policies[i])})
				}
			}
			return requests
		})
	}
	naming := those(func(ctx context.Context, policy *v1alpha1.RolloutPolicy, changed client.Object) bool {
		if names(policy, changed) {
			return true
		}
		if policy.Spec.Target.Selector == nil {
			return policy.Spec.Target.Name == deploymentOf(changed)
		}
		top, _ := topOf(ctx, cache, changed)
		return top != nil && names(policy, top)
	})
	b.Watches(&appsv1.Deployment{}, naming).Watches(&appsv1.StatefulSet{}, naming).Watches(&appsv1.ReplicaSet{}, naming).
		Watches(&corev1.ResourceQuota{}, those(func(_ context.Context, policy *v1alpha1.RolloutPolicy, _ client.Object) bool {
			return policy.Spec.Drain != nil || policy.Spec.CountsTerminating()
		})).
		Watches(&v1alpha1.RolloutPolicy{}, those(func(_ context.Context, policy *v1alpha1.RolloutPolicy, changed client.Object) bool {
			return mayOverlap(&policy.Spec.Target, &changed.(*v1alpha1.RolloutPolicy).Spec.Target)
		}), builder.WithPredicates(predicate.GenerationChangedPredicate{}))
}

func mayOverlap(a, b *v1alpha1.Target) bool {
	return a.Kind == b.Kind && (a.Name == b.Name || a.Selector != nil || b.Selector != nil)
}
