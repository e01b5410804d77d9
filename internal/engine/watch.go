package engine

import (
	"context"
	"reflect"
	"strings"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/plan"
	"changeover.dev/changeover/internal/pods"
)

// Queue is a controller's work queue.
type Queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// Setup adds the engine for one kind to a manager.
func Setup(mgr manager.Manager, cluster *Cluster, adapter Adapter) error {
	var queue atomic.Pointer[Queue]
	e := &engine{Cluster: cluster, adapter: adapter, trackers: newTrackers()}
	e.wake = func(key client.ObjectKey) {
		if started := queue.Load(); started != nil {
			(*started).Add(reconcile.Request{NamespacedName: key})
		}
	}
	if cluster.engines == nil {
		cluster.engines = map[reflect.Type]*engine{}
	}
	cluster.engines[reflect.TypeOf(adapter.New())] = e
	b := builder.ControllerManagedBy(mgr).Named(strings.ToLower(adapter.Kind())).For(adapter.New()).
		WithOptions(controller.Options{
			MaxConcurrentReconciles: cluster.Workers,
			RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](cluster.RetryBase, cluster.RetryMax),
		}).
		WatchesRawSource(source.Func(func(ctx context.Context, q Queue) error {
			queue.Store(&q)
			return cluster.WatchPods(ctx, func(pod *pods.Pod) { e.podChanged(ctx, pod) })
		})).
		Watches(&corev1.Node{}, e.onChange(e.nodeChanged), builder.WithPredicates(nodeTurns)).
		Watches(&corev1.ResourceQuota{}, e.onChange(e.quotaChanged)).
		Watches(&policyv1.PodDisruptionBudget{}, e.onChange(e.budgetChanged))
	for _, tier := range []client.Object{&v1alpha1.PodSet{}, &v1alpha1.GroupSet{}, &v1alpha1.RolloutPolicy{}} {
		b.Watches(tier, e.onChange(e.tierChanged))
	}
	adapter.Watch(b, cluster.Cached)
	return b.Complete(e)
}

// WatchPods calls changed for both sides of each change that matters to a plan. It returns once all pods are known.
func (c *Cluster) WatchPods(ctx context.Context, changed func(*pods.Pod)) error {
	if !cache.WaitForCacheSync(ctx.Done(), c.Pods.Synced) {
		return ctx.Err()
	}
	return c.Pods.OnChange(func(before, after *pods.Pod) {
		if after != nil && (before == nil || after.Differs(before)) {
			changed(after)
		}
		if before != nil && (after == nil || before.Owner != after.Owner) {
			changed(before)
		}
	})
}

// suspect has an object's own engine read it afresh. A PodSet at rest would otherwise
// never learn of directions whose event was lost, and its GroupSet would wait for good.
func (c *Cluster) suspect(object client.Object) {
	if e, key := c.engines[reflect.TypeOf(object)], client.ObjectKeyFromObject(object); e != nil {
		e.trackers.of(key, c).suspected.Store(true)
		e.wake(key)
	}
}

func (e *engine) onChange(changed func(context.Context, client.Object)) handler.EventHandler {
	return handler.Funcs{
		CreateFunc: func(ctx context.Context, c event.CreateEvent, _ Queue) {
			if !c.IsInInitialList {
				changed(ctx, c.Object)
			}
		},
		UpdateFunc: func(ctx context.Context, u event.UpdateEvent, _ Queue) { changed(ctx, u.ObjectNew) },
		DeleteFunc: func(ctx context.Context, d event.DeleteEvent, _ Queue) { changed(ctx, d.Object) },
	}
}

func (e *engine) podChanged(ctx context.Context, pod *pods.Pod) {
	for _, name := range e.adapter.Concerned(ctx, e.Cached, pod) {
		key := client.ObjectKey{Namespace: pod.Namespace, Name: name}
		e.wake(key)
		e.trackers.stir(key)
	}
}

// nodeTurns leaves out heartbeats.
var nodeTurns = predicate.Funcs{UpdateFunc: func(u event.UpdateEvent) bool {
	before, after := u.ObjectOld.(*corev1.Node), u.ObjectNew.(*corev1.Node)
	return pods.Draining(before) != pods.Draining(after) || pods.Lost(before) != pods.Lost(after) || predicate.LabelChangedPredicate{}.Update(u)
}}

func (e *engine) nodeChanged(ctx context.Context, node client.Object) {
	for _, pod := range e.Pods.OnNode(node.GetName()) {
		e.podChanged(ctx, pod)
	}
}

func (e *engine) quotaChanged(_ context.Context, quota client.Object) {
	for _, t := range e.trackers.in(quota.GetNamespace()) {
		if t.retries.hasten(plan.QuotaExceeded) {
			e.wake(t.key)
		}
	}
}

func (e *engine) budgetChanged(_ context.Context, pdb client.Object) {
	for _, t := range e.trackers.in(pdb.GetNamespace()) {
		t.retries.hasten(plan.EvictionRefused)
		e.wake(t.key)
	}
}

// tierChanged wakes the objects that roll out after another.
func (e *engine) tierChanged(_ context.Context, tier client.Object) {
	for _, t := range e.trackers.in(tier.GetNamespace()) {
		if t.follows.Load() {
			e.wake(t.key)
		}
	}
}
