package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/cli/workload"
)

func (s *session) addRole(command *cobra.Command, role *string, usage string) {
	command.Flags().StringVar(role, "role", "", usage)
	completeFlag(command, "role", s.fromCluster(func(ctx context.Context, args []string, _ string) []string {
		var set v1alpha1.GroupSet
		if ref, err := s.ref(args, []string{v1alpha1.KindGroupSet}); err != nil || s.cluster.Get(ctx, ref.Key(), &set) != nil {
			return nil
		}
		return roleNames(&set)
	}))
}

func roleNames(set *v1alpha1.GroupSet) []string {
	names := make([]string, len(set.Spec.Roles))
	for i, role := range set.Spec.Roles {
		names[i] = string(role.Name)
	}
	return names
}

// rolesOf returns the named role of a GroupSet, or all its roles. They share the object's memory.
func rolesOf(object client.Object, name string) ([]v1alpha1.Role, error) {
	set, ok := object.(*v1alpha1.GroupSet)
	switch {
	case !ok && name != "":
		return nil, fmt.Errorf("%s has no roles; leave out --role", workload.RefOf(object))
	case !ok:
		return nil, nil
	case name == "":
		return set.Spec.Roles, nil
	}
	i := slices.Index(roleNames(set), name)
	if i < 0 {
		return nil, fmt.Errorf("%s has no role %.60q; write one of %s", workload.RefOf(set), name, strings.Join(roleNames(set), ", "))
	}
	return set.Spec.Roles[i : i+1], nil
}
