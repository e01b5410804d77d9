package cli

import (
	"context"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"changeover.dev/changeover/internal/cli/workload"
	"changeover.dev/changeover/internal/kinds"
)

func (s *session) pause() *cobra.Command {
	return s.editing(&cobra.Command{
		Use:     "pause KIND/NAME",
		Short:   "Stop updating replicas; healing, scaling and drains go on",
		Example: "  kubectl changeover pause podset/web",
	}, &editor{objects: theRollout, edit: setPaused(true, "paused", "is already paused")})
}

func (s *session) resume() *cobra.Command {
	return s.editing(&cobra.Command{
		Use:     "resume KIND/NAME",
		Short:   "Go on with a paused rollout",
		Example: "  kubectl changeover resume podset/web",
	}, &editor{objects: theRollout, edit: setPaused(false, "resumed", "is not paused")})
}

func setPaused(paused bool, done, needless string) edit {
	return func(_ context.Context, _ *workload.Target, object client.Object) (string, error) {
		read := kinds.Of(object)
		if read.Pace.Paused == paused && !read.Kind.Stateful { // A StatefulSet says why it can never pause.
			return needless, nil
		}
		return done + reach(object), read.SetPaused(paused)
	}
}
