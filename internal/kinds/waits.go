package kinds

import (
	"slices"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/plan"
)

// WaitsFor reports whether a status gives the reason.
func WaitsFor(status *v1alpha1.Status, reason plan.Reason) bool {
	return slices.ContainsFunc(status.Waiting, func(n v1alpha1.Note) bool { return n.Reason == string(reason) })
}

// TellsOfRefusal reports whether a status says that a pod could not be created.
func TellsOfRefusal(status *v1alpha1.Status) bool {
	return slices.ContainsFunc(status.Waiting, func(n v1alpha1.Note) bool { return plan.Reason(n.Reason).Refuses() })
}
