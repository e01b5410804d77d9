package pods

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"changeover.dev/changeover/api/v1alpha1"
)

// Condition returns a pod's condition, or an empty one.
func Condition(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	for i := range pod.Status.Conditions {
		if pod.Status.Conditions[i].Type == kind {
			return pod.Status.Conditions[i]
		}
	}
	return corev1.PodCondition{}
}

// Finished reports whether a pod has ended for good.
func Finished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded
}

// Gated reports whether our scheduling gate is on a pod.
func Gated(pod *corev1.Pod) bool {
	return slices.Contains(pod.Spec.SchedulingGates, corev1.PodSchedulingGate{Name: v1alpha1.SchedulingGate})
}

// Stuck reports whether a container waits for something other than its ordinary start.
func Stuck(waiting *corev1.ContainerStateWaiting) bool {
	return waiting != nil && !slices.Contains([]string{"", "ContainerCreating", "PodInitializing"}, waiting.Reason)
}

// Restarts sums the restarts of a pod's containers. An init container that is retried has not restarted.
func Restarts(pod *corev1.Pod) int {
	sum := 0
	for i := range pod.Status.ContainerStatuses {
		sum += int(pod.Status.ContainerStatuses[i].RestartCount)
	}
	return sum
}
