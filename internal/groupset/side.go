package groupset

import (
	"cmp"
	"slices"

	"k8s.io/utils/ptr"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/engine"
	"changeover.dev/changeover/internal/plan"
	"changeover.dev/changeover/internal/pods"
	"changeover.dev/changeover/internal/revision"
)

// sideOf returns the revision by which Services select a group. Under unit Role it changes once all the group's roles have.
func (o *observation) sideOf(g *group) string {
	if !o.byRole {
		return g.revision
	}
	known := []string{o.Snapshot.Update}
	for _, pod := range g.pods {
		if name := pod.Labels[v1alpha1.LabelGroupRevision]; name != "" && !slices.Contains(known, name) {
			known = append(known, name)
		}
	}
	// A group gains a role without a turn, and must not leave a side that requests go to for that.
	if len(known) > 1 && o.Snapshot.Memory.Shares[known[1]] > 0 && o.includes(g, known[1]) {
		return known[1]
	}
	known = append(known, o.Snapshot.Memory.Current)
	if i := slices.IndexFunc(known, func(name string) bool { return o.runs(g, name) }); i >= 0 {
		return known[i]
	}
	return known[1]
}

// includes reports whether a group runs all the roles of a revision, whatever others it has.
func (o *observation) includes(g *group, name string) bool {
	content := o.library.group(name)
	return content != nil && !slices.ContainsFunc(content.Roles, func(role revision.Role) bool {
		p := g.part(role.Name)
		return p == nil || p.retired() || slices.ContainsFunc(p.Pods, func(pod *pods.Pod) bool { return !pod.Terminating() && !o.makes(name, p, pod.Revision) })
	})
}

// retired reports whether a PodSet that asks for replicas was last planned with none, and is only kept for a rollback.
func (p *part) retired() bool {
	if len(p.Pods) > 0 || ptr.Deref(p.Spec.Replicas, 1) == 0 {
		return false
	}
	memory, _ := engine.ReadMemory(p.Status.Memory) // observeRole warns of one that cannot be read
	return memory.Update != "" && memory.Size == 0
}

// groupRevisions returns the set's revision for each of a role's. A role that several have alike goes with its group.
func (o *observation) groupRevisions(g *group, p *part, role *plan.Snapshot) map[string]string {
	of := map[string]string{}
	for _, name := range append(role.Revisions(), role.Update) {
		if of[name] = g.side; !o.byRole {
			continue
		}
		candidates := append([]string{g.side, o.Snapshot.Update, o.Snapshot.Memory.Current}, o.library.newestFirst()...)
		if i := slices.IndexFunc(candidates, func(candidate string) bool { return o.makes(candidate, p, name) }); i >= 0 {
			of[name] = candidates[i]
		}
	}
	return of
}

// makes reports whether one of the set's revisions has the templates of one of a role's.
func (o *observation) makes(groupRevision string, p *part, roleRevision string) bool {
	content := o.library.group(groupRevision)
	return content != nil && p.fits(content.Role(p.role)) && o.library.same(p, roleRevision, content.Role(p.role))
}

// relabel brings the label up to date on the pods of a role that a revision has left unchanged, and on those of an earlier release.
func (p *part) relabel() (chores []engine.Chore) {
	for _, pod := range p.Pods {
		if has := pod.Labels[v1alpha1.LabelGroupRevision]; !pod.Terminating() && cmp.Or(p.groupRevisions[pod.Revision], has) != has {
			edit := pod.Edit().Relabel(map[string]*string{v1alpha1.LabelGroupRevision: new(p.groupRevisions[pod.Revision])})
			chores = append(chores, engine.EditChore("relabel "+pod.Name, edit))
		}
	}
	return chores
}
