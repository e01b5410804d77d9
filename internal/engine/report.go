package engine

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/metrics"
	"changeover.dev/changeover/internal/plan"
)

const (
	// A status that differs only in its numbers is written after statusSettle, twice in a row
	// and then once every statusInterval: a 20 s rollout of 35 pods writes it 9 times, not 140.
	statusSettle   = 300 * time.Millisecond
	statusInterval = 4 * time.Second
)

// pacing spaces out an object's status writes and events.
type pacing struct {
	// dirty is since when the stored status has been behind, and slot is the earliest time for an ordinary write.
	dirty, slot time.Time
	// news says that it is behind by more than numbers.
	news bool
	// waiting holds since when each reason has been waited for, and announced those that have had their event.
	waiting   map[plan.Reason]time.Time
	announced map[plan.Reason]bool
}

// report writes status where it has changed. With record, the plans' memory must be stored when it returns.
func (r *round) report(ctx context.Context, record bool) error {
	described, s := r.describe()
	r.atRest = s.state <= plan.Resting
	r.measure(s)
	if !record {
		r.announceWaits(s)
	}
	if equality.Semantic.DeepEqual(described, r.object) {
		r.pacing.dirty = time.Time{}
		return nil
	}
	before, after := r.adapter.Status(r.object), r.adapter.Status(described)
	changed := turned(before, after)
	news := changed || before.ObservedGeneration != after.ObservedGeneration || r.view.News || r.timedFirstStop()
	if !record && !r.view.Urgent && !r.statusDue(news) {
		return nil
	}
	// The reply has the new version, but the object keeps our own encoding, so that the next comparison is of like with like.
	sent := described.DeepCopyObject().(client.Object)
	if err := r.writer.updateStatus(ctx, sent); err != nil {
		return err
	}
	described.SetResourceVersion(sent.GetResourceVersion())
	r.object, r.pacing.dirty = described, time.Time{}
	if changed {
		r.announceState(ctx, s)
	}
	return nil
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

// statusDue reports whether a changed status is written now. News is more than a change of numbers.
func (r *round) statusDue(news bool) bool {
	p := &r.pacing
	if news && !r.view.Unhurried {
		return true
	}
	if p.dirty.IsZero() || news && !p.news {
		p.dirty = r.now
	}
	p.news = news
	due := p.dirty.Add(statusSettle)
	if r.view.Unhurried && !news {
		due = p.dirty.Add(statusInterval / 2)
	}
	if !news && p.slot.After(due) {
		due = p.slot
	}
	if r.now.Before(due) {
		r.wakeAt(due)
		return false
	}
	if news {
		return true
	}
	if earliest := r.now.Add(-statusInterval); p.slot.Before(earliest) {
		p.slot = earliest
	}
	p.slot = p.slot.Add(statusInterval)
	return true
}

func (r *round) measure(s summary) {
	s.sample.Ready, s.sample.Stalled = s.state == plan.Done, s.state == plan.Stalled
	s.sample.Waits = map[string]int{}
	for _, w := range s.waits {
		s.sample.Waits[string(w.Reason)]++
	}
	metrics.Record(metrics.Key{Kind: r.adapter.Kind(), Namespace: r.key.Namespace, Name: r.key.Name}, s.sample)
}
