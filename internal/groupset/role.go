package groupset

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/engine"
	"changeover.dev/changeover/internal/kinds"
	"changeover.dev/changeover/internal/plan"
	"changeover.dev/changeover/internal/pods"
	"changeover.dev/changeover/internal/podset"
	"changeover.dev/changeover/internal/revision"
)

// observeRole reads a part as the PodSet that it should be, so that no plan waits for that to be stored.
// role is nil where the group's revision has no such role.
func (o *observation) observeRole(r *engine.Reader, g *group, p *part, role *revision.Role) *podset.Observation {
	planned := plan.Role{Group: g.ordinal, Name: string(p.role), Retired: role == nil, Unstarted: role != nil && !g.started(p)}
	if !p.fits(role) {
		if role != nil && o.byRole {
			o.Waits = append(o.Waits, plan.Wait{Reason: plan.NameTaken, Message: fmt.Sprintf(
				"PodSet %s has another identity than its role; delete it, or give the role a new name", p.Name)})
		}
		role = p.ownRole()
	}
	p.wanted, p.index = o.podSet(g, role, p), len(o.Roles)
	asWanted := *p.PodSet
	asWanted.Spec = p.wanted.Spec
	// Under unit Group, all the pods of an incarnation run its revision, whatever they call it.
	whole := !o.byRole && g.revision != ""
	update := o.library.nameFor(p, role, whole && !g.replica.Terminating)
	w := podset.New(r, &asWanted, update, o.library.contentFor(p, role, update))
	s := &w.Snapshot
	w.Scheduling = o.Scheduling
	s.Generation, s.Rollout.Steer, w.Lens.Drains = s.Generation+o.set.Generation, !whole, o.byRole
	if planned.Retired && (!o.byRole || p.told.Stopped) {
		s.Wanted = 0
	}
	if restart := o.groupRestart(); restart.ByParent && !planned.Retired {
		s.Restart = restart
	}
	o.recall(g, p, s, whole)
	for _, pod := range p.Pods {
		o.library.holds(p, pod.Revision) // an update in place compares its templates with the wanted ones
	}
	w.AddOwned(p.Owned)
	if warnings := w.ObserveGrowth(o.Snapshot.GrowsClaims); o.keptSizes == nil {
		o.keptSizes = warnings
	}
	s.Rollout.Missing = slices.DeleteFunc(s.Revisions(), func(name string) bool { return o.library.holds(p, name) || name == update })
	p.groupRevisions = o.groupRevisions(g, p, s)
	w.GroupRevisions, planned.Changed = p.groupRevisions, o.byRole && !planned.Retired && !o.makes(o.Snapshot.Memory.Current, p, update)
	if current := o.library.group(o.Snapshot.Memory.Current); current != nil {
		planned.InCurrent = current.Role(p.role) != nil
		planned.Added = planned.Changed && !planned.InCurrent
		planned.MayReturn = o.byRole && o.Snapshot.Canary.Judges && planned.InCurrent
	}
	for i := range s.Replicas {
		s.Replicas[i].Terminating = s.Replicas[i].Terminating || g.replica.Terminating
	}

	if spec := o.role(p.role); spec != nil {
		planned.UpdateAfter = o.predecessors[p.role]
		for _, other := range spec.StartAfter {
			planned.StartAfter = append(planned.StartAfter, string(other))
		}
		if o.byRole && spec.Replicas != nil && *spec.Replicas != *p.wanted.Spec.Replicas {
			planned.NextCount = new(int(*spec.Replicas))
		}
	}
	if reached := pods.Reached(p.PodSet); reached != nil && !g.replica.Terminating {
		planned.Reached = new(int(*reached))
	}
	planned.Snapshot, planned.Starved = s, kinds.WaitsFor(&p.Status.Status, plan.QuotaExceeded)
	w.Group, w.Role, w.Outdated, w.Object, w.View = g.ordinal, string(p.role), !o.byRole && g.replica.Revision != o.Snapshot.Update, p.PodSet, w.AsView()
	o.Snapshot.Roles, o.Roles = append(o.Snapshot.Roles, planned), append(o.Roles, w.Workload)
	return w
}

// recall corrects a role's memory for what has happened to its group. What it changes follows from the group alone,
// so nothing has to be stored before a new incarnation starts.
func (o *observation) recall(g *group, p *part, s *plan.Snapshot, whole bool) {
	m, set, seen := &s.Memory, &o.Snapshot.Memory, p.Status.Acknowledged
	restarted := seen == nil || seen.Incarnation != g.incarnation || g.stopped
	// A role has yet to show that a revision works, unless that is the one that the set last ran everywhere.
	afresh := func(name string) plan.Memory {
		proven := o.library.group(set.Current)
		unproven := proven == nil || proven.Role(p.role) == nil || !o.library.same(p, name, proven.Role(p.role))
		return plan.Memory{Current: name, Update: name, Unproven: unproven, Size: s.Wanted, Next: m.Next}
	}
	switch {
	case whole && restarted:
		*m = afresh(s.Update)
	case whole:
		m.Current, m.Update, m.Pins, m.Spare = s.Update, s.Update, nil, nil
	case restarted && seen != nil && seen.Whole: // the unit has changed while the group was to return on its PodSet's templates
		*m = afresh(o.library.nameFor(p, p.ownRole(), false))
	case m.Update == "" && len(p.Pods) == 0:
		m.Current = o.currentOf(p)
	case set.Current == o.Snapshot.Update && m.Update != s.Update && m.Update != "" && !set.Unproven:
		m.Current = s.Update // the set goes back, also in the groups that had finished the update
	}
	if m.Unproven && o.Snapshot.Canary.Judges && !set.Unproven && o.makes(set.Current, p, m.Current) {
		m.Unproven = false // other groups have shown that it works, and this one must not get past the steps
	}
	m.Whole = m.Whole && !restarted
	if p.told.Granted && o.byRole && !slices.Contains(set.Turns, g.ordinal) {
		set.Turns = append(slices.Clone(set.Turns), g.ordinal) // release 0.1.0 noted a turn on the PodSet
	}
}

// currentOf returns the revision that a pause or a partition keeps a new group's role on: the last that it ran in every group.
func (o *observation) currentOf(p *part) string {
	hashIn := func(name string) string {
		if group := o.library.group(name); group != nil && p.fits(group.Role(p.role)) {
			return o.library.hash(group.Role(p.role))
		}
		return ""
	}
	m := &o.Snapshot.Memory
	current := hashIn(m.Current)
	if current != "" && !m.Unproven && m.Trial.HasStepsLeft(o.Snapshot.Canary.Steps) {
		return p.Name + current // a step may have reached every group that there was, and has proved nothing yet
	}
	var hashes []string
	for sibling := range o.partsOf(p.role) {
		if name := sibling.Status.CurrentRevision; name != "" && sibling.fits(p.ownRole()) && o.library.holds(sibling, name) {
			hashes = append(hashes, strings.TrimPrefix(name, sibling.Name))
		}
	}
	if common := o.Snapshot.Common[string(p.role)]; common != "" && o.library.holds(p, p.Name+common) {
		return p.Name + common
	}
	// With no record of it, that is the set's own, and otherwise any but the one that the groups are being updated to.
	if slices.Contains(hashes, current) || len(hashes) == 0 && current != "" && !m.Unproven {
		return p.Name + current
	} else if len(hashes) == 0 {
		return ""
	}
	return p.Name + hashes[max(0, slices.IndexFunc(hashes, func(hash string) bool { return hash != hashIn(o.Snapshot.Update) }))]
}

// common notes each role's revision while all groups agree on it. Once they differ, the groups cannot tell an update from a revert.
func (o *observation) common() map[string]string {
	if !o.byRole || o.Snapshot.Memory.Current == o.Snapshot.Update {
		return nil
	}
	common := map[string]string{}
	for _, role := range o.set.Spec.Roles {
		var hashes []string
		for p := range o.partsOf(role.Name) {
			if name := p.Status.CurrentRevision; name != "" {
				hashes = append(hashes, strings.TrimPrefix(name, p.Name))
			}
		}
		if len(slices.Compact(hashes)) == 1 {
			common[string(role.Name)] = hashes[0]
		} else if last := o.Snapshot.Memory.Common[string(role.Name)]; last != "" {
			common[string(role.Name)] = last
		}
	}
	return common
}

// shapes returns the count that each role had when an edit first changed it together with a template, for as long as a group may keep it.
// From 2 replicas of 4 GPUs to 4 of 2, groups that grew ahead of their update would need 16.
func (o *observation) shapes() map[string]int {
	m, shapes := &o.Snapshot.Memory, map[string]int{}
	for _, role := range o.set.Spec.Roles {
		shape, known := m.Shapes[string(role.Name)]
		if role.Replicas == nil || !known && m.Update == o.Snapshot.Update {
			continue
		}
		// Under unit Role, one role may be done long before the set, and a new group then runs its new template.
		parts, wanted := slices.Collect(o.partsOf(role.Name)), o.library.group(o.Snapshot.Update).Role(role.Name)
		behind := func(p *part) bool { return !o.library.same(p, p.Status.CurrentRevision, wanted) }
		needed := known && m.Current != o.Snapshot.Update && (!o.byRole || len(parts) == 0 || slices.ContainsFunc(parts, behind))
		for _, p := range parts {
			if count := ptr.Deref(p.Spec.Replicas, 1); count != *role.Replicas && !needed {
				if needed = true; !known {
					shape = int(count)
				}
			}
		}
		if needed {
			shapes[string(role.Name)] = shape
		}
	}
	return shapes
}

// keptCounts says which roles do not follow their count yet, since no edit of it reaches such a group before its update.
func (o *observation) keptCounts() (warnings []plan.Wait) {
	for _, role := range o.set.Spec.Roles {
		if shape, kept := o.Snapshot.Shapes[string(role.Name)]; kept && slices.ContainsFunc(slices.Collect(o.partsOf(role.Name)), func(p *part) bool {
			return ptr.Deref(p.Spec.Replicas, 1) != *role.Replicas
		}) {
			warnings = append(warnings, plan.Wait{Reason: engine.CountKept, Message: fmt.Sprintf(
				"role %s keeps %d replicas in each group until that is updated, and then has %d, because its count changed together with a template", role.Name, shape, *role.Replicas)})
		}
	}
	return warnings
}

// count is how many replicas a role has in a group. p is its PodSet, or nil.
func (o *observation) count(g *group, name v1alpha1.RoleName, p *part) int32 {
	role := o.role(name)
	shape, reshaped := o.Snapshot.Shapes[string(name)]
	switch {
	case reshaped && !o.byRole && p != nil && (g.replica.Terminating || g.revision == g.previous && g.revision != o.Snapshot.Update && len(g.pods) == 0):
		return ptr.Deref(p.Spec.Replicas, 1) // a group that is stopping may yet return as it was
	case reshaped && !o.byRole && g.revision != o.Snapshot.Update && (p == nil || p.told.Whole && p.Annotations[v1alpha1.AnnotationGroupRevision] != g.revision):
		for sibling := range o.partsOf(name) {
			if sibling.Annotations[v1alpha1.AnnotationGroupRevision] == g.revision {
				return ptr.Deref(sibling.Spec.Replicas, 1) // after several edits, each revision has a count of its own
			}
		}
		return int32(shape)
	case reshaped && o.byRole && p == nil:
		return int32(shape) // the planner says when a role takes its new count, also in a new group
	case reshaped && p != nil && (g.revision != o.Snapshot.Update || o.byRole):
		// The part of a scale-out that never came about is nothing to keep.
		serving := len(slices.DeleteFunc(slices.Clone(p.Pods), func(pod *pods.Pod) bool { return pod.Worker > 0 || !pod.Serving() })) // status lags
		return min(ptr.Deref(p.Spec.Replicas, 1), max(ptr.Deref(pods.Reached(p.PodSet), math.MaxInt32), int32(serving), *role.Replicas))
	case role != nil && role.Replicas != nil:
		return *role.Replicas
	case p == nil && (role == nil || g.ordinal >= o.Snapshot.Wanted):
		// A surge group has no autoscaler of its own, so it starts as large as the largest of the others.
		largest := int32(1)
		for sibling := range o.partsOf(name) {
			largest = max(largest, ptr.Deref(sibling.Spec.Replicas, 1))
		}
		return largest
	case p == nil:
		return 1
	}
	return ptr.Deref(p.Spec.Replicas, 1)
}
