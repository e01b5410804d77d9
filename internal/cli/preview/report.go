//go:build ignore

package preview

import (
	"context"
	"slices"
	"time"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/cli/diff"
	"changeover.dev/changeover/internal/cli/workload"
	"changeover.dev/changeover/internal/plan"
	"changeover.dev/changeover/internal/sim"
)

// Report is the forecast for one budget.
type Report struct {
	workload.Ref
	Changes []diff.Change `json:"changes"`
	// StepUnit is what the steps and the four counts after it are of: replica, or group.
	StepUnit  string `json:"stepUnit"`
	Recreated int    `json:"recreated"`
	InPlace   int    `json:"inPlace"`
	Added     int    `json:"added"`
	Removed   int    `json:"removed"`

	Budget           workload.Bounds `json:"budget"`
	FewestAvailable  int             `json:"fewestAvailable"`
	LargestFootprint int             `json:"largestFootprint"`
	Seconds          float64         `json:"seconds"`
	Start            Timing          `json:"start"`
	Stop             Timing          `json:"stop"`
	Resources        []Resource      `json:"resources"`
	Steps            []Step          `json:"steps"`
	// Extrapolated counts the updates in the middle of a long rollout that Steps leaves out.
	Extrapolated int `json:"extrapolated"`

	// Reason is the one that the Ready condition will end with, and Waiting what is then left.
	Reason  string          `json:"reason"`
	Waiting []v1alpha1.Note `json:"waiting,omitempty"`
	Notes   []string        `json:"notes,omitempty"`
}

// Step is what is done to some replicas at one moment, in seconds from the start.
type Step struct {
	At       float64  `json:"at"`
	Action   string   `json:"action"`
	Replicas []string `json:"replicas"`
}

// holders are the workloads whose replicas hold resources: the parts, or else the workload itself.
func (t *trial) holders() []sim.Part {
	if len(t.Parts) > 0 {
		return t.Parts
	}
	return []sim.Part{{Snapshot: t.Snapshot, Timing: t.Timing}}
}

func (t *trial) timing(role string) sim.Timing {
	if i := slices.IndexFunc(t.Parts, func(part sim.Part) bool { return part.Role == role }); i >= 0 {
		return t.Parts[i].Timing
	}
	return t.Timing
}

func (p *previewer) report(ctx context.Context, t *trial) (Report, error) {
	forecast := sim.Preview(t.Input)
	budget := forecast.Budget
	r := Report{
		Ref: t.ref, StepUnit: "replica", Reason: string(forecast.Reason), Notes: t.notes,
		Budget: workload.Bounds{
			Unit: "replica", Wanted: budget.Wanted, MaxUnavailable: budget.MaxUnavailable, MaxSurge: budget.MaxSurge, Partition: budget.Partition,
		},
		FewestAvailable: forecast.FewestAvailable, LargestFootprint: forecast.LargestFootprint,
		Seconds: forecast.Duration.Round(time.Millisecond).Seconds(), Start: t.start, Stop: t.stop, Extrapolated: forecast.Extrapolated,
	}
	if t.ref.Kind == v1alpha1.KindGroupSet {
		if r.Budget.Unit = "group"; len(t.Parts) == 0 {
			r.StepUnit = "group"
		}
	}
	r.takeSteps(t, forecast.Events)
	for _, wait := range forecast.Waits {
		r.Waiting = append(r.Waiting, v1alpha1.Note{Reason: string(wait.Reason), Message: wait.Message, Replica: wait.Replica, Skip: wait.Skip})
	}
	if t.stop.Source == GracePeriod && r.Recreated+r.Removed > 0 {
		r.Notes = append(r.Notes, "no stop has been timed yet, so each is taken to use its whole grace period; --stop-time gives a closer forecast")
	}
	var err error
	if r.Changes, err = p.changes(t); err != nil {
		return r, err
	}
	now, peak, after := t.weigh(&forecast)
	resources, notes, err := againstQuota(ctx, p.cluster, t.ref.Namespace, now, peak, after)
	r.Resources, r.Notes = resources, append(r.Notes, notes...)
	if slices.ContainsFunc(resources, func(resource Resource) bool { return resource.Exceeds() }) {
		r.Notes = append(r.Notes, "a quota has too little room for the peak, so the rollout will be slower than this, or wait for good; lower maxSurge or raise the quota")
	}
	return r, err
}

func (r *Report) takeSteps(t *trial, events []sim.Event) {
	r.Steps = []Step{}
	created := map[string]bool{}
	for _, event := range events {
		if event.Action == plan.Remove && created[event.Replica] { // A stable set's surge comes and goes.
			r.Added, r.Removed = r.Added-1, r.Removed-1
		}
		created[event.Replica] = created[event.Replica] || event.Action == plan.Create
		if len(t.Parts) > 0 && event.Role == "" {
			if event.Action != plan.Remove {
				continue
			}
			r.Removed += len(t.replicasIn(event.Replica)) // A group goes with all its parts.
		} else if !r.count(event.Action) {
			continue
		}
		at := event.At.Round(time.Millisecond).Seconds()
		same := len(r.Steps) - 1
		for same >= 0 && r.Steps[same].At == at && r.Steps[same].Action != string(event.Action) {
			same--
		}
		if same < 0 || r.Steps[same].At != at {
			same, r.Steps = len(r.Steps), append(r.Steps, Step{At: at, Action: string(event.Action)})
		}
		r.Steps[same].Replicas = append(r.Steps[same].Replicas, event.Replica)
	}
	r.Recreated = min(r.Added, r.Removed)
	r.Added, r.Removed = r.Added-r.Recreated, r.Removed-r.Recreated
	skipped := r.Extrapolated
	if len(t.Parts) > 0 { // The simulator skips whole groups, each like those that it ran.
		skipped = skipped * (r.Recreated + r.InPlace) / max(r.Budget.Wanted-r.Extrapolated, 1)
	}
	if r.InPlace > r.Recreated {
		r.InPlace += skipped
	} else {
		r.Recreated += skipped
	}
}

// count says whether the action is worth a step of its own.
func (r *Report) count(action plan.Action) bool {
	switch action {
	case plan.Create:
		r.Added++
	case plan.Remove, plan.Evict:
		r.Removed++
	case plan.Patch:
		r.InPlace++
	default:
		return action == sim.HandOff || action == plan.Ungate
	}
	return true
}

func (t *trial) replicasIn(group string) (names []string) {
	for _, part := range t.Parts {
		if part.Group == group {
			for _, replica := range part.Snapshot.Replicas {
				names = append(names, replica.Name)
			}
		}
	}
	return names
}
