package cli

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/cli/workload"
)

func TestAScaleInRetiresOnlyWhatIsNamed(t *testing.T) {
	// db-1 is gone for good, so db-0, db-2 and db-3 are kept, and db-4 is a surge.
	for name, want := range map[string]int32{"db-3": 2, "db-4": 3} {
		set := &v1alpha1.PodSet{ObjectMeta: metav1.ObjectMeta{Name: "db"}, Spec: v1alpha1.PodSetSpec{Replicas: new(int32(3)), Remove: []string{"db-1"}}}
		set.Spec.Identity = v1alpha1.IdentityStable
		census := &workload.Census{Target: &workload.Target{Ref: workload.RefOf(set)}, Replicas: map[string]*workload.Replica{name: {}}}
		_, err := retire(set, census, []string{name}, true)
		if got := *set.Spec.Replicas; got != want || (err != nil) != (want == 3) {
			t.Errorf("retiring %s leaves %d replicas, with error %v; want %d", name, got, err, want)
		}
	}
}
