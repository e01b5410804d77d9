package podset

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/engine"
	"changeover.dev/changeover/internal/pods"
)

// serviceChores keeps the headless Service for as long as any pod has a DNS name under it.
func (o *Observation) serviceChores() []engine.Chore {
	workers := o.set.Spec.Workers != nil || slices.ContainsFunc(o.Pods, func(its []*pods.Pod) bool { return its[0].Size > 1 })
	switch needed := o.addressable(workers) && o.set.Spec.ServiceName == ""; {
	case needed && len(o.owned.Services) == 0:
		return []engine.Chore{{Name: "create Service " + o.set.Name, Do: o.createService}}
	case !needed && len(o.owned.Services) > 0:
		return []engine.Chore{engine.DeleteChore("Service", &o.owned.Services[0])}
	default:
		return nil
	}
}

func (o *Observation) createService(ctx context.Context, w *engine.Writer) error {
	service := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{
			Name: o.set.Name, Namespace: o.set.Namespace, OwnerReferences: []metav1.OwnerReference{o.owner.Reference()},
			Labels: map[string]string{v1alpha1.LabelPodSet: o.set.Name, v1alpha1.LabelManagedBy: v1alpha1.ManagedBy},
		},
		Spec: corev1.ServiceSpec{
			ClusterIP: corev1.ClusterIPNone,
			Selector:  map[string]string{v1alpha1.LabelPodSet: o.set.Name},
			// Peers must find each other before they can become Ready.
			PublishNotReadyAddresses: true,
		},
	}
	err := w.Create(ctx, service)
	var holder corev1.Service
	if !apierrors.IsAlreadyExists(err) || w.Direct.Get(ctx, client.ObjectKeyFromObject(service), &holder) != nil || metav1.IsControlledBy(&holder, o.set) {
		return err
	}
	return nameTaken("Service", service.Name, metav1.GetControllerOf(&holder), "delete it, or create the set with a serviceName")
}
