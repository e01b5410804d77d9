package groupset

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"changeover.dev/changeover/api/v1alpha1"
)

// passOn gives a PodSet its role's application and the replicas to remove. p is the one that exists, or nil.
// The PodSet stores them, so that they still hold once the role has left the spec, or the GroupSet has gone.
func (o *observation) passOn(set *v1alpha1.PodSet, name v1alpha1.RoleName, p *part) {
	if p != nil {
		set.Spec.Remove, set.Annotations[v1alpha1.AnnotationRoleRemove] = p.Spec.Remove, p.Annotations[v1alpha1.AnnotationRoleRemove]
	}
	if role := named(o.written, name); role != nil {
		listRemoved(set, role.Remove)
	}
	if o.byRole {
		set.Spec.Application = *o.settingsOf(name, p).Application.DeepCopy()
	}
}

// settingsOf returns a role as it is written. Of one that has left the spec, it returns the budget and the application
// that its PodSet has stored or, where a rollback brings it to a group that has none, that of another group.
func (o *observation) settingsOf(name v1alpha1.RoleName, p *part) *v1alpha1.Role {
	if role := named(o.written, name); role != nil {
		return role
	}
	for sibling := range o.partsOf(name) {
		p = cmp.Or(p, sibling)
		break
	}
	if p == nil {
		return &v1alpha1.Role{}
	}
	stored := ptr.Deref(p.Spec.Rollout, v1alpha1.PodSetRollout{})
	return &v1alpha1.Role{Application: p.Spec.Application, Rollout: &v1alpha1.RoleRollout{
		Limits: stored.Limits, Surge: stored.Surge, InPlace: stored.InPlace, InPlaceDelay: stored.InPlaceDelay,
	}}
}

// listRemoved puts a role's names in place of those that it listed before. What was written on the PodSet itself stays.
func listRemoved(set *v1alpha1.PodSet, names []string) {
	prefix, before := set.Name+"-", strings.Split(set.Annotations[v1alpha1.AnnotationRoleRemove], ",")
	var ordinals, listed []string
	for _, name := range names {
		if ordinal, ours := strings.CutPrefix(name, prefix); ours {
			ordinals, listed = append(ordinals, ordinal), append(listed, name)
		}
	}
	for _, name := range set.Spec.Remove {
		if ordinal := strings.TrimPrefix(name, prefix); !slices.Contains(before, ordinal) && !slices.Contains(ordinals, ordinal) {
			listed = append(listed, name)
		}
	}
	set.Spec.Remove, set.Annotations[v1alpha1.AnnotationRoleRemove] = listed, strings.Join(ordinals, ",")
}

// predecessors follows updateAfter to its ends, so that SQL waits for placement also where storage has not changed.
func predecessors(roles []v1alpha1.Role) map[v1alpha1.RoleName][]string {
	all := map[v1alpha1.RoleName][]string{}
	for _, role := range roles {
		for next := slices.Clone(role.UpdateAfter); len(next) > 0; next = next[1:] {
			if first := named(roles, next[0]); first != nil && !slices.Contains(all[role.Name], string(first.Name)) {
				all[role.Name], next = append(all[role.Name], string(first.Name)), append(next, first.UpdateAfter...)
			}
		}
	}
	return all
}
