package policy

import (
	"context"
	"errors"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"changeover.dev/changeover/internal/engine"
	"changeover.dev/changeover/internal/pods"
	"changeover.dev/changeover/internal/undo"
)

// Sweeper undoes the marks that no policy claims, a namespace at a time. It needs no finalizer,
// so it also finds what a policy left that was deleted while the operator was down.
type Sweeper struct {
	*engine.Cluster
	Client client.Client
	Marked func(namespace string) []*pods.Pod
}

// Reconcile sweeps the namespace that the request names.
func (s Sweeper) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	namespace := request.Name
	workloads, err := undo.MarkedWorkloads(ctx, s.Cached, namespace)
	if err != nil {
		return reconcile.Result{}, err
	}
	// The cache finds the suspects, and the API server confirms them.
	marked := leftovers{pods: s.Marked(namespace), workloads: workloads}
	for _, reader := range []client.Reader{s.Cached, s.Direct} {
		if marked, err = marked.unclaimed(ctx, reader, namespace); err != nil {
			return reconcile.Result{}, err
		}
	}
	if err := s.Fence(); err != nil {
		return reconcile.Result{}, err
	}
	for _, pod := range marked.pods {
		err = errors.Join(err, undo.Pod(ctx, s.Client, pod))
	}
	lens := &pods.Lens{Now: s.Now()}
	for _, workload := range marked.workloads {
		if !undo.StandsIn(workload, s.Pods.OwnedBy(namespace, workload.GetUID()), lens) {
			err = errors.Join(err, undo.Object(ctx, s.Client, workload))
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
