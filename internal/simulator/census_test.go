package simulator

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/engine"
)

// level is the replicas under one budget, as the witness reads them from the pods: a workload's, or those of one role of one group.
type level struct {
	name string
	// role holds the settings, and group is nil but for a role of a group.
	role  *role
	group *replica
	limits
	stable bool
	// wanted is the count. Where a scale-in may be held, or a role's count waits for its group's turn, it may be up to most.
	wanted, most, members int
	listed                []int
	// outdatedSpec says that a role's PodSet has other templates than the settings.
	outdatedSpec bool
	replicas     []*replica
}

// replica is a pod, an entry with its workers, or a group.
type replica struct {
	level           *level
	name, version   string
	member, ordinal int
	pods            []*corev1.Pod
	roles           []*level

	// live replicas have a pod that has not been stopped. Of a ready one all are Ready, and of a serving one for minReady.
	// An available one is besides not cleared, in its hooks or in an update in place.
	live, complete, ready, serving, available, updated bool
}

func replicaNameOf(pod *corev1.Pod) string {
	if set := pod.Labels[v1alpha1.LabelPodSet]; set != "" {
		return set + "-" + pod.Labels[v1alpha1.LabelOrdinal]
	}
	return pod.Name
}

func holdsCapacity(pod *corev1.Pod) bool { return !finished(pod) && len(pod.Spec.SchedulingGates) == 0 }

func (r *replica) has(annotation string) bool {
	return slices.ContainsFunc(r.pods, func(pod *corev1.Pod) bool { return pod.DeletionTimestamp == nil && pod.Annotations[annotation] != "" })
}

func (r *replica) rank() int { return r.level.rank(r.member, r.ordinal) }

// needed reports whether the level would have to replace the replica if it went.
func (r *replica) needed() bool {
	if r.level.stable {
		return r.rank() >= 0
	}
	return !slices.Contains(r.level.listed, r.ordinal) && count(r.level.replicas, func(r *replica) bool { return r.live }) <= r.level.wanted
}

// others counts the level's other replicas of which something holds.
func (r *replica) others(holds func(*replica) bool) int {
	return count(r.level.replicas, func(other *replica) bool { return other != r && holds(other) })
}

func isAvailable(r *replica) bool { return r.available }

func (l *level) named(name string) *replica {
	if i := slices.IndexFunc(l.replicas, func(r *replica) bool { return r.name == name }); i >= 0 {
		return l.replicas[i]
	}
	return nil
}

// find returns the replica of a name on this level or in one of its groups, or nil.
func (l *level) find(name string) *replica {
	for _, home := range l.withRoles() {
		if r := home.named(name); r != nil {
			return r
		}
	}
	return nil
}

// leaves returns the replica itself, or those of a group's roles.
func (r *replica) leaves() (leaves []*replica) {
	for _, role := range r.roles {
		leaves = append(leaves, role.replicas...)
	}
	return append(leaves, when(r.roles == nil, []*replica{r})...)
}

func (l *level) leaves() (leaves []*replica) {
	for _, r := range l.replicas {
		leaves = append(leaves, r.leaves()...)
	}
	return leaves
}

// withRoles returns the level and those of its groups' roles.
func (l *level) withRoles() []*level {
	levels := []*level{l}
	for _, r := range l.replicas {
		levels = append(levels, r.roles...)
	}
	return levels
}

// leafOf returns the replica that has a pod's name, or nil.
func (l *level) leafOf(pod *corev1.Pod) *replica {
	if home := l.levelOf(pod); home != nil {
		return home.named(replicaNameOf(pod))
	}
	return nil
}

func (l *level) levelOf(pod *corev1.Pod) *level {
	for _, candidate := range l.withRoles() {
		if candidate.name == cmp.Or(pod.Labels[v1alpha1.LabelPodSet], "web") {
			return candidate
		}
	}
	return nil
}

// census reads the pods as they were before the write that is being witnessed.
func (t *trial) census() *level {
	if t.counted != nil && (t.minReady == 0 || t.countedAt.Equal(t.now)) {
		return t.counted
	}
	top := &level{name: "web", role: new(t.main), limits: t.mainLimits(), stable: t.main.stable, members: t.pool, listed: when(!t.grouped(), t.listed)}
	top.wanted = t.main.replicas * t.pool
	if top.most = top.wanted; t.holdScaleIn {
		top.most = max(top.wanted, t.largestCount)
	}
	if !t.ours() && t.kind != "Deployment" {
		top.limits = limits{maxUnavailable: when(t.steer, t.main.maxUnavailable), maxSurge: "0", partition: when(t.steer, t.main.partition)}
	} else if t.recreate {
		top.limits = limits{maxSurge: "0"}
	}
	for _, set := range t.roleSets {
		if !t.keptForRollback(set) {
			t.addRole(top, set)
		}
	}
	levels := top.withRoles()
	for _, pod := range t.pods {
		if i := slices.IndexFunc(levels, func(l *level) bool { return l.name == cmp.Or(pod.Labels[v1alpha1.LabelPodSet], "web") }); i >= 0 && !t.parked(pod) {
			t.addPod(levels[i], pod)
		}
	}
	for _, l := range slices.Backward(levels) {
		slices.SortStableFunc(l.replicas, func(a, b *replica) int {
			return cmp.Or(a.member-b.member, a.ordinal-b.ordinal, len(a.name)-len(b.name))
		})
		for _, r := range l.replicas {
			if r.roles == nil {
				t.assess(r)
			} else {
				t.assessGroup(r)
			}
		}
	}
	t.counted, t.countedAt = top, t.now
	return top
}

// keptForRollback reports whether a PodSet is all that is left of a role which the revision on trial has retired.
func (t *trial) keptForRollback(set *v1alpha1.PodSet) bool {
	if t.role(set.Labels[v1alpha1.LabelRole]).present || !t.byRole || !t.judged() || t.versionOf(t.good) == t.spec.version() {
		return false
	}
	for _, pod := range t.pods {
		if pod.Labels[v1alpha1.LabelPodSet] == set.Name {
			return false
		}
	}
	return emptied(set)
}

// emptied reports whether a PodSet was last planned with no replica.
func emptied(set *v1alpha1.PodSet) bool {
	memory, _ := engine.ReadMemory(set.Status.Memory)
	return memory.Update != "" && memory.Size == 0
}

func (t *trial) addRole(top *level, set *v1alpha1.PodSet) {
	ordinal, role := number(set.Labels[v1alpha1.LabelGroup]), new(*t.role(set.Labels[v1alpha1.LabelRole]))
	group := top.named("web-" + strconv.Itoa(ordinal))
	if group == nil {
		group = &replica{level: top, name: "web-" + strconv.Itoa(ordinal), ordinal: ordinal}
		top.replicas = append(top.replicas, group)
	}
	l := &level{name: set.Name, role: role, group: group, limits: role.limits, stable: role.stable, members: 1, wanted: int(*set.Spec.Replicas)}
	if l.most = l.wanted; role.replicas != autoscaled {
		l.wanted, l.most = min(l.wanted, role.replicas), max(l.wanted, role.replicas)
	}
	if l.listed = t.listedIn(role, ordinal); !t.byRole {
		l.limits = limits{maxUnavailable: "1"}
	}
	l.outdatedSpec = set.Spec.Template.Metadata.Labels[versionLabel] != role.version()
	group.roles = append(group.roles, l)
}

func (t *trial) addPod(l *level, pod *corev1.Pod) {
	name := replicaNameOf(pod)
	r := l.named(name)
	if r == nil {
		r = &replica{level: l, name: name, ordinal: ordinalOf(pod), member: max(0, slices.Index(t.members(), pod.Labels["member"]))}
		l.replicas = append(l.replicas, r)
	}
	if r.pods = append(r.pods, pod); l.group != nil {
		l.group.pods = append(l.group.pods, pod)
	}
}

func (t *trial) assess(r *replica) {
	r.version, r.complete = r.pods[0].Labels[versionLabel], len(r.pods) > r.level.role.workers
	r.ready, r.serving, r.available, r.updated = r.complete, r.complete, r.complete, true
	for _, pod := range r.pods {
		notes := t.notes(pod)
		r.live = r.live || pod.DeletionTimestamp == nil && !finished(pod) && !notes.doomed
		r.complete = r.complete && pod.DeletionTimestamp == nil && !finished(pod)
		r.ready = r.ready && serves(pod) && !notes.doomed
		r.serving = r.serving && r.ready && !t.now.Before(readySince(pod).Add(t.minReady))
		r.available = r.available && r.serving && !notes.shed && pod.Annotations[v1alpha1.AnnotationCleared] == "" && pod.Annotations[v1alpha1.AnnotationInPlace] == ""
		r.updated = r.updated && pod.Labels[versionLabel] == r.level.role.version()
	}
}

// assessGroup gives a group the benefit of the doubt. A role that grows needs only the count that it had,
// and one that has been added or removed since the last rest is not needed at all.
func (t *trial) assessGroup(g *replica) {
	g.ready, g.serving, g.available, g.updated = true, true, true, true
	for i := range t.roles {
		j := slices.IndexFunc(g.roles, func(l *level) bool { return l.role.name == t.roles[i].name })
		if j < 0 {
			g.updated, g.ready = g.updated && !t.roles[i].present, g.ready && !t.steadyRole(i)
			continue
		}
		l := g.roles[j]
		g.updated = g.updated && l.role.present && !l.outdatedSpec
		for _, r := range l.replicas {
			g.live, g.updated = g.live || r.live, g.updated && (r.updated || !r.live)
		}
		need := l.wanted
		if had, known := t.had[l.name]; known {
			need = min(need, had)
		}
		if t.steadyRole(i) {
			g.ready = g.ready && count(l.replicas, func(r *replica) bool { return r.ready }) >= need
			g.serving = g.serving && count(l.replicas, func(r *replica) bool { return r.serving }) >= need
			g.available = g.available && count(l.replicas, isAvailable) >= need
		}
	}
	g.ready = g.ready && g.live
	g.serving, g.available = g.serving && g.ready, g.available && g.ready && (t.byRole || !g.has(v1alpha1.AnnotationCleared))
	g.complete = t.surelyWhole(g)
}

func (t *trial) steadyRole(i int) bool { return t.roles[i].present && !t.recast[i] }

// surelyWhole reports whether a group has every Ready replica that any reading of the settings asks for.
func (t *trial) surelyWhole(g *replica) bool {
	short := func(l *level) bool { return count(l.replicas, func(r *replica) bool { return r.ready }) < l.most }
	expected := count([]int{0, 1, 2}, func(i int) bool { return t.roles[i].present || t.recast[i] })
	return g.live && len(g.roles) >= expected && !slices.ContainsFunc(g.roles, short)
}

// abandoned reports whether a pod is past its grace period on an unreachable node.
func (t *trial) abandoned(pod *corev1.Pod, by time.Time) bool {
	return pod.DeletionTimestamp != nil && !by.Before(pod.DeletionTimestamp.Time) && t.nodes.unreachable(pod)
}
