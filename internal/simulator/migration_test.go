package simulator

import (
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/kinds"
	"changeover.dev/changeover/internal/plan"
)

func TestAMigratingSetMakesNoPodUntilItsStatefulSetIsGone(t *testing.T) {
	w := New(epoch)
	defer w.Close()
	w.Start()
	apply := func(object client.Object) {
		if err := w.Apply(object); err != nil {
			t.Fatal(err)
		}
		w.Run(5 * time.Minute)
	}
	apply(rolling(2, "v1")["StatefulSet"][1])

	// The third name is free, as it would be after a scale-in of the StatefulSet.
	set := rolling(3, "v1")["PodSet"][0].(*v1alpha1.PodSet)
	set.Spec.Identity, set.Annotations = v1alpha1.IdentityStable, map[string]string{v1alpha1.AnnotationMigrating: "{}"}
	apply(set)
	status := &All[*v1alpha1.PodSet](w.Server)[0].Status
	if pods := All[*corev1.Pod](w.Server); len(pods) != 2 || !kinds.WaitsFor(&status.Status, plan.Migrating) || status.UpdateRevision == "" {
		t.Fatalf("there are %d pods, and the status is %+v; want 2 and Migrating", len(pods), status)
	}

	w.Delete(User, All[*appsv1.StatefulSet](w.Server)[0])
	w.Run(10 * time.Second)
	if status := All[*v1alpha1.PodSet](w.Server)[0].Status; status.AvailableReplicas != 3 || len(status.Waiting) > 0 {
		t.Errorf("once the StatefulSet is gone, the status is %+v", status)
	}
}
