package groupset

import (
	"context"
	"encoding/json"
	"strconv"
	"strings"

	"gomodules.xyz/jsonpatch/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/alike"
	"changeover.dev/changeover/internal/engine"
	"changeover.dev/changeover/internal/pods"
	"changeover.dev/changeover/internal/revision"
)

// ownAnnotations are those of a PodSet that its GroupSet sets, or takes off where release 0.1.0 has set them.
var ownAnnotations = []string{
	v1alpha1.AnnotationIncarnation, v1alpha1.AnnotationStopped, v1alpha1.AnnotationGroupRevision, v1alpha1.AnnotationPreviousGroupRevision,
	v1alpha1.AnnotationGranted, v1alpha1.AnnotationGroupRestart, v1alpha1.AnnotationSkip, v1alpha1.AnnotationRoleRemove,
}

// podSet returns a group's PodSet for a role. p is the one that exists, or nil.
func (o *observation) podSet(g *group, role *revision.Role, p *part) *v1alpha1.PodSet {
	set := &v1alpha1.PodSet{
		ObjectMeta: metav1.ObjectMeta{
			Name: pods.SetOfRole(o.groupName(g.ordinal), role.Name), Namespace: o.set.Namespace,
			OwnerReferences: []metav1.OwnerReference{o.owner.Reference()},
			Labels: map[string]string{
				v1alpha1.LabelGroupSet: o.set.Name, v1alpha1.LabelGroup: strconv.Itoa(g.ordinal), v1alpha1.LabelRole: string(role.Name),
			},
			Annotations: map[string]string{v1alpha1.AnnotationIncarnation: strconv.FormatInt(g.incarnation, 10), v1alpha1.AnnotationPreviousGroupRevision: g.previous},
		},
		Spec: v1alpha1.PodSetSpec{
			Replicas: new(o.count(g, role.Name, p)), ReplicaSpec: o.replicaSpec(role, p),
			Rollout: o.roleRollout(role.Name, p), RevisionHistoryLimit: new(int32(0)), // the GroupSet keeps the history
		},
	}
	if o.passOn(set, role.Name, p); p != nil {
		if own := p.ownRole(); own.Same(role.Replica) {
			set.Spec.Template, set.Spec.Workers = p.Spec.Template, p.Spec.Workers
		}
	}
	if len(o.Snapshot.Shapes) > 0 && len(g.pods) > 0 && !g.replica.Terminating {
		set.Annotations[v1alpha1.AnnotationPreviousGroupRevision] = "" // its count is no longer that of the previous revision
	}
	if g.stopped {
		set.Annotations[v1alpha1.AnnotationStopped] = "true"
	}
	if !o.byRole {
		set.Annotations[v1alpha1.AnnotationGroupRevision] = g.revision
	} else if set.Spec.Drain = o.set.Spec.Drain.DeepCopy(); set.Spec.Drain != nil && set.Spec.Drain.Strategy == "" && role.Identity == v1alpha1.IdentityStable {
		set.Spec.Drain.OnTimeout = "" // a PodSet that does not surge is refused with it
	}
	if role.Workers != nil && !o.groupRestart().ByParent {
		set.Spec.Restart = o.set.Spec.Restart
	}
	return set
}

func (o *observation) roleRollout(name v1alpha1.RoleName, p *part) *v1alpha1.PodSetRollout {
	pace := o.rollout.Pace
	if !o.byRole {
		// With no surge, a lost pod's replacement waits for its place, and a group never holds more than its size.
		return &v1alpha1.PodSetRollout{Pace: v1alpha1.Pace{
			Limits:          v1alpha1.Limits{MaxUnavailable: new(intstr.FromInt32(1))},
			TerminatingPods: pace.TerminatingPods, MinReadySeconds: pace.MinReadySeconds, ProgressDeadline: pace.ProgressDeadline,
		}}
	}
	rollout := &v1alpha1.PodSetRollout{Pace: pace}
	rollout.Limits = v1alpha1.Limits{}
	if role := o.settingsOf(name, p); role.Rollout != nil {
		rollout.Limits, rollout.Surge = role.Rollout.Limits, role.Rollout.Surge
		rollout.InPlace, rollout.InPlaceDelay = role.Rollout.InPlace, role.Rollout.InPlaceDelay
	}
	return rollout
}

func (p *part) differences(wanted *v1alpha1.PodSet) (operations []jsonpatch.Operation) {
	if !alike.Equal(p.Spec, wanted.Spec) {
		// The generation guards a count that an autoscaler has just set, and unlike the version it ignores status.
		operations = append(operations, jsonpatch.NewOperation("test", "/metadata/generation", p.Generation), jsonpatch.NewOperation("replace", "/spec", wanted.Spec))
	}
	if len(p.Annotations) == 0 {
		operations = append(operations, jsonpatch.NewOperation("add", "/metadata/annotations", map[string]string{}))
	}
	for _, key := range ownAnnotations {
		if was, value := p.Annotations[key], wanted.Annotations[key]; was != value && value != "" {
			operations = append(operations, jsonpatch.NewOperation("add", annotationPath(key), value))
		} else if was != value {
			operations = append(operations, jsonpatch.NewOperation("remove", annotationPath(key), nil))
		}
	}
	return operations
}

func annotationPath(key string) string {
	return "/metadata/annotations/" + strings.ReplaceAll(key, "/", "~1")
}

// update fails if the part has moved on to another incarnation, which a write meant for this one would end.
func (p *part) update(ctx context.Context, w *engine.Writer, wanted *v1alpha1.PodSet) error {
	changes := p.differences(wanted)
	if len(changes) == 0 {
		return nil
	}
	guards := []jsonpatch.Operation{jsonpatch.NewOperation("test", "/metadata/uid", p.UID)}
	if incarnation, set := p.Annotations[v1alpha1.AnnotationIncarnation]; set {
		guards = append(guards, jsonpatch.NewOperation("test", annotationPath(v1alpha1.AnnotationIncarnation), incarnation))
	}
	text, err := json.Marshal(append(guards, changes...))
	if err != nil {
		return err
	}
	return w.Patch(ctx, p.PodSet, client.RawPatch(types.JSONPatchType, text))
}
