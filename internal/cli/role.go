package cli

import (
	"context"

	"github.com/spf13/cobra"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/kinds"
)

func (s *session) addRole(command *cobra.Command, role *string, usage string) {
	command.Flags().StringVar(role, "role", "", usage)
	completeFlag(command, "role", s.fromCluster(func(ctx context.Context, args []string, _ string) []string {
		var set v1alpha1.GroupSet
		if ref, err := s.ref(args, []string{v1alpha1.KindGroupSet}); err != nil || s.cluster.Get(ctx, ref.Key(), &set) != nil {
			return nil
		}
		return kinds.Of(&set).RoleNames()
	}))
}
