package policy

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/pods"
	"changeover.dev/changeover/internal/undo"
)

// Drains returns the status of the policy that schedules a pod's evictions, or nil where none does.
func (Adapter) Drains(ctx context.Context, cache client.Reader, pod *pods.Pod) *v1alpha1.Status {
	policies, workload := around(ctx, cache, pod)
	policy := governor(policies, workload)
	if policy == nil || policy.Spec.Drain == nil {
		return nil
	}
	for i := range policy.Status.Workloads {
		if w := &policy.Status.Workloads[i]; w.Name == workload.GetName() {
			return &v1alpha1.Status{Waiting: w.Waiting}
		}
	}
	return &policy.Status.Status
}

// Gates reports whether a new pod must wait for the planner to let it in. A ReplicaSet's must while it has
// a temporary replica: it replaces the evicted pod before its count is put back.
func Gates(ctx context.Context, cache client.Reader, pod *pods.Pod) bool {
	policies, workload := around(ctx, cache, pod)
	policy := governor(policies, workload)
	if policy == nil {
		return false
	}
	_, surging, _ := undo.ReadSurge(workload)
	return policy.Spec.CountsTerminating() || kindOf(workload) == v1alpha1.KindReplicaSet && surging
}
