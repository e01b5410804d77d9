//go:build ignore

package preview

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/engine"
	"changeover.dev/changeover/internal/kinds"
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

func (p *previewer) startTime(w *engine.Workload, timings *v1alpha1.Timings) Timing {
	if p.Start != nil {
		return Timing{p.Start.Seconds(), Given}
	}
	if timings != nil && timings.StartMilliseconds != nil {
		return Timing{float64(*timings.StartMilliseconds) / 1000, Observed}
	}
	var starts []time.Duration
	for _, replica := range w.Snapshot.Replicas {
		if replica.Ready {
			starts = append(starts, max(replica.Since.Sub(replica.Created), 0))
		}
	}
	if len(starts) == 0 {
		return Timing{10, Assumed}
	}
	// The median, since a pod that has been unready since shows its latest recovery and not its start.
	slices.Sort(starts)
	return Timing{starts[(len(starts)-1)/2].Seconds(), FromPods}
}

func (p *previewer) stopTime(timings *v1alpha1.Timings, object client.Object) Timing {
	if p.Stop != nil {
		return Timing{p.Stop.Seconds(), Given}
	}
	if timings != nil && timings.StopMilliseconds != nil {
		return Timing{float64(*timings.StopMilliseconds) / 1000, Observed}
	}
	longest := int64(0)
	content, _ := kinds.Of(object).Content() // costsOf reports a template that cannot be read
	for _, role := range content.Roles {
		if templates, err := role.Decode(); err == nil {
			for _, worker := range templates.Samples() {
				longest = max(longest, ptr.Deref(templates.Of(worker).Spec.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds))
			}
		}
	}
	return Timing{float64(min(longest, 24*3600)), GracePeriod}
}
