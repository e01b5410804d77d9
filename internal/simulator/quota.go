package simulator

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
)

// usage is what a pod takes of a quota's count of pods, or of its requests.
func usage(pod *corev1.Pod, name corev1.ResourceName) (sum resource.Quantity) {
	if name == corev1.ResourcePods {
		return *resource.NewQuantity(1, resource.DecimalSI)
	}
	for i := range pod.Spec.Containers {
		sum.Add(pod.Spec.Containers[i].Resources.Requests[corev1.ResourceName(strings.TrimPrefix(string(name), "requests."))])
	}
	return sum
}

func (w *World) checkQuotas(pod *corev1.Pod) error {
	for _, quota := range All[*corev1.ResourceQuota](w.Server) {
		for _, name := range slices.Sorted(maps.Keys(quota.Status.Hard)) {
			hard, used, asked := quota.Status.Hard[name], quota.Status.Used[name], usage(pod, name)
			total := used.DeepCopy()
			if total.Add(asked); !asked.IsZero() && total.Cmp(hard) > 0 {
				return apierrors.NewForbidden(resourceOf(pod), pod.Name,
					fmt.Errorf("exceeded quota: %s, used: %s=%s, limited: %[2]s=%[4]s", quota.Name, name, &used, &hard))
			}
		}
	}
	return nil
}

// charge adds to a quota's status and takes from it, so that one that was loaded still counts the pods that were not.
func (w *World) charge(c Change) {
	counts := func(object any) bool {
		pod, isPod := object.(*corev1.Pod)
		return isPod && !finished(pod)
	}
	if counts(c.Before) == counts(c.After) {
		return
	}
	for _, quota := range All[*corev1.ResourceQuota](w.Server) {
		Edit(w, Kubernetes, quota, func(quota *corev1.ResourceQuota) {
			for name, used := range quota.Status.Used {
				amount := usage(c.Object().(*corev1.Pod), name)
				if counts(c.Before) {
					amount.Neg()
				}
				used.Add(amount)
				quota.Status.Used[name] = used
			}
		})
	}
}
