package groupset

import (
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/engine"
	"changeover.dev/changeover/internal/plan"
	"changeover.dev/changeover/internal/pods"
	"changeover.dev/changeover/internal/revision"
)

// create starts a group with the roles that wait for no other.
func (o *observation) create(ctx context.Context, w *engine.Writer, step plan.Step) error {
	g, err := o.nextIncarnation(step.Ordinal, step.Revision)
	if err != nil {
		return err
	}
	if len(g.startable) == 0 {
		return &plan.Wait{Reason: plan.StartAfter, Message: "every role of " + step.Name + " waits for another"}
	}
	return o.start(ctx, w, g)
}

func (o *observation) nextIncarnation(ordinal int, name string) (*group, error) {
	roles, err := o.history.Content(name)
	g := &group{ordinal: ordinal, revision: name}
	if last := o.groups[ordinal]; last != nil {
		g.parts, g.incarnation = last.parts, last.incarnation+1
	}
	g.startable = slices.DeleteFunc(slices.Clone(roles.Roles), func(role revision.Role) bool { return o.awaited(role.Name, roles, nil) != "" })
	return g, err
}

func (o *observation) complete(ctx context.Context, w *engine.Writer, step plan.Step) error {
	return o.start(ctx, w, o.groups[step.Ordinal])
}

func (o *observation) start(ctx context.Context, w *engine.Writer, g *group) error {
	return engine.Each(w, g.startable, func(role revision.Role) error {
		p := g.part(role.Name)
		if p != nil && !p.fits(&role) {
			return w.Delete(ctx, p.PodSet)
		}
		if err := o.seed(ctx, w, &role); err != nil {
			return err
		}
		set := o.podSet(g, &role, p)
		if p != nil {
			return patchPart(ctx, w, p, set)
		}
		err := w.Create(ctx, set.DeepCopy())
		var holder v1alpha1.PodSet
		if apierrors.IsAlreadyExists(err) && w.Direct.Get(ctx, client.ObjectKeyFromObject(set), &holder) == nil &&
			(!metav1.IsControlledBy(&holder, o.set) || holder.Labels[v1alpha1.LabelGroupSet] != o.set.Name) {
			return &plan.Wait{Reason: plan.NameTaken, Message: fmt.Sprintf("a PodSet named %s exists already and is not this set's; delete it", set.Name)}
		}
		return err
	})
}

// seed starts a role on its old templates where a partition or a pause keeps those in use. The new ones follow
// as for any other group, so a group that restarts or is added ends up with the same mix as the rest.
func (o *observation) seed(ctx context.Context, w *engine.Writer, role *revision.Role) error {
	if rollout := o.partRollout(role.Name); !o.byRole || !rollout.Paused && engine.Amount(rollout.Partition).RoundedUp(1) == 0 {
		return nil
	}
	for _, ordinal := range o.ordinals {
		g := o.groups[ordinal]
		if sibling := g.part(role.Name); g.started(sibling) && sibling.fits(role) && sibling.Status.CurrentRevision != "" {
			var stored appsv1.ControllerRevision
			err := w.Direct.Get(ctx, client.ObjectKey{Namespace: o.set.Namespace, Name: sibling.Status.CurrentRevision}, &stored)
			if apierrors.IsNotFound(err) {
				return &plan.Wait{Reason: plan.RevisionMissing, Message: fmt.Sprintf(
					"ControllerRevision %s is gone, so no protected replica of %s can be made; restore it, or lower the partition", sibling.Status.CurrentRevision, role.Name)}
			} else if err == nil {
				role.Replica, err = revision.Decode[revision.Replica](&stored)
			}
			return err
		}
	}
	if name := o.Snapshot.Memory.Current; name != "" {
		current, err := o.history.Content(name)
		if old := current.Role(role.Name); old != nil && old.Identity == role.Identity {
			role.Replica = old.Replica
		}
		return err
	}
	return nil
}

// stop ends a group's incarnation. With a renewal, the same write gives the next one to each PodSet that may start
// at once. Those wait for the group's old pods, and the others are started as in any incomplete group.
func (o *observation) stop(ctx context.Context, w *engine.Writer, step plan.Step) (err error) {
	g, next := o.groups[step.Ordinal], &group{}
	if step.Renewal != "" {
		if next, err = o.nextIncarnation(step.Ordinal, step.Renewal); err != nil {
			return err
		}
		next.previous = g.revision
	}
	return engine.Each(w, g.parts, func(p *part) error {
		switch role := (revision.Group{Roles: next.startable}).Role(p.role); {
		case p.told.Stopped:
			return nil
		case p.fits(role):
			return patchPart(ctx, w, p, o.podSet(next, role, p))
		default:
			return patchPart(ctx, w, p, p.halted(g.incarnation))
		}
	})
}

func (o *observation) grant(ctx context.Context, w *engine.Writer, step plan.Step) error {
	return o.setGranted(ctx, w, step, (*part).wantsGrant, "true")
}

func (o *observation) withdraw(ctx context.Context, w *engine.Writer, step plan.Step) error {
	return o.setGranted(ctx, w, step, func(p *part) bool { return p.told.Granted }, nil)
}

func (o *observation) setGranted(ctx context.Context, w *engine.Writer, step plan.Step, chosen func(*part) bool, value any) error {
	return engine.Each(w, o.groups[step.Ordinal].parts, func(p *part) error {
		if !chosen(p) {
			return nil
		}
		return w.Merge(ctx, p.PodSet, map[string]any{"metadata": map[string]any{"uid": p.UID, "annotations": map[string]any{v1alpha1.AnnotationGranted: value}}})
	})
}

// try offers the API server each role's claims and pods.
func (o *observation) try(ctx context.Context, w *engine.Writer, name string) error {
	content, err := o.history.Content(name)
	if err != nil {
		return err
	}
	return engine.Each(w, content.Roles, func(role revision.Role) error {
		t, err := role.Decode()
		if err != nil {
			return &plan.Wait{Reason: plan.TemplateRejected, Message: fmt.Sprintf("role %s: %v", role.Name, err)}
		}
		pod := pods.SetOfRole(o.groupName(0), role.Name) + "-0"
		claim := func(t *v1alpha1.ClaimTemplate) (*corev1.PersistentVolumeClaim, error) {
			return revision.Claim(t, o.set.Namespace, pod)
		}
		if err := w.TryClaims(ctx, o.replicaSpec(&role, nil).VolumeClaimTemplates, claim); err != nil {
			return err
		}
		return engine.Each(w, t.Samples(), func(worker int) error { return w.TryCreate(ctx, t.Pod(o.set.Namespace, pod, worker)) })
	})
}
