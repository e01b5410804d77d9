//go:build ignore

package preview

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/cli/workload"
	"changeover.dev/changeover/internal/groupset"
	"changeover.dev/changeover/internal/plan"
	"changeover.dev/changeover/internal/pods"
	"changeover.dev/changeover/internal/sim"
)

func (p *previewer) groupSetTrial(ctx context.Context, target *workload.Target) (*trial, error) {
	set := target.Owner.(*v1alpha1.GroupSet)
	view, err := p.observe(ctx, groupset.Adapter{}, set)
	if err != nil {
		return nil, err
	}
	t := p.newTrial(target.Ref, view, view.Workloads[0], set.Status.Progress, set)
	byRole := t.Snapshot.Control == plan.Granting
	switch {
	case p.Role != "" && !byRole:
		return nil, errors.New("it replaces whole groups, so its roles have no budgets; leave out --role")
	case p.Role != "" && !slices.ContainsFunc(set.Spec.Roles, func(role v1alpha1.Role) bool { return string(role.Name) == p.Role }):
		return nil, fmt.Errorf("it has no role %.60q; check --role", p.Role)
	case p.Role == "" && byRole && (p.MaxSurge != nil || p.Partition != nil):
		return nil, errors.New("with unit Role, maxSurge and partition belong to a role; add --role")
	case p.Role == "":
		if err := p.tryBudget(&t.Snapshot); err != nil {
			return nil, err
		}
	}
	if byRole && len(target.PodSets) > 0 {
		return t, p.addParts(ctx, t, set, target.PodSets)
	}
	if slices.ContainsFunc(target.PodSets, func(part v1alpha1.PodSet) bool {
		return slices.ContainsFunc(set.Spec.Roles, func(role v1alpha1.Role) bool {
			return string(role.Name) == part.Labels[v1alpha1.LabelRole] && role.Replicas != nil && !ptr.Equal(role.Replicas, part.Spec.Replicas)
		})
	}) {
		t.notes = append(t.notes, "a role's count changes too; the forecast starts from groups that have the new counts")
	}
	costs, err := p.costsOf(ctx, set)
	t.cost = func(_, _, revision string) usage { return costs.of(revision) }
	return t, err
}

// addParts lets each role of each group run its own rollout.
func (p *previewer) addParts(ctx context.Context, t *trial, set *v1alpha1.GroupSet, live []v1alpha1.PodSet) error {
	parts := map[string]*trial{}
	t.start, t.stop = Timing{}, Timing{}
	for _, group := range t.Snapshot.Replicas {
		for _, role := range set.Spec.Roles {
			name := pods.SetOfRole(group.Name, role.Name)
			part, err := p.podSetTrial(ctx, partOf(set, role, name, live))
			if err == nil && p.Role == string(role.Name) {
				err = p.tryBudget(&part.Snapshot)
			}
			if err != nil {
				return fmt.Errorf("role %s: %w", role.Name, err)
			}
			if parts[name] = part; parts[string(role.Name)] == nil {
				parts[string(role.Name)] = part
			}
			t.Parts = append(t.Parts, sim.Part{Group: group.Name, Role: string(role.Name), Snapshot: part.Snapshot, Timing: part.Timing})
			if s := &part.Snapshot; t.start.Source == "" || slices.ContainsFunc(s.Replicas, func(r plan.Replica) bool { return r.Revision != s.Update }) {
				t.start, t.stop = part.start, part.stop
			}
		}
	}
	t.cost = func(replica, role, revision string) usage {
		// A new group's PodSets are like the first group's.
		return cmp.Or(parts[replica[:max(strings.LastIndex(replica, "-"), 0)]], parts[role]).cost(replica, role, revision)
	}
	if len(live) > len(t.Parts) {
		t.notes = append(t.notes, "a role that is removed is left out of the forecast")
	}
	return nil
}

// partOf is the PodSet that a GroupSet with unit Role will want for a role.
func partOf(set *v1alpha1.GroupSet, role v1alpha1.Role, name string, live []v1alpha1.PodSet) *v1alpha1.PodSet {
	part := &v1alpha1.PodSet{ObjectMeta: metav1.ObjectMeta{Namespace: set.Namespace, Name: name, UID: "proposed"}}
	if i := slices.IndexFunc(live, func(other v1alpha1.PodSet) bool { return other.Name == name }); i >= 0 {
		part = live[i].DeepCopy()
	}
	part.Spec.ReplicaSpec, part.Spec.Replicas = role.ReplicaSpec, cmp.Or(role.Replicas, part.Spec.Replicas)
	part.Spec.Rollout = groupset.RoleRollout(set.Spec.Rollout.Pace, &role)
	part.Generation++
	return part
}
