package operator

import (
	"context"
	"strings"
	"sync/atomic"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"changeover.dev/changeover/internal/engine"
	"changeover.dev/changeover/internal/pods"
)

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// runEngine gives the engine for one kind its workers and its events.
func (o *Options) runEngine(mgr manager.Manager, cluster *engine.Cluster, podCache *pods.Cache, adapter engine.Adapter) error {
	var started atomic.Pointer[queue]
	e := engine.New(cluster, adapter, func(key client.ObjectKey) {
		if q := started.Load(); q != nil {
			(*q).Add(reconcile.Request{NamespacedName: key})
		}
	})
	b := builder.ControllerManagedBy(mgr).Named(strings.ToLower(adapter.Kind())).For(adapter.New()).
		WithOptions(controller.Options{
			MaxConcurrentReconciles: o.Workers,
			RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](o.RetryBase, o.RetryMax),
		}).
		WatchesRawSource(source.Func(func(ctx context.Context, q queue) error {
			started.Store(&q)
			return podCache.OnChange(ctx, func(before, after *pods.Pod) { e.NoticePod(ctx, before, after) })
		}))
	notices := handler.Funcs{
		CreateFunc: func(ctx context.Context, c event.CreateEvent, _ queue) {
			if !c.IsInInitialList { // every object gets a first pass anyway
				e.Notice(ctx, nil, c.Object)
			}
		},
		UpdateFunc: func(ctx context.Context, u event.UpdateEvent, _ queue) { e.Notice(ctx, u.ObjectOld, u.ObjectNew) },
		DeleteFunc: func(ctx context.Context, d event.DeleteEvent, _ queue) { e.Notice(ctx, d.Object, nil) },
	}
	for _, watched := range cachedKinds() {
		b.Watches(watched, notices)
	}
	return b.Complete(e)
}
