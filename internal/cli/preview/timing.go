package preview

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/engine"
	"changeover.dev/changeover/internal/kinds"
	"changeover.dev/changeover/internal/plan"
	"changeover.dev/changeover/internal/revision"
)

// Timing is how long a start or a stop is taken to last, and how that is known.
type Timing struct {
	Seconds float64 `json:"seconds"`
	Source  Source  `json:"source"`
}

// Source says where a time comes from.
type Source string

// The sources, best first.
const (
	Given       Source = "given"
	Observed    Source = "observed"
	FromPods    Source = "pod timestamps"
	GracePeriod Source = "grace period"
	Assumed     Source = "assumed"
)

func (t Timing) duration() time.Duration { return time.Duration(t.Seconds * float64(time.Second)) }

// times are those of one role's replicas.
type times struct{ start, stop Timing }

// timeRoles returns the times of each role, where any kind but GroupSet has one role with no name.
// shown are those of the slowest role that has replicas to update, or of the slowest of all if none has.
func (t *trial) timeRoles() (byRole map[string]times, shown times) {
	byRole = map[string]times{}
	var all, outdated []times
	names := t.Settings().RoleNames()
	if len(names) == 0 {
		names = []string{""}
	}
	for _, name := range names {
		levels := slices.DeleteFunc(slices.Concat([]*engine.Workload{t.live}, t.live.Roles), func(w *engine.Workload) bool { return w.Role != name })
		var observed v1alpha1.Timings
		for _, w := range slices.Concat(levels, []*engine.Workload{t.live}, t.live.Roles) { // another role's times are better than none
			stored := ptr.Deref(t.stored(w).Timings, v1alpha1.Timings{})
			observed.StartMilliseconds = cmp.Or(observed.StartMilliseconds, stored.StartMilliseconds)
			observed.StopMilliseconds = cmp.Or(observed.StopMilliseconds, stored.StopMilliseconds)
		}
		byRole[name] = times{
			start: bestKnown(t.Start, observed.StartMilliseconds, medianStart(levels)),
			stop:  bestKnown(t.Stop, observed.StopMilliseconds, gracePeriod(wantedTemplates(t.owners()[0], name))),
		}
		if all = append(all, byRole[name]); slices.ContainsFunc(levels, isOutdated) {
			outdated = append(outdated, byRole[name])
		}
	}
	if len(outdated) == 0 {
		outdated = all
	}
	return byRole, slices.MaxFunc(outdated, func(a, b times) int {
		return cmp.Compare(a.start.Seconds+a.stop.Seconds, b.start.Seconds+b.stop.Seconds)
	})
}

// stored is what status says of a workload or a role.
func (t *trial) stored(w *engine.Workload) v1alpha1.Progress {
	for _, budget := range kinds.Of(cmp.Or(w.Object, t.Owner)).Budgets {
		if budget.Name == w.Name {
			return budget.Progress
		}
	}
	return v1alpha1.Progress{}
}

func isOutdated(w *engine.Workload) bool {
	return w.Outdated || slices.ContainsFunc(w.Snapshot.Replicas, func(r plan.Replica) bool { return r.Revision != w.Snapshot.Update })
}

func bestKnown(given *time.Duration, observedMilliseconds *int64, otherwise Timing) Timing {
	switch {
	case given != nil:
		return Timing{given.Seconds(), Given}
	case observedMilliseconds != nil:
		return Timing{float64(*observedMilliseconds) / 1000, Observed}
	default:
		return otherwise
	}
}

// medianStart takes the median, since a pod that has been unready since shows its latest recovery and not its start.
func medianStart(levels []*engine.Workload) Timing {
	var starts []time.Duration
	for _, w := range levels {
		for _, replica := range w.Snapshot.Replicas {
			if replica.Ready {
				starts = append(starts, max(replica.Since.Sub(replica.Created), 0))
			}
		}
	}
	if len(starts) == 0 {
		return Timing{10, Assumed}
	}
	slices.Sort(starts)
	return Timing{starts[(len(starts)-1)/2].Seconds(), FromPods}
}

func gracePeriod(templates *revision.Templates) Timing {
	if templates == nil {
		return Timing{corev1.DefaultTerminationGracePeriodSeconds, GracePeriod}
	}
	longest := int64(0)
	for _, worker := range templates.Samples() {
		longest = max(longest, ptr.Deref(templates.Of(worker).Spec.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds))
	}
	return Timing{float64(min(longest, 24*3600)), GracePeriod}
}
