package operator

import (
	"fmt"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"changeover.dev/changeover/internal/election"
)

// contend enters this replica in the election, if there is one, and returns the fence for its writes.
func (o *Options) contend(config *rest.Config, options *manager.Options) (fence func() error, err error) {
	if !o.LeaderElect {
		return func() error { return nil }, nil
	}
	lease, err := election.New(config, o.Webhooks.Namespace, o.Webhooks.Name)
	if err != nil {
		return nil, err
	}
	lease.Configure(options)
	return lease.Fence, nil
}

// explainEnd goes by the text, since controller-runtime exports no such error.
func explainEnd(err error) error {
	if err != nil && err.Error() == "leader election lost" {
		return fmt.Errorf("%w: this replica lost the Lease, and ends so that it can start afresh; if this recurs, check its CPU and the API server", err)
	}
	return err
}
