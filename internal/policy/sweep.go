package policy

import (
	"context"
	"errors"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/clusterpolicy"
	"changeover.dev/changeover/internal/engine"
	"changeover.dev/changeover/internal/kinds"
	"changeover.dev/changeover/internal/plan"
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
	marked := s.Marked(namespace)
	failures := s.anchor(ctx, marked)
	// The cache finds the suspects, and the API server confirms them.
	marked = slices.DeleteFunc(marked, (*pods.Pod).Stranded)
	for _, reader := range []client.Reader{s.Cached, s.Direct} {
		if len(marked)+len(workloads) == 0 {
			return afterSweep(failures, 0)
		}
		policies, err := policiesIn(ctx, reader, namespace)
		claimed := func(workload client.Object, failure error) bool {
			err = errors.Join(err, failure)
			return governor(policies, workload) != nil || s.awaitsPolicy(ctx, policies, workload)
		}
		marked = slices.DeleteFunc(marked, func(pod *pods.Pod) bool { return pod.Terminating() || claimed(workloadOf(ctx, reader, pod)) })
		workloads = slices.DeleteFunc(workloads, func(workload client.Object) bool { return claimed(topOf(ctx, reader, workload)) })
		if err != nil {
			return reconcile.Result{}, err
		}
	}
	if err := s.Fence(); err != nil {
		return reconcile.Result{}, err
	}
	for _, pod := range marked {
		failures = append(failures, undo.Pod(ctx, s.Client, pod))
	}
	lens := &pods.Lens{Now: s.Now()}
	for _, workload := range workloads {
		if !undo.StandsIn(workload, s.Pods.OwnedBy(namespace, workload.GetUID()), lens) {
			failures = append(failures, undo.Object(ctx, s.Client, workload))
		}
	}
	return afterSweep(failures, max(0, lens.Wake.Sub(lens.Now)))
}

// afterSweep says when to sweep again. A conflict only shows that the cache is behind, which is no fault to log.
func afterSweep(failures []error, wake time.Duration) (reconcile.Result, error) {
	if slices.ContainsFunc(failures, apierrors.IsConflict) {
		wake = time.Second
	}
	if err := errors.Join(slices.DeleteFunc(failures, apierrors.IsConflict)...); err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: wake}, nil
}

// awaitsPolicy reports whether a workload is about to pass to another policy. To release a Deployment meanwhile would roll it out in a freeze.
func (s Sweeper) awaitsPolicy(ctx context.Context, policies []v1alpha1.RolloutPolicy, workload client.Object) bool {
	if workload == nil {
		return false
	}
	if next := Claimants(policies, workload); len(next) > 0 {
		return !kinds.WaitsFor(&next[0].Status.Status, plan.TargetUnsuitable)
	}
	selecting, _ := clusterpolicy.Selecting(ctx, s.Cached, workload) // the cache fails only at shutdown
	return clusterpolicy.PolicyFor(selecting, workload) != nil
}

// anchor keeps cluster-autoscaler from evicting the pods that a set has left behind. One that adopts them makes them movable again.
func (s Sweeper) anchor(ctx context.Context, marked []*pods.Pod) (failures []error) {
	for _, pod := range marked {
		if !pod.Stranded() {
			continue
		} else if err := s.Fence(); err != nil {
			return append(failures, err)
		}
		edit := pod.SetMovable(false)
		failures = append(failures, client.IgnoreNotFound(s.Client.Patch(ctx, edit.Stub(), edit.Patch())))
	}
	return failures
}
