package podset

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/revision"
)

// slot names one pod of a set.
type slot struct {
	revision        string
	ordinal, worker int
}

func (o *observation) podName(ordinal, worker int) string {
	name := o.PodSet.Name + "-" + strconv.Itoa(ordinal)
	if worker > 0 {
		name += "-w" + strconv.Itoa(worker)
	}
	return name
}

// identityLabels are on a replica's pods and on their claims.
func (o *observation) identityLabels(s slot) map[string]string {
	labels := map[string]string{
		v1alpha1.LabelPodSet: o.PodSet.Name, v1alpha1.LabelOrdinal: strconv.Itoa(s.ordinal), v1alpha1.LabelWorker: strconv.Itoa(s.worker),
	}
	if o.directions != nil {
		for _, key := range []string{v1alpha1.LabelGroupSet, v1alpha1.LabelGroup, v1alpha1.LabelRole} {
			labels[key] = o.Labels[key]
		}
	}
	return labels
}

func (o *observation) buildPod(t *revision.Templates, s slot) *corev1.Pod {
	pod := t.Pod(o.PodSet.Namespace, o.podName(s.ordinal, s.worker), s.worker)
	pod.OwnerReferences = []metav1.OwnerReference{o.owner.Reference()}
	metav1.SetMetaDataLabel(&pod.ObjectMeta, v1alpha1.LabelRevision, s.revision)
	maps.Copy(pod.Labels, o.identityLabels(s))

	if o.addressable(t.Workers > 0) {
		pod.Spec.Hostname, pod.Spec.Subdomain = pod.Name, o.serviceName()
	}
	if t.Workers > 0 {
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, v1alpha1.AnnotationSize, strconv.Itoa(t.Workers+1))
	}
	if o.directions != nil {
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, v1alpha1.AnnotationIncarnation, strconv.FormatInt(o.directions.Incarnation, 10))
	}
	gate := corev1.PodReadinessGate{ConditionType: v1alpha1.ReadinessGate}
	if o.rollout.InPlace == v1alpha1.InPlaceIfPossible && !slices.Contains(pod.Spec.ReadinessGates, gate) {
		pod.Spec.ReadinessGates = append(pod.Spec.ReadinessGates, gate)
	}
	// Ours come first, so that a container's own variables can refer to them.
	variables := o.variables(t, s)
	for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i := range containers {
			containers[i].Env = slices.Concat(variables, containers[i].Env)
		}
	}
	return pod
}

func (o *observation) variables(t *revision.Templates, s slot) []corev1.EnvVar {
	var variables []corev1.EnvVar
	if t.Workers > 0 {
		variables = []corev1.EnvVar{
			{Name: v1alpha1.EnvEntryAddress, Value: o.podName(s.ordinal, 0) + "." + o.serviceName() + "." + o.PodSet.Namespace},
			{Name: v1alpha1.EnvSize, Value: strconv.Itoa(t.Workers + 1)},
			{Name: v1alpha1.EnvWorkerIndex, Value: strconv.Itoa(s.worker)},
		}
	}
	if o.directions != nil {
		variables = append(variables, corev1.EnvVar{Name: v1alpha1.EnvGroupName, Value: o.Labels[v1alpha1.LabelGroupSet] + "-" + o.Labels[v1alpha1.LabelGroup]})
	}
	return variables
}

// addressable reports whether the set's pods have DNS names.
func (o *observation) addressable(workers bool) bool {
	return workers || o.Spec.Identity == v1alpha1.IdentityStable || o.directions != nil
}

func (o *observation) serviceName() string { return cmp.Or(o.Spec.ServiceName, o.PodSet.Name) }
