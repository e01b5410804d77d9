package podset

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/engine"
	"changeover.dev/changeover/internal/plan"
)

func TestTheClaimOfASurgeReplicaThatReturnsIsKept(t *testing.T) {
	set := &v1alpha1.PodSet{ObjectMeta: metav1.ObjectMeta{Name: "db", UID: "db"}}
	set.Spec.Replicas = new(int32(3))
	set.Spec.PersistentVolumeClaimRetentionPolicy = &appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{WhenScaled: deleteClaims}
	o := &Observation{set: set, Workload: &engine.Workload{}, owner: engine.Set{Object: set, Kind: v1alpha1.KindPodSet}}
	o.owned.Claims = []corev1.PersistentVolumeClaim{{ObjectMeta: metav1.ObjectMeta{
		Name: "data-db-3", Labels: map[string]string{v1alpha1.LabelOrdinal: "3", v1alpha1.LabelManagedBy: v1alpha1.ManagedBy}, Annotations: map[string]string{v1alpha1.AnnotationRetiring: "db"},
	}}}
	if _, deletions := o.claimChores(&plan.Plan{}); len(deletions) != 1 {
		t.Errorf("with its pod gone for good, there are %d deletions", len(deletions))
	}
	if _, deletions := o.claimChores(&plan.Plan{Steps: []plan.Step{{Action: plan.Create, Ordinal: 3}}}); len(deletions) != 0 {
		t.Error("the claim is deleted under the pod that is made for it")
	}
}
