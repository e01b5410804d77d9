package groupset

import (
	"slices"
	"strings"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/plan"
)

// startCycle returns why some roles could never start, or nil.
func startCycle(roles []v1alpha1.Role) *plan.Wait {
	left := slices.Clone(roles)
	for before := -1; before != len(left); {
		before = len(left)
		waiting := slices.Clone(left)
		left = slices.DeleteFunc(left, func(role v1alpha1.Role) bool {
			return !slices.ContainsFunc(waiting, func(other v1alpha1.Role) bool { return slices.Contains(role.StartAfter, other.Name) })
		})
	}
	if len(left) == 0 {
		return nil
	}
	names := make([]string, len(left))
	for i := range left {
		names[i] = string(left[i].Name)
	}
	return &plan.Wait{Reason: plan.AfterCycle, Message: "startAfter forms a cycle, so these roles could never start: " + strings.Join(names, ", ") + "; remove one link"}
}
