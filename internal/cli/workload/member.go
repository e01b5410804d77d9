package workload

import (
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"changeover.dev/changeover/api/v1alpha1"
)

// Member is what a Deployment, a StatefulSet and a ReplicaSet have in common.
type Member struct {
	client.Object
	Replicas        int
	MinReadySeconds int32
	Selector        labels.Selector
	// Template points into the object.
	Template *corev1.PodTemplateSpec
	// Settled is true when Kubernetes has no rollout of its own left to do.
	Settled bool
}

// MemberOf reads a Deployment, StatefulSet or ReplicaSet.
func MemberOf(object client.Object) Member {
	member := Member{Object: object}
	var (
		replicas *int32
		selector *metav1.LabelSelector
	)
	switch w := object.(type) {
	case *appsv1.Deployment:
		replicas, selector, member.Template, member.MinReadySeconds = w.Spec.Replicas, w.Spec.Selector, &w.Spec.Template, w.Spec.MinReadySeconds
		wanted := ptr.Deref(replicas, 1)
		member.Settled = w.Status.ObservedGeneration >= w.Generation &&
			w.Status.Replicas == wanted && w.Status.UpdatedReplicas == wanted && w.Status.AvailableReplicas == wanted
	case *appsv1.StatefulSet:
		replicas, selector, member.Template, member.MinReadySeconds = w.Spec.Replicas, w.Spec.Selector, &w.Spec.Template, w.Spec.MinReadySeconds
		wanted := ptr.Deref(replicas, 1)
		member.Settled = w.Status.ObservedGeneration >= w.Generation && w.Status.Replicas == wanted && w.Status.ReadyReplicas == wanted &&
			(IsOnDelete(w) || w.Status.UpdatedReplicas >= wanted-OwnPartition(w))
	case *appsv1.ReplicaSet:
		replicas, selector, member.Template, member.MinReadySeconds = w.Spec.Replicas, w.Spec.Selector, &w.Spec.Template, w.Spec.MinReadySeconds
		member.Settled = w.Status.ObservedGeneration >= w.Generation && w.Status.AvailableReplicas == ptr.Deref(replicas, 1)
	}
	member.Replicas = int(ptr.Deref(replicas, 1))
	member.Selector = selectorOf(selector)
	return member
}

// IsOnDelete says whether Kubernetes leaves a StatefulSet's rollouts to someone else.
func IsOnDelete(set *appsv1.StatefulSet) bool {
	return set.Spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType
}

// OwnPartition is the partition in a StatefulSet's own update strategy.
func OwnPartition(set *appsv1.StatefulSet) int32 {
	if update := set.Spec.UpdateStrategy.RollingUpdate; update != nil {
		return ptr.Deref(update.Partition, 0)
	}
	return 0
}

// MemberName is the Deployment, StatefulSet or ReplicaSet that runs a pod, judged by the pod alone.
func MemberName(pod *corev1.Pod) (kind, name string) {
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil || owner.APIVersion != appsv1.SchemeGroupVersion.String() {
		return "", ""
	}
	if hash := pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]; owner.Kind == v1alpha1.KindReplicaSet {
		if deployment, ok := strings.CutSuffix(owner.Name, "-"+hash); ok {
			return v1alpha1.KindDeployment, deployment
		}
	}
	return owner.Kind, owner.Name
}

// selectorOf matches nothing where the selector is absent or malformed.
func selectorOf(selector *metav1.LabelSelector) labels.Selector {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return labels.Nothing()
	}
	return parsed
}
