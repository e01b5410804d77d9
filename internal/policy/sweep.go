package policy

import (
	"cmp"
	"context"
	"errors"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/engine"
	"changeover.dev/changeover/internal/pods"
	"changeover.dev/changeover/internal/undo"
)

// sweeper undoes the marks that no policy claims, a namespace at a time. It needs no finalizer,
// so it also finds what a policy left that was deleted while the operator was down.
type sweeper struct {
	*engine.Cluster
	client client.Client
	pods   *pods.Cache
}

// SetupSweeper adds the sweeper to a manager.
func SetupSweeper(mgr manager.Manager, cluster *engine.Cluster, podCache *pods.Cache) error {
	sweep := func(namespace string) reconcile.Request {
		return reconcile.Request{NamespacedName: client.ObjectKey{Name: namespace}}
	}
	its := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, changed client.Object) []reconcile.Request {
		return []reconcile.Request{sweep(changed.GetNamespace())}
	})
	marked := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, changed client.Object) []reconcile.Request {
		if changed.GetLabels()[v1alpha1.LabelMarked] == "" {
			return nil
		}
		return []reconcile.Request{sweep(changed.GetNamespace())}
	})
	return builder.ControllerManagedBy(mgr).Named("sweeper").
		Watches(&v1alpha1.RolloutPolicy{}, its).Watches(&appsv1.StatefulSet{}, marked).Watches(&appsv1.ReplicaSet{}, marked).
		WatchesRawSource(source.Func(func(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
			return podCache.OnChange(ctx, func(before, after *pods.Pod) {
				// A StatefulSet's pod has no mark once it is back, but that is what a stand-in waits for.
				if pod := cmp.Or(after, before); pod.Marked() || pod.Owner.Kind == v1alpha1.KindStatefulSet && pod.Serving() {
					queue.Add(sweep(pod.Namespace))
				}
			})
		})).
		Complete(sweeper{cluster, mgr.GetClient(), podCache})
}

func (s sweeper) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	namespace := request.Name
	workloads, err := undo.MarkedWorkloads(ctx, s.Cached, namespace)
	if err != nil {
		return reconcile.Result{}, err
	}
	// The cache finds the suspects, and the API server confirms them.
	marked := leftovers{pods: s.pods.Marked(namespace), workloads: workloads}
	for _, reader := range []client.Reader{s.Cached, s.Direct} {
		if marked, err = marked.unclaimed(ctx, reader, namespace); err != nil {
			return reconcile.Result{}, err
		}
	}
	if err := s.Fence(); err != nil {
		return reconcile.Result{}, err
	}
	for _, pod := range marked.pods {
		err = errors.Join(err, undo.Pod(ctx, s.client, pod))
	}
	lens := &pods.Lens{Now: s.Now()}
	for _, workload := range marked.workloads {
		if !undo.StandsIn(workload, s.pods.OwnedBy(namespace, workload.GetUID()), lens) {
			err = errors.Join(err, undo.Object(ctx, s.client, workload))
		}
	}
	if err != nil || lens.Wake.IsZero() {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: lens.Wake.Sub(lens.Now)}, nil
}

type leftovers struct {
	pods      []*pods.Pod
	workloads []client.Object
}

func (l leftovers) unclaimed(ctx context.Context, reader client.Reader, namespace string) (leftovers, error) {
	if len(l.pods)+len(l.workloads) == 0 {
		return l, nil
	}
	policies, err := policiesIn(ctx, reader, namespace)
	if err != nil {
		return l, err
	}
	claimed := func(workload client.Object, failure error) bool {
		err = errors.Join(err, failure)
		return governor(policies, workload) != nil
	}
	l.pods = slices.DeleteFunc(l.pods, func(pod *pods.Pod) bool { return pod.Terminating() || claimed(workloadOf(ctx, reader, pod)) })
	l.workloads = slices.DeleteFunc(l.workloads, func(workload client.Object) bool { return claimed(topOf(ctx, reader, workload)) })
	return l, err
}
