package engine

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"changeover.dev/changeover/api/v1alpha1"
)

// NewTarget returns an empty workload of a kind that a policy can govern, and a pointer to its pod template.
func NewTarget(kind string) (client.Object, *corev1.PodTemplateSpec) {
	switch kind {
	case v1alpha1.KindDeployment:
		workload := &appsv1.Deployment{}
		return workload, &workload.Spec.Template
	case v1alpha1.KindStatefulSet:
		workload := &appsv1.StatefulSet{}
		return workload, &workload.Spec.Template
	default:
		workload := &appsv1.ReplicaSet{}
		return workload, &workload.Spec.Template
	}
}
