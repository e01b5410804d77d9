package policy

import (
	"errors"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

func TestAConflictInASweepHidesNoOtherFailure(t *testing.T) {
	conflict, outage := apierrors.NewConflict(corev1.Resource("pods"), "web-0", errors.New("changed")), errors.New("connection refused")
	if result, err := afterSweep([]error{nil, conflict}, time.Minute); err != nil || result.RequeueAfter != time.Second {
		t.Errorf("a conflict alone gives %v and %v, want another sweep in 1s and no error", result, err)
	}
	if _, err := afterSweep([]error{conflict, outage}, 0); !errors.Is(err, outage) || errors.Is(err, conflict) {
		t.Errorf("a conflict beside an outage gives %v, want the outage alone", err)
	}
}
