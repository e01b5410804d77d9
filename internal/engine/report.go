package engine

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/metrics"
	"changeover.dev/changeover/internal/plan"
)

// report writes status where it has changed. With record, the plans' memory must be stored when it returns.
func (r *round) report(ctx context.Context, record bool) error {
	described, s := r.describe()
	r.atRest = s.state <= plan.Resting
	r.measure(s)
	if !record {
		r.announceWaits(s)
	}
	if equality.Semantic.DeepEqual(described, r.object) {
		r.pacing.caughtUp()
		return nil
	}
	before, after := r.adapter.Status(r.object), r.adapter.Status(described)
	changed := turned(before, after)
	news := changed || before.ObservedGeneration != after.ObservedGeneration || r.timedFirstStop()
	if !record {
		if due := r.pacing.due(r.haste(before, after), s, news, r.now); r.now.Before(due) {
			r.wakeAt(due)
			return nil
		}
	}
	// The reply has the new version, but the object keeps our own encoding, so that the next comparison is of like with like.
	sent := described.DeepCopyObject().(client.Object)
	if err := r.writer.updateStatus(ctx, sent); err != nil {
		return err
	}
	described.SetResourceVersion(sent.GetResourceVersion())
	r.object = described
	r.pacing.caughtUp()
	if changed {
		r.announceState(ctx, s)
	}
	return nil
}

// haste hurries the first refusal of a replica of several pods. Only status tells one whose entry was refused
// from one that has lost it, and its workers may be Ready at once.
func (r *round) haste(before, after *v1alpha1.Status) Haste {
	if TellsOfRefusal(after) && !TellsOfRefusal(before) && slices.ContainsFunc(r.plans, func(p *workloadPlan) bool { return p.Composite }) {
		return Awaited
	}
	return r.view.Haste
}

// WaitsFor reports whether a status gives the reason.
func WaitsFor(status *v1alpha1.Status, reason plan.Reason) bool {
	return slices.ContainsFunc(status.Waiting, func(n v1alpha1.Note) bool { return n.Reason == string(reason) })
}

// TellsOfRefusal reports whether a status says that a pod could not be created.
func TellsOfRefusal(status *v1alpha1.Status) bool {
	return slices.ContainsFunc(status.Waiting, func(n v1alpha1.Note) bool { return plan.Reason(n.Reason).Refuses() })
}

// turned reports whether the object is in another state, or in the same for another reason.
func turned(before, after *v1alpha1.Status) bool {
	for _, now := range after.Conditions {
		if was := meta.FindStatusCondition(before.Conditions, now.Type); was == nil || was.Status != now.Status || was.Reason != now.Reason {
			return true
		}
	}
	return false
}

// timedFirstStop reports whether previews can now do better than assume that a stop takes its whole grace period.
func (r *round) timedFirstStop() bool {
	return slices.ContainsFunc(r.plans, func(p *workloadPlan) bool {
		return r.workload(p.Name).stopwatch.stop.known && (p.stored.Timings == nil || p.stored.Timings.StopMilliseconds == nil)
	})
}

func (r *round) measure(s summary) {
	s.sample.Ready, s.sample.Stalled = s.state == plan.Done, s.state == plan.Stalled
	s.sample.Waits = map[string]int{}
	for _, w := range s.waits {
		s.sample.Waits[string(w.Reason)]++
	}
	metrics.Record(metrics.Key{Kind: r.adapter.Kind(), Namespace: r.key.Namespace, Name: r.key.Name}, s.sample)
}
