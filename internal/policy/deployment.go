package policy

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/engine"
	"changeover.dev/changeover/internal/kinds"
	"changeover.dev/changeover/internal/plan"
	"changeover.dev/changeover/internal/pods"
	"changeover.dev/changeover/internal/undo"
)

func (o *observation) observeDeployment(ctx context.Context, d *appsv1.Deployment) error {
	w := o.begin(d.Name, plan.Detaching, false, v1alpha1.Member{Name: d.Name, ObservedGeneration: d.Status.ObservedGeneration})
	sets, err := o.replicaSetsOf(ctx, d)
	if err != nil {
		return err
	}
	var owners []types.UID
	s := &w.Snapshot
	s.Owner = plan.Owner{Counted: o.Spec.CountsTerminating(), Rolling: d.Status.ObservedGeneration < d.Generation}
	for i := range sets {
		owners, s.Update = append(owners, sets[i].UID), sets[i].Labels[appsv1.DefaultDeploymentUniqueLabelKey]
		s.Owner.Rolling = s.Owner.Rolling || i < len(sets)-1 && undo.Replicas(&sets[i]) > 0 && !d.Spec.Paused
	}
	s.Wanted = int(undo.Replicas(d))
	s.Rollout.MinReady = time.Duration(d.Spec.MinReadySeconds) * time.Second
	s.Rollout.ProgressDeadline = time.Duration(ptr.Deref(d.Spec.ProgressDeadlineSeconds, 0)) * time.Second
	obstacle := ""
	if rolling := d.Spec.Strategy.RollingUpdate; d.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType {
		obstacle = "its strategy is Recreate, which promises that two of its pods never overlap"
	} else if rolling != nil {
		s.Rollout.MaxSurge, s.Rollout.MaxUnavailable = engine.Amount(rolling.MaxSurge), engine.Amount(rolling.MaxUnavailable)
	}
	if obstacle != "" && s.Drain != nil && s.Drain.Surge {
		o.view.Warnings = append(o.view.Warnings, plan.Wait{Reason: engine.Recreate, Message: d.Name + ": " + obstacle + "; drains follow onTimeout"})
	}

	its, err := o.podsOf(ctx, d, owners...)
	if err != nil {
		return err
	}
	for i, pod := range its {
		r := w.Lens.Replica(pod.Name, its[i:i+1])
		r.Revision, r.Eviction.CannotSurge = pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey], obstacle
		if was := pod.Detachment(); was != nil {
			r.Revision = was.Hash
		}
		w.Add(r, its[i:i+1])
	}
	w.Actions = map[plan.Action]engine.Action{plan.Detach: func(ctx context.Context, writer *engine.Writer, step plan.Step) error {
		return detach(ctx, writer, d, its[slices.IndexFunc(its, func(p *pods.Pod) bool { return p.Name == step.Name })])
	}}
	return o.followQuota(ctx, w, sets...)
}

// replicaSetsOf returns a Deployment's ReplicaSets, the newest last.
func (o *observation) replicaSetsOf(ctx context.Context, d *appsv1.Deployment) ([]appsv1.ReplicaSet, error) {
	var sets appsv1.ReplicaSetList
	err := o.reader.List(ctx, &sets, engine.Query{Namespace: d.Namespace, Selector: kinds.Of(d).Selector(), Owners: []types.UID{d.UID}})
	number := func(set *appsv1.ReplicaSet) int {
		n, _ := strconv.Atoi(set.Annotations[kinds.DeploymentRevision])
		return n
	}
	slices.SortFunc(sets.Items, func(a, b appsv1.ReplicaSet) int { return number(&a) - number(&b) })
	return sets.Items, err
}

func detach(ctx context.Context, writer *engine.Writer, d *appsv1.Deployment, pod *pods.Pod) error {
	whole, err := writer.WholePod(ctx, pod)
	if err != nil {
		return err
	}
	if owner := metav1.GetControllerOf(whole); owner == nil || owner.Kind != v1alpha1.KindReplicaSet {
		return fmt.Errorf("no ReplicaSet controls %s", pod.Name)
	}
	return writer.Edit(ctx, pods.Detach(whole, metav1.OwnerReference{
		APIVersion: appsv1.SchemeGroupVersion.String(), Kind: v1alpha1.KindDeployment, Name: d.Name, UID: d.UID, Controller: new(true),
	}))
}
