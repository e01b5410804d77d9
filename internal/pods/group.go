package pods

import (
	"slices"

	"changeover.dev/changeover/api/v1alpha1"
)

// SetOfRole is the name of a role's PodSet in a group.
func SetOfRole(group string, role v1alpha1.RoleName) string { return group + "-" + string(role) }

// Reached returns the count that a role's PodSet last had available since its group was started, or nil.
func Reached(set *v1alpha1.PodSet) *int32 {
	if seen := set.Status.Acknowledged; seen == nil || seen.Incarnation != set.Directions().Incarnation {
		return nil
	}
	return set.Status.ReachedReplicas
}

// Incarnation counts how often the pod's group had been started when the pod was made. It is -1 where the pod does not say.
func (p *Pod) Incarnation() int64 {
	return int64(number(p.Annotations[v1alpha1.AnnotationIncarnation], -1))
}

// Superseded reports whether there are pods, and all say that they are from before an incarnation.
// A pod that does not say, as where admission has stripped its annotations, is never replaced for that.
func Superseded(pods []*Pod, incarnation int64) bool {
	return len(pods) > 0 && !slices.ContainsFunc(pods, func(p *Pod) bool { return p.Incarnation() < 0 || p.Incarnation() >= incarnation })
}
