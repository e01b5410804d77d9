package workload

import (
	"context"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	clientfeatures "k8s.io/client-go/features"
	featuretesting "k8s.io/client-go/features/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"changeover.dev/changeover/api/v1alpha1"
)

func TestFollowingEndsIfTheTargetWentBeforeTheWatchBegan(t *testing.T) {
	featuretesting.SetFeatureDuringTest(t, clientfeatures.WatchListClient, false) // the fake cannot stream a list
	empty := fake.NewClientBuilder().WithScheme(scheme).WithInterceptorFuncs(interceptor.Funcs{
		List: func(context.Context, client.WithWatch, client.ObjectList, ...client.ListOption) error { return nil },
	}).Build()
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	err := censusOf(t, web(1, v1alpha1.Budget{})).Follow(ctx, empty, Follower{Tick: func(time.Time, error) (bool, error) { return false, nil }})
	if !apierrors.IsNotFound(err) {
		t.Errorf("it ends with %v, want that the target is not found", err)
	}
}
