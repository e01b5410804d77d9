package policy

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/engine"
	"changeover.dev/changeover/internal/kinds"
	"changeover.dev/changeover/internal/plan"
	"changeover.dev/changeover/internal/pods"
	"changeover.dev/changeover/internal/undo"
)

// PendingRevision stands for a template that was edited under a pause. It has no ReplicaSet yet, and so no hash.
const PendingRevision = "pending"

var ignoreAlone = plan.Wait{Reason: engine.NoEffect, Message: "rollout.terminatingPods: Ignore does nothing, since that is how a Deployment acts by itself; write Count, or remove rollout"}

func (o *observation) observeDeployment(ctx context.Context, d *appsv1.Deployment) error {
	w := o.begin(d.Name, plan.Detaching, false, v1alpha1.Member{Name: d.Name, ObservedGeneration: d.Status.ObservedGeneration})
	sets, err := o.replicaSetsOf(ctx, d)
	if err != nil {
		return err
	}
	var owners []types.UID
	s := &w.Snapshot
	bound, err := o.followSchedule(ctx, w, d)
	if err != nil {
		return err
	}
	steers := o.Spec.SteersDeployments() || bound && !kinds.Of(d).RollsAlone()
	s.Owner = plan.Owner{Counted: o.Spec.GatesRollouts() || steers, Rolling: d.Status.ObservedGeneration < d.Generation}
	s.Owner.Paused = s.Owner.Counted && d.Spec.Paused
	for i := range sets {
		owners, s.Update = append(owners, sets[i].UID), hashOf(&sets[i])
		w.Reprioritized = w.Reprioritized || sets[i].Status.Replicas > 0 && sets[i].Spec.Template.Spec.PriorityClassName != d.Spec.Template.Spec.PriorityClassName
		s.Owner.Rolling = s.Owner.Rolling || i < len(sets)-1 && undo.Replicas(&sets[i]) > 0 && !d.Spec.Paused
	}
	// An edit under a pause has no ReplicaSet yet, and may be taken back. Until then it must not cost a trial its steps or its verdict.
	onTrial := s.Memory.Trial != nil && s.Memory.Trial.Revision == s.Update
	if d.Spec.Paused && !onTrial && d.Status.UpdatedReplicas == 0 && len(sets) > 0 && sets[len(sets)-1].Status.Replicas > 0 {
		s.Update = PendingRevision
	}
	s.Wanted, w.RevisionLabel = int(undo.Replicas(d)), appsv1.DefaultDeploymentUniqueLabelKey
	s.Rollout.MinReady = time.Duration(d.Spec.MinReadySeconds) * time.Second
	s.Rollout.ProgressDeadline = time.Duration(ptr.Deref(d.Spec.ProgressDeadlineSeconds, 0)) * time.Second
	obstacle := ""
	if d.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType {
		obstacle = "its strategy is Recreate, which promises that two of its pods never overlap"
	} else {
		// These are the API server's defaults, which an object that has not passed it lacks.
		rolling, quarter := ptr.Deref(d.Spec.Strategy.RollingUpdate, appsv1.RollingUpdateDeployment{}), intstr.FromString("25%")
		s.Rollout.MaxSurge = kinds.Amount(intstr.ValueOrDefault(rolling.MaxSurge, quarter))
		s.Rollout.MaxUnavailable = kinds.Amount(intstr.ValueOrDefault(rolling.MaxUnavailable, quarter))
	}
	if o.Spec.Rollout != nil && !s.Owner.Counted && !slices.Contains(o.view.Warnings, ignoreAlone) {
		o.view.Warnings = append(o.view.Warnings, ignoreAlone)
	}
	if obstacle != "" && s.Drain != nil && s.Drain.Surge {
		o.view.Warnings = append(o.view.Warnings, plan.Wait{Reason: engine.Recreate, Message: d.Name + ": " + obstacle + "; drains follow onTimeout"})
	}

	if o.Spec.Rollout != nil {
		w.SetOrder(&o.Spec.Rollout.Order)
	}
	its, err := o.allPodsOf(ctx, d, owners...)
	if err != nil {
		return err
	}
	detached := slices.DeleteFunc(slices.Clone(its), func(pod *pods.Pod) bool { return pod.Owner.UID != d.UID })
	its = slices.DeleteFunc(its, finished)
	for i, pod := range its {
		r := w.Lens.Replica(pod.Name, its[i:i+1])
		r.Revision, r.Eviction.CannotSurge = pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey], obstacle
		if was := pod.Detachment(); was != nil {
			r.Revision = was.Hash
		}
		w.Add(r, its[i:i+1])
	}
	s.Owner.Lacks, w.Actions = lacks(sets, its), map[plan.Action]engine.Action{plan.StandIn: standIn(d, its)}
	h := &held{Workload: w, deployment: d, sets: sets}
	if steers && obstacle != "" {
		w.Waits = append(w.Waits, plan.Wait{Reason: plan.TargetUnsuitable, Message: "Deployment " + d.Name + " cannot be steered: " + obstacle + "; write RollingUpdate"})
	} else if steers {
		o.steerDeployment(h)
	}
	after, err := o.followQuota(ctx, w, sets...)
	w.Chores = func(planned *plan.Plan) (_, _ []engine.Chore) {
		return h.chores(planned), slices.Concat(deleteFinished(detached), after)
	}
	return errors.Join(err, o.observeTraffic(ctx, w, appsv1.DefaultDeploymentUniqueLabelKey))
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
