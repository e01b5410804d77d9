package groupset

import (
	"context"
	"slices"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/engine"
	"changeover.dev/changeover/internal/plan"
	"changeover.dev/changeover/internal/revision"
)

// upkeep is a write that brings one PodSet in line.
type upkeep struct {
	engine.Chore
	part *part
}

// align reports whether a running part is as the spec wants it, and otherwise sees to that.
// New templates restart nothing by themselves, since a PodSet updates only under a grant.
func (o *observation) align(g *group, p *part, role *revision.Role) bool {
	wanted := o.podSet(g, role, p)
	switch seen := p.Status.Acknowledged; {
	case p.runs(role.Replica):
		wanted.Spec.Template, wanted.Spec.Workers = p.Spec.Template, p.Spec.Workers
	case o.byRole && p.told.Whole:
		wanted.Spec = p.Spec // it learns of the new unit first
	case !p.told.Whole && (seen == nil || seen.Whole || seen.Incarnation != p.told.Incarnation):
		return false // it must first store the revision that it was started on
	}
	if len(differences(p, wanted)) == 0 {
		return true
	}
	o.keep("update PodSet "+p.Name, p, wanted)
	return false
}

func (o *observation) keep(name string, p *part, wanted *v1alpha1.PodSet) {
	o.upkeep = append(o.upkeep, upkeep{part: p, Chore: engine.Chore{Name: name, Do: func(ctx context.Context, w *engine.Writer) error {
		return patchPart(ctx, w, p, wanted)
	}}})
}

// chores leaves alone the groups that a step of this plan changes, since each write assumes the group as it was read.
func (o *observation) chores(p *plan.Plan) (before, after []engine.Chore) {
	before, after = engine.HistoryChores(o.owner, o.history, o.set.Spec.RevisionHistoryLimit, &o.Snapshot)
	stepped := map[*part]bool{}
	for _, step := range p.Steps {
		switch g := o.groups[step.Ordinal]; {
		case g == nil:
		case step.Action == plan.Complete:
			for _, role := range g.startable {
				stepped[g.part(role.Name)] = true
			}
		case slices.Contains([]plan.Action{plan.Create, plan.Remove, plan.Permit, plan.Withdraw}, step.Action):
			for _, its := range g.parts {
				stepped[its] = true
			}
		}
	}
	for _, u := range o.upkeep {
		if !stepped[u.part] {
			after = append(after, u.Chore)
		}
	}
	for _, g := range o.groups {
		if g.ordinal < p.Budget.Wanted || !g.stopping() || slices.ContainsFunc(g.parts, func(its *part) bool { return !its.idle() || stepped[its] }) {
			continue
		}
		// One at a time and the latest incarnation last, so that what is left after a crash still reads as stopped.
		last := slices.MinFunc(g.parts, func(a, b *part) int { return int(a.told.Incarnation - b.told.Incarnation) })
		after = append(after, o.discard(last))
		o.Waits = append(o.Waits, plan.Wait{Reason: plan.Scaling, Message: last.Name + ": its group is gone, and so will it be"})
	}
	return before, append(after, o.disownClaims()...)
}
