//go:build ignore

package preview

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/cli/workload"
	"changeover.dev/changeover/internal/engine"
	"changeover.dev/changeover/internal/kinds"
	"changeover.dev/changeover/internal/plan"
	"changeover.dev/changeover/internal/policy"
)

// stage puts a proposed object in the overlay, with the revision that its stock controller would make of it.
func (p *previewer) stage(ctx context.Context, edit Edit) error {
	staged := []client.Object{edit.Proposed}
	switch object := edit.Proposed.(type) {
	case *appsv1.StatefulSet:
		name, err := p.wantedRevision(ctx, object)
		if err != nil {
			return err
		}
		object.Status.ObservedGeneration, object.Status.UpdateRevision = object.Generation, name
		stored := &appsv1.ControllerRevision{ObjectMeta: metav1.ObjectMeta{Namespace: object.Namespace, Name: name}}
		if stored.Data.Raw, err = json.Marshal(map[string]any{"spec": map[string]any{"template": object.Spec.Template}}); err != nil {
			return err
		}
		staged = append(staged, stored)
	case *appsv1.Deployment:
		name, err := p.wantedRevision(ctx, object)
		if err != nil {
			return err
		}
		set := &appsv1.ReplicaSet{}
		if err := p.cluster.Get(ctx, client.ObjectKey{Namespace: object.Namespace, Name: name}, set); client.IgnoreNotFound(err) != nil {
			return err
		}
		set.Namespace, set.Name, set.Labels = object.Namespace, name, maps.Clone(object.Spec.Template.Labels)
		set.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(object, appsv1.SchemeGroupVersion.WithKind(v1alpha1.KindDeployment))}
		metav1.SetMetaDataLabel(&set.ObjectMeta, appsv1.DefaultDeploymentUniqueLabelKey, strings.TrimPrefix(name, object.Name+"-"))
		metav1.SetMetaDataAnnotation(&set.ObjectMeta, policy.DeploymentRevision, strconv.Itoa(math.MaxInt32))
		set.UID = cmp.Or(set.UID, "proposed")
		object.Status.ObservedGeneration, staged = object.Generation, append(staged, set)
	}
	p.cluster.proposed = append(p.cluster.proposed, staged...)
	return nil
}

// wantedRevision names the stored revision that has an object's template, or else a new one.
func (p *previewer) wantedRevision(ctx context.Context, object client.Object) (string, error) {
	past, err := p.history(ctx, object)
	if err != nil {
		return "", err
	}
	wanted, err := kinds.Of(object).Content()
	for _, r := range slices.Backward(past.Revisions) {
		if content, _ := past.Content(r.Name); content.Same(wanted) {
			return r.Name, err
		}
	}
	return object.GetName() + "-proposed", err
}

// memberTrial is nil for a workload that only shares its policy with the target.
func (p *previewer) memberTrial(ctx context.Context, target *workload.Target, view *engine.View, w *engine.Workload) (*trial, error) {
	owner := target.Policy()
	var objects []client.Object
	costs := map[string]costs{}
	for _, member := range target.Members {
		if member.GetName() == w.Name || owner.Spec.Target.Pooled {
			var err error
			if costs[member.GetName()], err = p.costsOf(ctx, member.Object); err != nil {
				return nil, err
			}
			objects = append(objects, member.Object)
		}
	}
	if len(objects) == 0 {
		return nil, nil
	}
	ref, stored := workload.RefOf(objects[0]), v1alpha1.Progress{}
	if owner.Spec.Target.Pooled {
		ref = workload.RefOf(owner)
	}
	if i := slices.IndexFunc(owner.Status.Workloads, func(entry v1alpha1.WorkloadStatus) bool { return entry.Name == w.Name }); i >= 0 {
		stored = owner.Status.Workloads[i].Progress
	}
	t := p.newTrial(ref, view, w, stored, objects...)
	t.cost = func(replica, _, revision string) usage {
		if member, pooled := costs[replica[:max(strings.LastIndex(replica, "-"), 0)]]; pooled {
			return member.of(revision)
		}
		return costs[objects[0].GetName()].of(revision)
	}
	if err := p.followKubernetes(t, objects[0]); err != nil {
		return nil, err
	}
	return t, p.tryBudget(&t.Snapshot)
}

// followKubernetes has the simulation stand in for what a stock controller does by itself.
func (p *previewer) followKubernetes(t *trial, object client.Object) error {
	s := &t.Snapshot
	switch object := object.(type) {
	case *appsv1.Deployment:
		if p.Partition != nil {
			return errors.New("a Deployment has no partition; leave out --partition")
		}
		if object.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType {
			s.Rollout.MaxUnavailable, s.Rollout.MaxSurge, s.Owner.Counted = &plan.Amount{Value: 100, Percent: true}, &plan.Amount{}, true
		} else if s.Owner.Counted {
			t.notes = append(t.notes, "the resources include pods that wait for room, since a quota counts those too")
		}
		if object.Spec.Paused {
			t.notes = append(t.notes, "it is paused; this is what happens once it is resumed")
		}
	case *appsv1.StatefulSet:
		if p.MaxSurge != nil {
			return errors.New("a StatefulSet cannot surge in a rollout; leave out --max-surge")
		}
		if t.OnDelete = kinds.Of(object).OnDelete; !t.OnDelete {
			s.Application, s.Owner.Rolling, s.Rollout.Steer = plan.Application{}, false, true
			s.Rollout.MaxUnavailable, s.Rollout.Partition = &plan.Amount{Value: 1}, engine.Amount(kinds.Of(object).Pace.Partition)
			t.notes = append(t.notes, "Kubernetes runs this rollout, taken to be one pod at a time")
		} else if !s.Rollout.Steer {
			t.notes = append(t.notes, "it is OnDelete and its policy has no rollout block, so only a pod that you delete is updated")
		}
	}
	return nil
}
