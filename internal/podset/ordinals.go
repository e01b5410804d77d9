package podset

import (
	"strconv"
	"strings"

	"k8s.io/utils/ptr"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/plan"
)

func ordinalsOf(names []string) (ordinals []int) {
	for _, name := range names {
		if ordinal, err := strconv.Atoi(name[strings.LastIndexByte(name, '-')+1:]); err == nil {
			ordinals = append(ordinals, ordinal)
		}
	}
	return ordinals
}

// Homes names the replicas that a stable set ends on.
func Homes(set *v1alpha1.PodSet) (names []string) {
	s := plan.Snapshot{Remove: ordinalsOf(set.Spec.Remove)}
	for _, ordinal := range s.OrdinalsOf(int(ptr.Deref(set.Spec.Replicas, 1))) {
		names = append(names, set.Name+"-"+strconv.Itoa(ordinal))
	}
	return names
}
