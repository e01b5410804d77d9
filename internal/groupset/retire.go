package groupset

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/engine"
	"changeover.dev/changeover/internal/plan"
	"changeover.dev/changeover/internal/pods"
)

// retiredIncarnation marks the part of a role that is gone, so that stopping it does not read as stopping its group.
const retiredIncarnation = -1

// spare keeps a role that is gone from the spec running, and drainable, where there is a reason to.
// It may have been renamed, and then it is all that serves until its successor does.
func (o *observation) spare(p *part, r *plan.Replica) bool {
	wait := o.reasonToSpare(p, r)
	if wait == nil {
		return false
	}
	o.Waits = append(o.Waits, *wait)
	frozen := o.freeze(p)
	if p.noteGrant(&r.Grant, frozen); frozen { // until then it may be asking for an update
		p.noteAsk(&r.Grant)
	}
	return true
}

func (o *observation) reasonToSpare(p *part, r *plan.Replica) *plan.Wait {
	switch {
	case !o.byRole || p.told.Stopped:
		return nil
	case o.Snapshot.Rollout.Paused:
		return &plan.Wait{Reason: plan.Paused, Message: p.Name + ": its role is gone, and it stays until the rollout is resumed"}
	case len(p.pods) > 0 && !slices.ContainsFunc(p.pods, func(pod *pods.Pod) bool { return pod.Trouble == nil }):
		return nil // none of its pods can run, which is more than being between two pods
	case !r.Ready || o.Lens.Now.Before(plan.AvailableAt(r.Since, o.Snapshot.Rollout.MinReady)):
		return &plan.Wait{Reason: plan.Scaling, Message: fmt.Sprintf(
			"%s: its role is gone, and it stays until the other roles of %s are available; delete the PodSet if they need its room", p.Name, r.Name)}
	default:
		return nil
	}
}

// freeze keeps a spared part from updating under the grant of a drain, and lets it restart its own replicas,
// since its failures no longer restart the group. It reports whether that is so already.
func (o *observation) freeze(p *part) bool {
	rollout := ptr.Deref(p.Spec.Rollout, v1alpha1.PodSetRollout{})
	if rollout.Paused && p.Annotations[v1alpha1.AnnotationGroupRestart] == "" {
		return true
	}
	frozen := p.DeepCopy()
	frozen.Spec.Rollout, rollout.Paused = &rollout, true
	delete(frozen.Annotations, v1alpha1.AnnotationGroupRestart)
	o.keep("pause PodSet "+p.Name, p, frozen)
	return false
}

// retire stops the part of a role that its group no longer has, and deletes it once its pods are gone.
func (o *observation) retire(p *part) {
	if p.idle() {
		o.upkeep = append(o.upkeep, upkeep{part: p, Chore: o.discard(p)})
	} else if !p.told.Stopped {
		o.keep("stop PodSet "+p.Name, p, p.halted(retiredIncarnation))
	}
	o.Waits = append(o.Waits, plan.Wait{Reason: plan.Scaling, Message: p.Name + ": its role is gone, and so will it be"})
}

// discard deletes an idle part, after the claims that go with it.
func (o *observation) discard(p *part) engine.Chore {
	return engine.Chore{Name: "delete PodSet " + p.Name, Do: func(ctx context.Context, w *engine.Writer) error {
		if err := o.deleteClaims(ctx, w, p); err != nil {
			return err
		}
		return w.Delete(ctx, p.PodSet)
	}}
}
