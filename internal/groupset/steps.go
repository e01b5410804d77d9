package groupset

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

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

// start sets a group's PodSets up for a revision. Their pods follow in the next plan.
func (o *observation) start(ctx context.Context, w *engine.Writer, step plan.Step) error {
	g := *o.groupAt(step.Ordinal)
	if step.Action == plan.Create {
		if (g.stopped || g.revision != step.Revision) && len(g.parts) > 0 {
			g.incarnation++
		}
		if g.revision, g.stopped = step.Revision, false; o.library.group(g.revision) == nil {
			return revision.Gone(g.revision)
		}
	}
	return engine.Each(w, o.rolesOf(&g).Roles, func(role revision.Role) error {
		switch p := g.part(role.Name); {
		case p == nil || p.DeletionTimestamp != nil:
			return o.createPodSet(ctx, w, o.podSet(&g, &role, nil))
		case p.fits(&role):
			return p.update(ctx, w, o.podSet(&g, &role, p))
		case len(p.Pods) == 0:
			return w.Delete(ctx, p.PodSet)
		default:
			return nil // status names it
		}
	})
}

func (o *observation) createPodSet(ctx context.Context, w *engine.Writer, set *v1alpha1.PodSet) error {
	maps.DeleteFunc(set.Annotations, func(_, value string) bool { return value == "" })
	err := w.Create(ctx, set.DeepCopy())
	var holder v1alpha1.PodSet
	if apierrors.IsAlreadyExists(err) && w.Direct.Get(ctx, client.ObjectKeyFromObject(set), &holder) == nil &&
		(!metav1.IsControlledBy(&holder, o.set) || holder.Labels[v1alpha1.LabelGroupSet] != o.set.Name) {
		return &plan.Wait{Reason: plan.NameTaken, Message: fmt.Sprintf("a PodSet named %s exists already and is not this set's; delete it", set.Name)}
	}
	return err
}

// stop ends a group's incarnation, and deletes its pods. The same write gives each PodSet the templates that it
// is expected to run next, so that nothing more has to be stored before the new pods are made.
func (o *observation) stop(ctx context.Context, w *engine.Writer, step plan.Step) error {
	g := o.groupAt(step.Ordinal)
	next := *g
	next.replica.Terminating = true
	if next.stopped = !pods.Superseded(g.pods, g.incarnation+1); !next.stopped {
		next.incarnation, next.previous, next.revision = g.incarnation+1, g.revision, cmp.Or(step.Revision, g.revision)
	}
	if o.byRole {
		next.previous = ""
	}
	roles := o.rolesOf(&next)
	err := engine.Each(w, g.parts, func(p *part) error {
		role := roles.Role(p.role)
		if !p.fits(role) {
			role = p.ownRole()
		}
		return p.update(ctx, w, o.podSet(&next, role, p))
	})
	if err != nil {
		return err
	}
	return deletePods(ctx, w, g.pods)
}

func deletePods(ctx context.Context, w *engine.Writer, all []*pods.Pod) error {
	return engine.Each(w, slices.DeleteFunc(slices.Clone(all), (*pods.Pod).Terminating), func(pod *pods.Pod) error { return w.Remove(ctx, pod) })
}

// try offers the API server each role's claims and pods.
func (o *observation) try(ctx context.Context, w *engine.Writer, name string) error {
	var lock sync.Mutex
	refusal := &engine.PartialRefusal{}
	refusal.Cause = engine.Each(w, o.library.group(name).Roles, func(role revision.Role) error {
		if err := o.tryRole(ctx, w, &role); err != nil {
			return err
		}
		lock.Lock()
		defer lock.Unlock()
		refusal.Accepted = append(refusal.Accepted, string(role.Name))
		return nil
	})
	if refusal.Cause == nil {
		return nil
	}
	return refusal
}

func (o *observation) tryRole(ctx context.Context, w *engine.Writer, role *revision.Role) error {
	t, err := role.Decode()
	if err != nil {
		return &plan.Wait{Reason: plan.TemplateRejected, Message: fmt.Sprintf("role %s: %v", role.Name, err)}
	}
	pod := pods.SetOfRole(o.groupName(0), role.Name) + "-0"
	claim := func(t *v1alpha1.ClaimTemplate) (*corev1.PersistentVolumeClaim, error) {
		return revision.Claim(t, o.set.Namespace, pod)
	}
	if err := w.TryClaims(ctx, o.replicaSpec(role, nil).VolumeClaimTemplates, claim); err != nil {
		return err
	}
	return engine.Each(w, t.Samples(), func(worker int) error { return w.TryCreate(ctx, t.Pod(o.set.Namespace, pod, worker)) })
}

// successor takes any role for one that the wanted revision lacks, since the new group's pods may land on its node.
func (o *observation) successor(_ context.Context, _ *engine.Writer, pod *pods.Pod) (*corev1.PodSpec, error) {
	wanted := o.library.group(o.Snapshot.Update)
	t, err := cmp.Or(wanted.Role(roleOf(pod)), &wanted.Roles[0]).Decode()
	if err != nil {
		return nil, err
	}
	return &t.Of(min(pod.Worker, t.Workers)).Spec, nil
}
