package workload

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"changeover.dev/changeover/api/v1alpha1"
)

func TestOnlyADeploymentKeepsItsReplicaSetFromAPolicy(t *testing.T) {
	p := &v1alpha1.RolloutPolicy{Spec: v1alpha1.RolloutPolicySpec{Target: v1alpha1.Target{Kind: v1alpha1.KindReplicaSet, Name: "web"}}}
	for kind, want := range map[string]bool{"Deployment": false, "Rollout": true} {
		set := &appsv1.ReplicaSet{ObjectMeta: metav1.ObjectMeta{
			Name: "web", OwnerReferences: []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: kind, Name: "app", Controller: new(true)}},
		}}
		if got := Governs(p, set); got != want {
			t.Errorf("under a %s it is governed: %t, want %t", kind, got, want)
		}
	}
}
