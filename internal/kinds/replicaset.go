package kinds

import (
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"changeover.dev/changeover/api/v1alpha1"
)

var replicaSetKind = &Kind{
	GroupVersionKind: appsv1.SchemeGroupVersion.WithKind(v1alpha1.KindReplicaSet),
	Spellings:        []string{"replicaset", "replicasets", "rs"},
	New:              func() client.Object { return &appsv1.ReplicaSet{} },
	NewList:          func() client.ObjectList { return &appsv1.ReplicaSetList{} },
	Unversioned:      true,
	read: func(object client.Object) Object {
		set := object.(*appsv1.ReplicaSet)
		spec := &set.Spec
		wanted, observed := ptr.Deref(spec.Replicas, 1), set.Status.ObservedGeneration >= set.Generation
		return Object{
			Editor: templated{refusals{set}, &spec.Template}, Replicas: wanted, Parent: metav1.GetControllerOfNoCopy(set), selector: spec.Selector,
			TemplateLabels: []map[string]string{spec.Template.Labels}, Pace: v1alpha1.Pace{MinReadySeconds: spec.MinReadySeconds},
			Governed: Governed{Template: &spec.Template, Observed: observed, Settled: observed && set.Status.AvailableReplicas == wanted},
		}
	},
}
