package engine

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/alike"
	"changeover.dev/changeover/internal/kinds"
	"changeover.dev/changeover/internal/metrics"
	"changeover.dev/changeover/internal/plan"
)

// report writes the object's status where it has changed. With record, the plans' memory must be stored when it returns.
func (r *round) report(ctx context.Context, record bool) error {
	described, s := r.describe(r.object, r.view, r.plans)
	r.addActs(r.view.Status(described))
	r.atRest = s.state <= plan.Resting
	r.measure(r.adapter.Kind(), r.key.Name, s)
	if !record {
		r.announceWaits(s)
	}
	if alike.Equal(described, r.object) {
		r.pacing.caughtUp()
		return nil
	}
	before, after := r.view.Status(r.object), r.view.Status(described)
	changed := turned(before, after)
	news := changed || len(r.unstored) > 0 || before.ObservedGeneration != after.ObservedGeneration || slices.ContainsFunc(r.plans, r.timedFirstStop) || firstRefusal(before, after, r.plans)
	if !record {
		if due := r.pacing.due(s, news, r.now); r.now.Before(due) {
			r.wakeAt(due)
			return nil
		}
	}
	if err := r.writer.updateStatus(ctx, described); err != nil {
		return err
	}
	r.object = described
	r.pacing.caughtUp()
	if r.announceActs(); changed {
		r.announceState(ctx, s)
	}
	return nil
}

// roleStatuses returns the writes that bring the status of some roles' PodSets up to date. It leaves those past
// a batch to the next pass, so that an edit of 1,000 groups holds up no step.
func (r *round) roleStatuses(chosen func(*workloadPlan) bool) (writes []write) {
	for _, p := range r.roles {
		if !chosen(p) {
			continue
		}
		described, s := r.describe(p.Object, p.View, []*workloadPlan{p})
		r.measure(v1alpha1.KindPodSet, p.Name, s)
		pacing := &r.workload(p.Name).pacing
		if alike.Equal(described, p.Object) {
			pacing.caughtUp()
			continue
		}
		due := pacing.dueForRole(s, r.now)
		if p.Record || len(p.Memory.Pins) < len(p.remembered.Pins) || r.timedFirstStop(p) && p.set.Snapshot.Memory.Current == p.set.Snapshot.Update ||
			firstRefusal(p.View.Status(p.Object), p.View.Status(described), []*workloadPlan{p}) {
			due = r.now
		}
		if r.now.Before(due) || len(writes) >= maxWrites && !p.mustRecord() {
			r.wakeAt(due)
			continue
		}
		writes = append(writes, write{class: r.key.Name + "/status", key: p.Name + "/status", workload: p, do: func(ctx context.Context) error {
			err := r.writer.updateStatus(ctx, described)
			if err == nil {
				p.Object = described
				pacing.caughtUp()
			}
			return err
		}})
	}
	return writes
}

// mustRecord reports whether a role's steps or requests, or its group's steps, rely on memory that is not stored yet.
func (p *workloadPlan) mustRecord() bool {
	return p.Record && (len(p.Steps)+len(p.Questions) > 0 || len(p.Memory.Pins) > 0 && p.groupSteps())
}

func (p *workloadPlan) groupSteps() bool {
	return slices.ContainsFunc(p.set.Steps, func(s plan.Step) bool { return s.Ordinal == p.Group })
}

// firstRefusal is news where a replica has several pods. Only status tells one whose entry was refused
// from one that has lost it, and its workers may be Ready at once.
func firstRefusal(before, after *v1alpha1.Status, plans []*workloadPlan) bool {
	return kinds.TellsOfRefusal(after) && !kinds.TellsOfRefusal(before) && slices.ContainsFunc(plans, func(p *workloadPlan) bool { return p.Composite })
}

// turned reports whether the object is in another state, or in the same for another reason.
func turned(before, after *v1alpha1.Status) bool {
	return slices.ContainsFunc(after.Conditions, func(now metav1.Condition) bool {
		was := meta.FindStatusCondition(before.Conditions, now.Type)
		return was == nil || was.Status != now.Status || was.Reason != now.Reason
	})
}

// timedFirstStop reports whether previews can now do better than assume that a stop takes its whole grace period.
func (r *round) timedFirstStop(p *workloadPlan) bool {
	return r.workload(p.Name).stopwatch.stop.known && (p.stored.Timings == nil || p.stored.Timings.StopMilliseconds == nil)
}

func (r *round) measure(kind, name string, s summary) {
	s.sample.Ready, s.sample.Stalled = s.state == plan.Done, s.state == plan.Stalled
	s.sample.Waits = map[string]int{}
	for _, w := range s.waits {
		s.sample.Waits[string(w.Reason)]++
	}
	key := metrics.Key{Kind: kind, Namespace: r.key.Namespace, Name: name}
	r.measured[key] = true
	metrics.Record(key, s.sample)
}
