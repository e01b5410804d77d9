//go:build ignore

// Package preview forecasts what applying objects would do. It reads the cluster through the operator's own
// adapters and runs the operator's own planner, in simulated time.
package preview

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/cli/diff"
	"changeover.dev/changeover/internal/cli/history"
	"changeover.dev/changeover/internal/cli/workload"
	"changeover.dev/changeover/internal/engine"
	"changeover.dev/changeover/internal/plan"
	"changeover.dev/changeover/internal/pods"
	"changeover.dev/changeover/internal/podset"
	"changeover.dev/changeover/internal/policy"
	"changeover.dev/changeover/internal/sim"
)

// Options try other settings and times than the objects have. Each may be nil.
type Options struct {
	MaxUnavailable, MaxSurge, Partition *intstr.IntOrString
	// Role takes the three above in place of its GroupSet.
	Role        string
	Start, Stop *time.Duration
}

// previewer holds the cluster as it would be after the edits.
type previewer struct {
	Options
	cluster *overlay
	edits   []Edit
	now     time.Time
	// histories are those of the objects with templates, read once.
	histories map[workload.Ref]*history.History
}

// trial is one budget's simulation, and what it takes to put its result in words.
type trial struct {
	sim.Input
	ref workload.Ref
	// objects hold the templates.
	objects     []client.Object
	start, stop Timing
	notes       []string
	// cost is what one replica holds. The role is empty outside Parts.
	cost func(replica, role, revision string) usage
}

// Run forecasts each budget that the edits concern. One that fails does not stop the others.
func Run(ctx context.Context, c client.Reader, edits []Edit, options Options) (reports []Report, failures []error) {
	p := &previewer{
		Options: options, edits: edits, now: time.Now(), histories: map[workload.Ref]*history.History{},
		cluster: &overlay{Reader: c, lists: map[listKey]*listing{}},
	}
	var refs []workload.Ref
	for _, edit := range edits {
		if err := p.stage(ctx, edit); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", workload.RefOf(edit.Proposed), err))
		} else {
			refs = append(refs, workload.RefOf(edit.Proposed))
		}
	}
	for _, ref := range refs {
		trials, err := p.trials(ctx, ref)
		for _, t := range trials {
			if slices.ContainsFunc(reports, func(done Report) bool { return done.Ref == t.ref }) {
				continue // The file has both a workload and its policy.
			}
			if report, failure := p.report(ctx, t); failure != nil {
				err = errors.Join(err, failure)
			} else {
				reports = append(reports, report)
			}
		}
		if err != nil && !errors.As(err, &workload.UngovernedError{}) {
			err = fmt.Errorf("%s: %w", ref, err)
		}
		if err != nil {
			failures = append(failures, err)
		}
	}
	return reports, failures
}

func (p *previewer) trials(ctx context.Context, ref workload.Ref) ([]*trial, error) {
	target, err := workload.Find(ctx, p.cluster, ref)
	if err != nil {
		return nil, err
	}
	if p.Role != "" && ref.Kind != v1alpha1.KindGroupSet {
		return nil, errors.New("it has no roles; leave out --role")
	}
	switch owner := target.Owner.(type) {
	case *v1alpha1.PodSet:
		t, err := p.podSetTrial(ctx, owner)
		if err != nil {
			return nil, err
		}
		if err := p.tryBudget(&t.Snapshot); err != nil {
			return nil, err
		}
		return []*trial{t}, nil
	case *v1alpha1.GroupSet:
		t, err := p.groupSetTrial(ctx, target)
		if err != nil {
			return nil, err
		}
		return []*trial{t}, nil
	default:
		return p.policyTrials(ctx, target)
	}
}

// observe fails where the operator would stall the whole object.
func (p *previewer) observe(ctx context.Context, adapter engine.Adapter, object client.Object) (*engine.View, error) {
	view, err := engine.Observe(ctx, adapter, engine.NewDirectReader(p.cluster, p.now), object)
	if err != nil {
		return nil, err
	}
	waits := slices.Clone(view.Waits)
	for _, w := range view.Workloads {
		waits = append(waits, w.Waits...)
	}
	if i := slices.IndexFunc(waits, func(wait plan.Wait) bool { return wait.Reason.Stalls() }); i >= 0 {
		return nil, fmt.Errorf("it would be Stalled: %w", &waits[i])
	}
	return view, nil
}

func (p *previewer) podSetTrial(ctx context.Context, set *v1alpha1.PodSet) (*trial, error) {
	view, err := p.observe(ctx, podset.Adapter{}, set)
	if err != nil {
		return nil, err
	}
	t := p.newTrial(workload.RefOf(set), view, view.Workloads[0], set.Status.Progress, set)
	costs, err := p.costsOf(ctx, set)
	t.cost = func(_, _, revision string) usage { return costs.of(revision) }
	return t, err
}

func (p *previewer) policyTrials(ctx context.Context, target *workload.Target) ([]*trial, error) {
	view, err := p.observe(ctx, policy.Adapter{}, target.Owner)
	if err != nil {
		return nil, err
	}
	var trials []*trial
	for _, w := range view.Workloads {
		t, err := p.memberTrial(ctx, target, view, w)
		if err != nil {
			return nil, err
		}
		if t != nil {
			trials = append(trials, t)
		}
	}
	return trials, nil
}

func (p *previewer) newTrial(ref workload.Ref, view *engine.View, w *engine.Workload, stored v1alpha1.Progress, objects ...client.Object) *trial {
	t := &trial{Input: sim.Input{Snapshot: w.Snapshot, Now: p.now, Leader: stored.Leader}, ref: ref, objects: objects}
	t.start, t.stop = p.startTime(w, stored.Timings), p.stopTime(stored.Timings, objects[0])
	t.Timing = sim.Timing{Start: t.start.duration(), Stop: t.stop.duration(), InPlace: t.start.duration()}
	if slices.ContainsFunc(w.Pods, func(its []*pods.Pod) bool { return its[0].HasReadinessGate }) {
		t.Timing.Leave = w.Lens.InPlaceDelay
	}
	if application := w.Snapshot.Application; len(application.Checks)+len(application.BeforeStop)+len(application.AfterReady) > 0 || application.HandOff {
		t.notes = append(t.notes, "checks, hooks and hand-offs are taken to pass at once")
	}
	if w.Snapshot.Application.Leader && t.Leader == "" {
		t.notes = append(t.notes, "the leader goes last; status names none yet, so the order takes it to be the highest ordinal")
	}
	if key := w.Snapshot.Rollout.TopologyKey; key != "" {
		t.notes = append(t.notes, "the scheduler may place replacements in another "+key+", which changes the order")
	}
	for _, warning := range view.Warnings {
		t.notes = append(t.notes, warning.Message)
	}
	return t
}

func (p *previewer) tryBudget(s *plan.Snapshot) error {
	r := &s.Rollout
	for field, flag := range map[**plan.Amount]*intstr.IntOrString{&r.MaxUnavailable: p.MaxUnavailable, &r.MaxSurge: p.MaxSurge, &r.Partition: p.Partition} {
		if flag != nil {
			*field = engine.Amount(flag)
		}
	}
	for _, amount := range []*plan.Amount{r.MaxUnavailable, r.Partition} {
		if amount != nil && amount.Percent && amount.Value > 100 {
			return errors.New("maxUnavailable and partition go up to 100%; write less")
		}
	}
	tried := p.MaxUnavailable != nil || p.MaxSurge != nil
	if tried && r.MaxUnavailable != nil && r.MaxSurge != nil && r.MaxUnavailable.Value+r.MaxSurge.Value == 0 {
		return errors.New("maxUnavailable and maxSurge would both be 0; raise one")
	}
	return nil
}

// changes lists what the edits change in a trial's objects and their policy.
func (p *previewer) changes(t *trial) ([]diff.Change, error) {
	all := []diff.Change{}
	for _, edit := range p.edits {
		ref := workload.RefOf(edit.Proposed)
		proposed, isPolicy := edit.Proposed.(*v1alpha1.RolloutPolicy)
		if edit.Live == nil || ref.Namespace != t.ref.Namespace || !slices.ContainsFunc(t.objects, func(object client.Object) bool {
			return workload.RefOf(object) == ref || isPolicy && policy.Targets(proposed, object)
		}) {
			continue
		}
		changes, err := diff.Between(specOf(edit.Live), specOf(edit.Proposed))
		if err != nil {
			return nil, err
		}
		for _, change := range changes {
			if ref != t.ref {
				change.Path = ref.String() + " " + change.Path
			}
			all = append(all, change)
		}
	}
	return all, nil
}

func specOf(object client.Object) any {
	return reflect.ValueOf(object).Elem().FieldByName("Spec").Interface()
}
