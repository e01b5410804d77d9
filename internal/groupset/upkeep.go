package groupset

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"gomodules.xyz/jsonpatch/v2"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/engine"
	"changeover.dev/changeover/internal/plan"
	"changeover.dev/changeover/internal/pods"
	"changeover.dev/changeover/internal/revision"
)

// retiredIncarnation marks the part of a role that is gone, so that stopping it does not read as stopping its group.
const retiredIncarnation = -1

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

func differences(p *part, wanted *v1alpha1.PodSet) []jsonpatch.Operation {
	var operations []jsonpatch.Operation
	if !equality.Semantic.DeepEqual(p.Spec, wanted.Spec) {
		// The generation guards a count that an autoscaler has just set, and unlike the version it ignores status.
		operations = append(operations, jsonpatch.NewOperation("test", "/metadata/generation", p.Generation), jsonpatch.NewOperation("replace", "/spec", wanted.Spec))
	}
	if len(p.Annotations) == 0 {
		return append(operations, jsonpatch.NewOperation("add", "/metadata/annotations", wanted.Annotations))
	}
	for _, key := range directionKeys {
		value, set := wanted.Annotations[key]
		switch was, had := p.Annotations[key]; {
		case set && was != value:
			operations = append(operations, jsonpatch.NewOperation("add", annotationPath(key), value))
		case had && !set:
			operations = append(operations, jsonpatch.NewOperation("remove", annotationPath(key), nil))
		}
	}
	return operations
}

func annotationPath(key string) string {
	return "/metadata/annotations/" + strings.ReplaceAll(key, "/", "~1")
}

func patchPart(ctx context.Context, w *engine.Writer, p *part, wanted *v1alpha1.PodSet) error {
	patch, err := guardedPatch(p, wanted)
	if err != nil {
		return err
	}
	return w.Patch(ctx, p.PodSet, patch)
}

// guardedPatch fails if the part has moved on to another incarnation, which a stop meant for this one would end.
func guardedPatch(p *part, wanted *v1alpha1.PodSet) (client.Patch, error) {
	guards := []jsonpatch.Operation{jsonpatch.NewOperation("test", "/metadata/uid", p.UID)}
	if incarnation, set := p.Annotations[v1alpha1.AnnotationIncarnation]; set {
		guards = append(guards, jsonpatch.NewOperation("test", annotationPath(v1alpha1.AnnotationIncarnation), incarnation))
	}
	text, err := json.Marshal(append(guards, differences(p, wanted)...))
	return client.RawPatch(types.JSONPatchType, text), err
}

// sparesRole returns why a role that is gone from the spec still runs, or nil. It may have been renamed,
// and then it is all that serves until its successor does.
func (o *observation) sparesRole(p *part, r *plan.Replica) *plan.Wait {
	switch {
	case !o.byRole || p.told.Stopped || !slices.ContainsFunc(p.pods, (*pods.Pod).Serving):
		return nil
	case o.Snapshot.Rollout.Paused:
		return &plan.Wait{Reason: plan.Paused, Message: p.Name + ": its role is gone, and it stays until the rollout is resumed"}
	case !r.Ready || o.Lens.Now.Before(plan.AvailableAt(r.Since, o.Snapshot.Rollout.MinReady)):
		return &plan.Wait{Reason: plan.Scaling, Message: fmt.Sprintf(
			"%s: its role is gone, and it stays until the other roles of %s are available; delete the PodSet if they need its room", p.Name, r.Name)}
	default:
		return nil
	}
}

// retire stops the part of a role that its group no longer has, and deletes it once its pods are gone.
func (o *observation) retire(p *part) {
	if p.idle() {
		o.upkeep = append(o.upkeep, upkeep{part: p, Chore: discard(p)})
	} else if !p.told.Stopped {
		o.keep("stop PodSet "+p.Name, p, o.halted(p, retiredIncarnation))
	}
	o.Waits = append(o.Waits, plan.Wait{Reason: plan.Scaling, Message: p.Name + ": its role is gone, and so will it be"})
}

// discard deletes an idle part. Its replicas have been scaled away, which is what its claims' policy is told.
func discard(p *part) engine.Chore {
	return engine.Chore{Name: "delete PodSet " + p.Name, Do: func(ctx context.Context, w *engine.Writer) error {
		var claims corev1.PersistentVolumeClaimList
		if policy := p.Spec.PersistentVolumeClaimRetentionPolicy; policy != nil && policy.WhenScaled == appsv1.DeletePersistentVolumeClaimRetentionPolicyType {
			err := w.Direct.List(ctx, &claims, client.InNamespace(p.Namespace),
				client.MatchingLabels{v1alpha1.LabelPodSet: p.Name, v1alpha1.LabelManagedBy: v1alpha1.ManagedBy})
			if err != nil {
				return err
			}
		}
		if err := engine.Each(claims.Items, func(claim corev1.PersistentVolumeClaim) error { return w.Delete(ctx, &claim) }); err != nil {
			return err
		}
		return w.Delete(ctx, p.PodSet)
	}}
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
		after = append(after, discard(last))
		o.Waits = append(o.Waits, plan.Wait{Reason: plan.Scaling, Message: last.Name + ": its group is gone, and so will it be"})
	}
	return before, after
}
