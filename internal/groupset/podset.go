package groupset

import (
	"maps"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/pods"
	"changeover.dev/changeover/internal/revision"
)

// directionKeys are the annotations of a PodSet that its GroupSet sets.
var directionKeys = []string{
	v1alpha1.AnnotationIncarnation, v1alpha1.AnnotationStopped, v1alpha1.AnnotationGranted,
	v1alpha1.AnnotationGroupRevision, v1alpha1.AnnotationPreviousGroupRevision, v1alpha1.AnnotationGroupRestart, v1alpha1.AnnotationSkip,
}

// podSet returns a running group's PodSet for a role. p is the one that exists, or nil.
func (o *observation) podSet(g *group, role *revision.Role, p *part) *v1alpha1.PodSet {
	set := &v1alpha1.PodSet{
		ObjectMeta: metav1.ObjectMeta{
			Name: pods.SetOfRole(o.groupName(g.ordinal), role.Name), Namespace: o.set.Namespace,
			OwnerReferences: []metav1.OwnerReference{o.owner.Reference()},
			Labels: map[string]string{
				v1alpha1.LabelGroupSet: o.set.Name, v1alpha1.LabelGroup: strconv.Itoa(g.ordinal), v1alpha1.LabelRole: string(role.Name),
			},
			Annotations: map[string]string{v1alpha1.AnnotationIncarnation: strconv.FormatInt(g.incarnation, 10)},
		},
		Spec: v1alpha1.PodSetSpec{
			Replicas: new(o.replicas(g, role.Name, p)), ReplicaSpec: o.replicaSpec(role, p),
			Rollout: o.partRollout(role.Name), RevisionHistoryLimit: new(int32(0)), // the GroupSet keeps the history
		},
	}
	set.Spec.Checks = o.checks[role.Name]
	if skip := o.set.Annotations[v1alpha1.AnnotationSkip]; skip != "" && len(set.Spec.Checks) > 0 {
		set.Annotations[v1alpha1.AnnotationSkip] = skip
	}
	if p != nil {
		set.Spec.Remove = p.Spec.Remove
	}
	if o.byRole {
		set.Spec.Drain = o.partDrain(role)
		if g.started(p) && p.told.Granted {
			set.Annotations[v1alpha1.AnnotationGranted] = "true"
		}
	} else if g.revision != mixedRevision {
		set.Annotations[v1alpha1.AnnotationGroupRevision] = g.revision
	}
	if g.previous != "" {
		set.Annotations[v1alpha1.AnnotationPreviousGroupRevision] = g.previous
	}
	if restart := o.set.Spec.Restart; o.restartsGroups() {
		set.Annotations[v1alpha1.AnnotationGroupRestart] = restart.GracePeriod.Or(0).String()
	} else if role.Workers != nil {
		set.Spec.Restart = restart
	}
	return set
}

// replicas is the role's count, or else the one that an autoscaler has set on the part, which may be nil.
// A surge group has no autoscaler of its own, and must be able to stand in for the largest of the others.
// Nor does anything but those tell the count of a role that has left the spec.
func (o *observation) replicas(g *group, name v1alpha1.RoleName, p *part) int32 {
	role := o.role(name)
	if role != nil && role.Replicas != nil {
		return *role.Replicas
	}
	if p != nil {
		return ptr.Deref(p.Spec.Replicas, 1)
	}
	count := int32(1)
	if role == nil || g.ordinal >= o.Snapshot.Wanted {
		for sibling := range o.partsOf(name) {
			count = max(count, ptr.Deref(sibling.Spec.Replicas, 1))
		}
	}
	return count
}

// partDrain leaves out onTimeout for a role that does not surge, whose PodSet would be refused with it.
func (o *observation) partDrain(role *revision.Role) *v1alpha1.Drain {
	drain := o.set.Spec.Drain.DeepCopy()
	if drain != nil && drain.Strategy == "" && role.Identity == v1alpha1.IdentityStable {
		drain.OnTimeout = ""
	}
	return drain
}

func (o *observation) partRollout(name v1alpha1.RoleName) *v1alpha1.PodSetRollout {
	if pace := o.rollout.Pace; !o.byRole {
		// With no surge, a lost pod's replacement waits for its place, and a group never holds more than its size.
		return &v1alpha1.PodSetRollout{Pace: v1alpha1.Pace{
			Limits:          v1alpha1.Limits{MaxUnavailable: new(intstr.FromInt32(1))},
			TerminatingPods: pace.TerminatingPods, MinReadySeconds: pace.MinReadySeconds, ProgressDeadline: pace.ProgressDeadline,
		}}
	}
	return RoleRollout(o.rollout.Pace, o.role(name))
}

// RoleRollout returns the settings of a role's PodSets under unit Role. The role is nil once it has been removed.
func RoleRollout(pace v1alpha1.Pace, role *v1alpha1.Role) *v1alpha1.PodSetRollout {
	rollout := &v1alpha1.PodSetRollout{Pace: pace}
	rollout.Limits = v1alpha1.Limits{}
	if role != nil && role.Rollout != nil {
		rollout.Limits, rollout.Surge = role.Rollout.Limits, role.Rollout.Surge
	}
	return rollout
}

// halted returns the part as it is, but stopped.
func (p *part) halted(incarnation int64) *v1alpha1.PodSet {
	set := *p.PodSet
	set.Annotations = maps.Clone(p.Annotations)
	metav1.SetMetaDataAnnotation(&set.ObjectMeta, v1alpha1.AnnotationStopped, "true")
	set.Annotations[v1alpha1.AnnotationIncarnation] = strconv.FormatInt(incarnation, 10)
	delete(set.Annotations, v1alpha1.AnnotationGranted)
	return &set
}
