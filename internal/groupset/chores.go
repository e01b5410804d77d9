package groupset

import (
	"context"
	"slices"

	"changeover.dev/changeover/internal/engine"
	"changeover.dev/changeover/internal/plan"
	"changeover.dev/changeover/internal/pods"
)

// upkeepBatch bounds the PodSets that one pass brings in line, so that an edit of 1,000 groups holds up no step.
const upkeepBatch = 32

// chores leaves alone the groups that a step of this plan changes, since each write assumes the group as it was read.
func (o *observation) chores(planned *plan.Plan) (before, after []engine.Chore) {
	before, after = engine.HistoryChores(o.owner, o.library.History, o.set.Spec.RevisionHistoryLimit, append(o.Snapshot.Revisions(), o.library.needed...))
	stepped := map[int]bool{}
	for _, step := range planned.Steps {
		stepped[step.Ordinal] = stepped[step.Ordinal] || step.Action == plan.Create || step.Action == plan.Complete || step.Action == plan.Remove
	}
	var upkeep, labels []engine.Chore
	for _, g := range o.groups {
		if stepped[g.ordinal] {
			continue
		}
		if g.replica.Terminating && slices.ContainsFunc(g.pods, func(pod *pods.Pod) bool { return !pod.Terminating() }) {
			after = append(after, engine.Chore{Name: "stop " + g.replica.Name, Do: func(ctx context.Context, w *engine.Writer) error {
				return deletePods(ctx, w, g.pods)
			}})
		}
		_, unwanted := slices.BinarySearch(planned.Unwanted, g.ordinal)
		for _, p := range g.parts {
			if p.wanted == nil {
				continue
			}
			if len(planned.Roles[p.index].Steps) == 0 && !g.replica.Terminating && len(labels) < upkeepBatch {
				labels = append(labels, p.relabel()...)
			}
			if planned.Roles[p.index].Reshape {
				p.wanted.Spec.Replicas = o.role(p.role).Replicas
			}
			if _, kept := o.Snapshot.Shapes[string(p.role)]; kept && !o.byRole && g.replica.Empty && len(planned.Roles[p.index].Steps) == 0 {
				p.wanted.Spec.Replicas = p.Spec.Replicas // a group that waits for its place may yet return as it was
			}
			role := &o.Snapshot.Roles[p.index]
			retired := role.Retired && !role.MayReturn && planned.Roles[p.index].Budget.Wanted == 0 && !g.replica.Empty && !g.replica.Terminating
			if (unwanted || retired) && !slices.ContainsFunc(p.Pods, func(pod *pods.Pod) bool { return !o.Lens.Abandoned(pod) }) {
				upkeep = append(upkeep, engine.Chore{Name: "delete PodSet " + p.Name, Do: func(ctx context.Context, w *engine.Writer) error { return o.discard(ctx, w, p, unwanted) }})
				o.Waits = append(o.Waits, plan.Wait{Reason: plan.Scaling, Message: p.Name + ": it is no longer needed, and is being deleted"})
			} else if g.started(p) && len(p.differences(p.wanted)) > 0 {
				upkeep = append(upkeep, engine.Chore{Name: "update PodSet " + p.Name, Do: func(ctx context.Context, w *engine.Writer) error {
					return p.update(ctx, w, p.wanted)
				}})
			}
		}
	}
	narrowings, versions := o.versionChores()
	return slices.Concat(before, o.adoptions, narrowings), slices.Concat(after, upkeep[:min(len(upkeep), upkeepBatch)], labels[:min(len(labels), upkeepBatch)], o.disownClaims(), versions)
}
