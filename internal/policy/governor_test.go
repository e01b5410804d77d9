package policy

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"changeover.dev/changeover/api/v1alpha1"
)

func TestAPolicyGovernsBeforeItsStatusReachesTheCache(t *testing.T) {
	web := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Name: "web"}}
	policies := []v1alpha1.RolloutPolicy{{ObjectMeta: metav1.ObjectMeta{Name: "web", Generation: 1}}}
	policies[0].Spec.Target = v1alpha1.Target{Kind: v1alpha1.KindDeployment, Name: "web"}
	if governor(policies, web) == nil {
		t.Error("evictions pass while the cache lacks the policy's first status")
	}
	if policies[0].Status.ObservedGeneration = 1; governor(policies, web) != nil {
		t.Error("a policy that has left the workload out of its status governs it")
	}
}
