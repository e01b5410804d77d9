package groupset

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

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
		o.keep("stop PodSet "+p.Name, p, o.halted(p, retiredIncarnation))
	}
	o.Waits = append(o.Waits, plan.Wait{Reason: plan.Scaling, Message: p.Name + ": its role is gone, and so will it be"})
}

// discard deletes an idle part. Its replicas have been scaled away, which is what its claims' policy is told.
func (o *observation) discard(p *part) engine.Chore {
	policy := p.Spec.PersistentVolumeClaimRetentionPolicy
	if role := o.role(p.role); role != nil {
		policy = role.PersistentVolumeClaimRetentionPolicy // no edit reaches a stopped part
	}
	return engine.Chore{Name: "delete PodSet " + p.Name, Do: func(ctx context.Context, w *engine.Writer) error {
		var claims corev1.PersistentVolumeClaimList
		if policy != nil && policy.WhenScaled == appsv1.DeletePersistentVolumeClaimRetentionPolicyType {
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

// disownClaims applies whenDeleted: Retain to the claims of groups that have been scaled away, which no PodSet looks after.
func (o *observation) disownClaims() (chores []engine.Chore) {
	for i := range o.claims {
		claim := &o.claims[i]
		role := o.role(v1alpha1.RoleName(claim.Labels[v1alpha1.LabelRole]))
		if ordinal, _ := strconv.Atoi(claim.Labels[v1alpha1.LabelGroup]); role == nil || o.groups[ordinal] != nil {
			continue
		}
		owners := slices.DeleteFunc(slices.Clone(claim.OwnerReferences), func(r metav1.OwnerReference) bool { return r.UID == o.set.UID })
		policy := ptr.Deref(role.PersistentVolumeClaimRetentionPolicy, appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{})
		if len(owners) == len(claim.OwnerReferences) || policy.WhenDeleted == appsv1.DeletePersistentVolumeClaimRetentionPolicyType {
			continue
		}
		chores = append(chores, engine.Chore{Name: "retain claim " + claim.Name, Do: func(ctx context.Context, w *engine.Writer) error {
			return w.Merge(ctx, claim, map[string]any{"metadata": map[string]any{"resourceVersion": claim.ResourceVersion, "ownerReferences": owners}})
		}})
	}
	return chores
}
