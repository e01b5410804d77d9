package groupset

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/engine"
	"changeover.dev/changeover/internal/plan"
	"changeover.dev/changeover/internal/pods"
	"changeover.dev/changeover/internal/podset"
	"changeover.dev/changeover/internal/revision"
)

// group is the PodSets of one ordinal. They outlive its restarts and updates, and so do their Services,
// their claims and any count that an autoscaler has set.
type group struct {
	ordinal int
	parts   []*part
	// incarnation counts the group's starts. Raising it on one part is what stops the group, so a crash
	// between the writes loses nothing: pods of an earlier incarnation must go before any is made.
	incarnation int64
	// revision is what this incarnation runs, or "" where that is no one revision. previous is what the last one ran.
	revision, previous string
	// stopped is the same as a raised incarnation, for pods that do not say which one they are of.
	stopped bool
	// side is the revision by which Services select it.
	side    string
	pods    []*pods.Pod
	replica plan.Replica
}

// part is one role of one group.
type part struct {
	*v1alpha1.PodSet
	role v1alpha1.RoleName
	told v1alpha1.Directions
	podset.Owned
	// wanted is the PodSet as it should be, and index is its place among the snapshot's roles. They are set if it is planned.
	wanted *v1alpha1.PodSet
	index  int
	// groupRevisions holds the set's revision for each of its own.
	groupRevisions map[string]string
}

func (o *observation) readGroups(ctx context.Context, r *engine.Reader) error {
	var sets v1alpha1.PodSetList
	var services corev1.ServiceList
	var claims corev1.PersistentVolumeClaimList
	query := o.owner.Owned()
	ours := engine.Query{Namespace: query.Namespace, Selector: labels.SelectorFromValidatedSet(labels.Set{v1alpha1.LabelManagedBy: v1alpha1.ManagedBy})}
	if err := cmp.Or(r.List(ctx, &sets, query), r.List(ctx, &services, ours), r.List(ctx, &claims, engine.Query{Namespace: query.Namespace, Selector: query.Selector})); err != nil {
		return err
	}
	slices.SortFunc(sets.Items, func(a, b v1alpha1.PodSet) int { return cmp.Compare(a.Name, b.Name) })
	groups, parts, byName := map[int]*group{}, map[types.UID]*part{}, map[string]*part{}
	query.Owners, o.claims = []types.UID{o.owner.Orphans()}, claims.Items
	o.adoptions = engine.Adopt(o.owner, slices.Clone(sets.Items))
	for i := range sets.Items {
		set := &sets.Items[i]
		if set.GroupSet() == nil { // it is read as it will be once it is adopted
			set.OwnerReferences = append(slices.Clone(set.OwnerReferences), o.owner.Reference())
		}
		ordinal, err := strconv.Atoi(set.Labels[v1alpha1.LabelGroup])
		if err != nil || ordinal < 0 || set.Directions() == nil {
			continue // its labels have been edited; making it again will report its name as taken
		}
		if groups[ordinal] == nil {
			groups[ordinal] = &group{ordinal: ordinal}
			o.groups = append(o.groups, groups[ordinal])
		}
		g, p := groups[ordinal], &part{PodSet: set, role: v1alpha1.RoleName(set.Labels[v1alpha1.LabelRole]), told: *set.Directions()}
		g.parts, g.incarnation = append(g.parts, p), max(g.incarnation, p.told.Incarnation)
		parts[set.UID], byName[set.Name], query.Owners = p, p, append(query.Owners, set.UID)
	}
	slices.SortFunc(o.groups, func(a, b *group) int { return a.ordinal - b.ordinal })
	for i, service := range services.Items {
		if p := byName[service.Name]; p != nil && slices.Contains([]types.UID{p.UID, pods.Orphans(p.Namespace, v1alpha1.LabelPodSet, p.Name)}, pods.KeeperOf(&services.Items[i])) {
			p.Services = services.Items[i : i+1]
		} else if service.Labels[v1alpha1.LabelRole] != "" && service.Labels[v1alpha1.LabelGroupSet] == o.set.Name && slices.Contains(o.owner.Owned().Owners, pods.KeeperOf(&services.Items[i])) {
			o.versions = append(o.versions, &services.Items[i])
		}
	}
	for _, claim := range claims.Items {
		if p := byName[claim.Labels[v1alpha1.LabelPodSet]]; p != nil {
			p.Claims = append(p.Claims, claim)
		}
	}
	all, err := r.Pods(ctx, query)
	for _, pod := range all {
		if p := cmp.Or(parts[pod.Owner.UID], byName[pod.Labels[v1alpha1.LabelPodSet]]); p != nil {
			p.Pods = append(p.Pods, pod)
		} else {
			o.strays = append(o.strays, pod)
		}
	}
	return err
}

// observeGroup reads a group as one replica, and then its roles. The planner takes its health from those.
func (o *observation) observeGroup(reader *engine.Reader, g *group) {
	for _, p := range g.parts {
		if p.told.Incarnation == g.incarnation {
			g.stopped = g.stopped || p.told.Stopped
			g.revision = cmp.Or(g.revision, p.Annotations[v1alpha1.AnnotationGroupRevision])
			g.previous = cmp.Or(g.previous, p.Annotations[v1alpha1.AnnotationPreviousGroupRevision])
		}
		// No kubelet will confirm the end of a pod on a lost node, so its group does not wait for that.
		g.pods = append(g.pods, slices.DeleteFunc(slices.Clone(p.Pods), o.Lens.Abandoned)...)
	}
	r := &g.replica
	if len(g.pods) > 0 {
		slices.SortFunc(g.pods, func(a, b *pods.Pod) int {
			return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), pods.ByName(a, b))
		})
		seen := o.Lens.Replica("", g.pods)
		*r = plan.Replica{
			Created: seen.Created, Renewed: seen.Renewed, Ready: seen.Ready, NeverReady: seen.NeverReady, Eviction: seen.Eviction,
			Placed: seen.Placed, Unplaced: seen.Unplaced,
		}
	}
	r.Name, r.Ordinal = o.groupName(g.ordinal), g.ordinal
	r.ID = fmt.Sprintf("%s/%d", r.Name, g.incarnation)
	if r.Terminating = len(g.pods) > 0 && g.stopped || pods.Superseded(g.pods, g.incarnation); r.Terminating {
		r.Ready, r.Eviction = false, plan.Eviction{}
	}
	if r.Revision = o.findRevision(g); r.Terminating && !g.stopped && !o.byRole {
		r.Revision = g.previous
	}
	if g.side = o.sideOf(g); o.byRole {
		r.Side, r.Strayed = g.side, len(o.Snapshot.Canary.Steps) > 0 && !o.includes(g, o.Snapshot.Memory.Current)
	}
	roles, wanted := o.rolesOf(g), 0
	r.Incomplete = slices.ContainsFunc(roles.Roles, func(role revision.Role) bool {
		p := g.part(role.Name)
		return !g.started(p) || !p.fits(&role) && len(g.pods) == 0
	})
	var observed []*podset.Observation
	for _, p := range g.parts {
		if p.DeletionTimestamp == nil {
			role := o.observeRole(reader, g, p, roles.Role(p.role))
			observed, wanted = append(observed, role), wanted+role.Snapshot.Wanted
		}
	}
	r.Empty = len(g.pods) == 0 && (wanted > 0 || r.Incomplete || g.stopped)
	for _, role := range observed {
		role.Unsettled = r.Empty || r.Terminating
	}
	o.Add(*r, g.pods)
}

// findRevision settles what the group's incarnation runs, and returns the revision that it counts as.
func (o *observation) findRevision(g *group) string {
	update, current := o.Snapshot.Update, o.Snapshot.Memory.Current
	if o.byRole {
		if g.revision = update; len(g.pods) == 0 || o.runs(g, update) {
			return update
		} else if current != update {
			return current
		}
		return ""
	}
	if m := &o.Snapshot.Memory; g.revision == "" { // the unit has just changed, and the group's place was kept by its roles
		known := append([]string{update, current}, o.library.newestFirst()...)
		if i := slices.IndexFunc(known, func(name string) bool { return o.runs(g, name) }); i >= 0 {
			if g.revision = known[i]; i == 0 {
				return update
			}
		}
		if !slices.ContainsFunc(m.Pins, func(pin plan.Pin) bool { return pin.Ordinal == g.ordinal }) {
			m.Pins = append(slices.Clip(m.Pins), plan.Pin{Ordinal: g.ordinal, Revision: cmp.Or(g.revision, current)})
		}
	}
	return g.revision
}

// runs reports whether every pod of a group is one that a revision would make, and so is every pod that is due back.
func (o *observation) runs(g *group, name string) bool {
	content := o.library.group(name)
	return content != nil && !slices.ContainsFunc(g.parts, func(p *part) bool {
		role := content.Role(p.role)
		differs := func(revision string) bool { return !p.fits(role) || !o.library.same(p, revision, role) }
		memory, _ := engine.ReadMemory(p.Status.Memory) // observeRole warns of one that cannot be read
		if o.byRole && role == nil && memory.Size > 0 {
			return true // its replicas may be away, and are due back until it retires
		}
		if o.byRole && role != nil && p.Spec.Replicas != nil && *p.Spec.Replicas == 0 && memory.Current != "" && differs(memory.Current) {
			return true // a pause or a partition keeps it at zero replicas
		}
		if !o.byRole && p.hasOpenPlace(&memory) && (!p.fits(role) || !p.ownRole().Same(role.Replica)) {
			return true
		}
		return slices.ContainsFunc(p.Pods, func(pod *pods.Pod) bool { return !pod.Terminating() && differs(pod.Revision) }) ||
			slices.ContainsFunc(memory.Pins, func(pin plan.Pin) bool { return differs(pin.Revision) })
	})
}

// rolesOf returns what the group should run. Where its revision is not known, that is what its PodSets hold.
func (o *observation) rolesOf(g *group) (roles revision.Group) {
	if content := o.library.group(g.revision); content != nil {
		return *content
	}
	for _, p := range g.parts {
		if g.started(p) {
			roles.Roles = append(roles.Roles, *p.ownRole())
		}
	}
	return roles
}

func (o *observation) groupName(ordinal int) string { return o.set.Name + "-" + strconv.Itoa(ordinal) }

// groupAt returns the group of an ordinal, which has no parts if it is new.
func (o *observation) groupAt(ordinal int) *group {
	if i, found := slices.BinarySearchFunc(o.groups, ordinal, func(g *group, ordinal int) int { return g.ordinal - ordinal }); found {
		return o.groups[i]
	}
	return &group{ordinal: ordinal}
}

// partsOf yields a role's PodSets, from the lowest group up.
func (o *observation) partsOf(role v1alpha1.RoleName) iter.Seq[*part] {
	return func(yield func(*part) bool) {
		for _, g := range o.groups {
			if p := g.part(role); p != nil && !yield(p) {
				return
			}
		}
	}
}

func (g *group) part(role v1alpha1.RoleName) *part {
	if i := slices.IndexFunc(g.parts, func(p *part) bool { return p.role == role }); i >= 0 {
		return g.parts[i]
	}
	return nil
}

// started reports whether a part, which may be nil, belongs to the group's incarnation.
func (g *group) started(p *part) bool {
	return p != nil && !g.stopped && !p.told.Stopped && p.told.Incarnation == g.incarnation && p.DeletionTimestamp == nil
}

// fits reports whether the part can serve a role, which may be nil. A PodSet's identity cannot change.
func (p *part) fits(role *revision.Role) bool {
	return role != nil && (role.Identity == v1alpha1.IdentityStable) == (p.Spec.Identity == v1alpha1.IdentityStable)
}

// hasOpenPlace reports whether a replica is away that has no pin, and so returns on the part's own templates.
func (p *part) hasOpenPlace(memory *plan.Memory) bool {
	taken := map[int]bool{}
	for _, pod := range p.Pods {
		if !pod.Terminating() {
			taken[pod.Ordinal] = true
		}
	}
	for _, pin := range memory.Pins {
		taken[pin.Ordinal] = true
	}
	return p.Spec.Replicas != nil && len(taken) < int(*p.Spec.Replicas)
}

func (p *part) ownRole() *revision.Role {
	return &revision.Role{Name: p.role, Identity: p.Spec.Identity, Replica: revision.OfReplica(&p.Spec.ReplicaSpec)}
}
