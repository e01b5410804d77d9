package workload

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	apiequality "k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/engine"
	"changeover.dev/changeover/internal/kinds"
	"changeover.dev/changeover/internal/plan"
	"changeover.dev/changeover/internal/revision"
)

// parent is what a PodSet or a governed workload wants of its replicas.
type parent struct {
	known       bool
	wanted      int
	partition   int
	group, role string
	// update is the wanted revision, and unversioned says that any will do.
	update      string
	unversioned bool
	minReady    time.Duration
	inHooks     map[string]bool
}

func (p parent) isUpdated(label string) bool {
	return p.unversioned || SameRevision(p.update, label)
}

// SameRevision compares a revision's name with a label, which may lack the workload's name before the hash.
func SameRevision(name, label string) bool {
	return label != "" && (name == label || strings.HasSuffix(name, "-"+label))
}

// retarget takes a newer reading of the target, and judges every replica by it.
func (c *Census) retarget(ctx context.Context, reader client.Reader, target *Target) error {
	parents := map[string]parent{}
	switch owner := target.Owner.(type) {
	case *v1alpha1.PodSet:
		parents[owner.Name] = podSetParent(owner)
	case *v1alpha1.GroupSet:
		for i := range target.PodSets {
			parents[target.PodSets[i].Name] = roleParent(owner, &target.PodSets[i])
		}
	case *v1alpha1.RolloutPolicy:
		var replicaSets appsv1.ReplicaSetList
		if owner.Spec.Target.Kind == v1alpha1.KindDeployment {
			if err := reader.List(ctx, &replicaSets, client.InNamespace(target.Namespace)); err != nil {
				return err
			}
		}
		hooked := inHooks(target.Budgets()...)
		for _, member := range target.Members {
			parents[member.GetName()] = memberParent(target, member, replicaSets.Items, hooked)
		}
	}
	c.Target, c.parents, c.groups = target, parents, map[string]bool{}
	for _, parent := range parents {
		c.groups[parent.group] = true
	}
	now := time.Now()
	for _, replica := range c.Replicas {
		c.judge(replica, now)
	}
	return nil
}

func podSetParent(set *v1alpha1.PodSet) parent {
	budget := ptr.Deref(set.Status.Budget, v1alpha1.Budget{})
	return parent{
		known:     true,
		wanted:    int(ptr.Deref(set.Spec.Replicas, 1)),
		partition: int(budget.Partition),
		group:     set.Labels[v1alpha1.LabelGroup],
		role:      set.Labels[v1alpha1.LabelRole],
		update:    set.Status.UpdateRevision,
		minReady:  time.Duration(ptr.Deref(set.Spec.Rollout, v1alpha1.PodSetRollout{}).MinReadySeconds) * time.Second,
		inHooks:   inHooks(v1alpha1.WorkloadStatus{Progress: set.Status.Progress}),
	}
}

// roleParent counts no replica as updated while its PodSet still lacks what the GroupSet wants.
func roleParent(groupSet *v1alpha1.GroupSet, set *v1alpha1.PodSet) parent {
	p := podSetParent(set)
	current := set.Annotations[v1alpha1.AnnotationGroupRevision] == groupSet.Status.UpdateRevision
	if !current && groupSet.ByRole() {
		current = slices.ContainsFunc(groupSet.Spec.Roles, func(role v1alpha1.Role) bool {
			return string(role.Name) == p.role && revision.OfReplica(&role.ReplicaSpec).Same(revision.OfReplica(&set.Spec.ReplicaSpec))
		})
	}
	switch {
	case !current:
		p.update = ""
	case set.Status.ObservedGeneration < set.Generation: // its status lags while its group is renewed
		p.update = revision.Name(set.Name, revision.OfReplica(&set.Spec.ReplicaSpec))
	}
	return p
}

func memberParent(target *Target, member kinds.Object, replicaSets []appsv1.ReplicaSet, hooked map[string]bool) parent {
	pace := target.Settings().Pace
	p := parent{
		known:    true,
		wanted:   int(member.Replicas),
		minReady: time.Duration(max(member.Pace.MinReadySeconds, pace.MinReadySeconds)) * time.Second,
		inHooks:  hooked,
	}
	switch workload := member.Object.(type) {
	case *appsv1.Deployment:
		for i := range replicaSets {
			if set := &replicaSets[i]; metav1.IsControlledBy(set, workload) && RunsTemplateOf(set, workload) {
				p.update = set.Name
			}
		}
	case *appsv1.StatefulSet:
		p.update, p.partition = workload.Status.UpdateRevision, engine.Amount(member.Pace.Partition).RoundedUp(p.wanted)
	default:
		p.unversioned = true
	}
	return p
}

// RunsTemplateOf says whether a ReplicaSet is the one that a Deployment wants.
func RunsTemplateOf(set *appsv1.ReplicaSet, deployment *appsv1.Deployment) bool {
	template := set.Spec.Template.DeepCopy()
	delete(template.Labels, appsv1.DefaultDeploymentUniqueLabelKey)
	return apiequality.Semantic.DeepEqual(*template, deployment.Spec.Template)
}

// inHooks goes by the planner's memory, since status lists only ten waits.
func inHooks(budgets ...v1alpha1.WorkloadStatus) map[string]bool {
	replicas := map[string]bool{}
	for _, budget := range budgets {
		var memory plan.Memory
		if budget.Memory != nil && json.Unmarshal(budget.Memory.Raw, &memory) == nil {
			for _, stop := range memory.Stops {
				if stop != nil {
					replicas[stop.Name] = true
				}
			}
		}
	}
	return replicas
}
