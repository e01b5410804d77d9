package operator

import (
	"context"
	"errors"
	"net/http"

	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"changeover.dev/changeover/internal/metrics"
	"changeover.dev/changeover/internal/pods"
)

// reportHealth adds the probes' checks, and the metric that tells the leader.
func reportHealth(mgr manager.Manager, cache *pods.Cache) error {
	knowsPods := func(*http.Request) error {
		if !cache.Synced() {
			return errors.New("the list of pods has not arrived")
		}
		return nil
	}
	whileLeading := manager.RunnableFunc(func(ctx context.Context) error {
		metrics.Leading(true)
		<-ctx.Done()
		metrics.Leading(false)
		return nil
	})
	return errors.Join(mgr.AddHealthzCheck("alive", healthz.Ping), mgr.AddReadyzCheck("pods", knowsPods), mgr.Add(whileLeading))
}
