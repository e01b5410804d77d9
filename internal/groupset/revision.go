package groupset

import (
	"cmp"
	"slices"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/pods"
	"changeover.dev/changeover/internal/revision"
)

// mixedRevision stands for a group that is not known to run any one revision. No group is ever made at it.
const mixedRevision = ""

func (o *observation) revisionOf(g *group) string {
	if o.byRole {
		return o.revisionByRole(g)
	}
	if name := g.annotation(v1alpha1.AnnotationGroupRevision); name != "" {
		return name
	}
	// The unit has just changed. A wrong name would make the group look broken, or done.
	running := slices.DeleteFunc(slices.Clone(g.parts), func(p *part) bool { return !g.started(p) })
	if slices.ContainsFunc(running, o.joining) {
		return mixedRevision
	}
	for _, name := range []string{o.history.Update, o.Snapshot.Memory.Current} {
		if content := o.content(name); content != nil && len(running) == len(content.Roles) && allRun(running, content) {
			return name
		}
	}
	if allRun(running, o.contents[o.history.Update]) {
		return o.history.Update // its other roles have yet to start
	}
	return mixedRevision
}

// joining reports whether unit: Role has added the part to a group that runs, and it has never been available.
func (o *observation) joining(p *part) bool {
	current := o.content(o.Snapshot.Memory.Current)
	return current != nil && current.Role(p.role) == nil && pods.Reached(p.PodSet) == nil
}

// revisionByRole gives a group the wanted revision only once every role has it.
func (o *observation) revisionByRole(g *group) string {
	for _, role := range o.contents[o.history.Update].Roles {
		p := g.part(role.Name)
		if p == nil || !p.runs(role.Replica) || p.Status.ObservedGeneration != p.Generation || p.Status.UpdatedReplicas < p.Status.Replicas {
			if current := o.Snapshot.Memory.Current; current != o.history.Update {
				return cmp.Or(current, o.history.Update)
			} else if g.started(p) && p.Status.UpdatedReplicas < p.Status.Replicas {
				return mixedRevision
			}
		}
	}
	return o.history.Update
}

// allRun reports whether each part is a role of the revision, and every pod runs that role's templates.
func allRun(parts []*part, content *revision.Group) bool {
	return !slices.ContainsFunc(parts, func(p *part) bool {
		role := content.Role(p.role)
		return !p.fits(role) || !p.podsRun(role.Replica)
	})
}

func (p *part) podsRun(wanted revision.Replica) bool {
	name := revision.Name(p.Name, wanted)
	if p.runs(wanted) && p.Status.ObservedGeneration == p.Generation {
		name = p.Status.UpdateRevision // it may have been stored in another spelling
	}
	return !slices.ContainsFunc(p.pods, func(pod *pods.Pod) bool { return !pod.Terminating() && pod.Revision != name })
}

// rolesOf returns what the group should run. Where its revision is gone, that is what it runs now.
func (o *observation) rolesOf(g *group) revision.Group {
	if o.byRole {
		return *o.contents[o.history.Update]
	}
	if content := o.content(g.revision); content != nil {
		return *content
	}
	var running revision.Group
	for _, p := range g.parts {
		if g.started(p) {
			running.Roles = append(running.Roles, revision.Role{Name: p.role, Identity: p.Spec.Identity, Replica: revision.OfReplica(&p.Spec.ReplicaSpec)})
		}
	}
	return running
}
