package simulator

import (
	"errors"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"changeover.dev/changeover/api/v1alpha1"
)

// A request that has timed out may still reach the API server, which no script can show.
func TestALateStopSparesTheNextIncarnation(t *testing.T) {
	var run trial
	defer run.close()
	play := func(lines ...string) {
		if err := run.play(lines); err != nil {
			t.Fatal(err)
		}
	}
	play("start kind=Groups scope=Group")
	var late func() error
	run.Intercept = func(object client.Object, send func() error) error {
		// A status write has a version, and a patch has none.
		if late != nil || object.GetName() != "web-0-prefill" || object.GetResourceVersion() != "" {
			return run.intercept(object, send)
		}
		late = send
		return apierrors.NewInternalError(errors.New("the request has timed out"))
	}
	play("delete web-0-decode-0", "finish", "delete web-0-decode-0", "finish")
	if late == nil {
		t.Fatal("the restart of the group has patched no PodSet")
	}
	err := late()
	if got := Find[*v1alpha1.PodSet](run.Server, "web-0-prefill").Directions().Incarnation; got != 2 {
		t.Errorf("the first of two stops arrives last with error %v, and leaves incarnation %d; want 2", err, got)
	}
}
