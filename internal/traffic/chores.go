package traffic

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"changeover.dev/changeover/internal/alike"
	"changeover.dev/changeover/internal/engine"
	"changeover.dev/changeover/internal/plan"
)

// chores run side by side, so each relies only on what this pass has seen: the copy names a Service once that exists,
// and a Service goes once the copy does not name it.
func (o *observation) chores(split plan.Split) []engine.Chore {
	if o.blind {
		return nil
	}
	return slices.Concat(o.sideChores(split.Sides), o.copyChores(split.Weights))
}

func (o *observation) sideChores(revisions []string) (chores []engine.Chore) {
	models := map[string]*corev1.Service{}
	for _, b := range []*blueprint{o.standing, o.latest} {
		if b == nil {
			continue
		}
		for _, service := range b.Split {
			if model := b.models[service]; model != nil {
				models[service] = model
			}
		}
	}
	kept := map[string]bool{}
	for _, service := range slices.Sorted(maps.Keys(models)) {
		for _, revision := range revisions {
			name := o.sideName(service, revision)
			kept[name] = true
			if live := o.sides[name]; live == nil {
				side := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: o.workload.Namespace}}
				o.shape(side, models[service], service, revision)
				chores = append(chores, o.create("Service", side))
			} else {
				side := live.DeepCopy()
				o.shape(side, models[service], service, revision)
				chores = append(chores, o.update("Service", live, side)...)
			}
		}
	}
	// One that an edit of the route has left over stays as long as its revision does, since a gateway may be slow to let go of it.
	for _, name := range slices.Sorted(maps.Keys(o.sides)) {
		side := o.sides[name]
		if !kept[name] && !slices.Contains(revisions, o.revisionOf(side)) && side.DeletionTimestamp == nil && (o.copy == nil || !slices.Contains(o.copy.services(), name)) {
			chores = append(chores, remove("Service", side))
		}
	}
	return chores
}

func (o *observation) copyChores(weights map[string]int) []engine.Chore {
	switch {
	case o.copy == nil && weights == nil, o.copy != nil && o.copy.GetDeletionTimestamp() != nil:
		return nil
	case weights == nil:
		return []engine.Chore{remove(RouteKind.Kind, o.copy.Unstructured)}
	}
	b := o.choose(weights)
	if b == nil {
		return nil
	}
	if o.copy != nil {
		return o.update(RouteKind.Kind, o.copy.Unstructured, o.render(o.copy.DeepCopy(), b, weights))
	}
	made := &unstructured.Unstructured{}
	made.SetGroupVersionKind(RouteKind)
	made.SetNamespace(o.workload.Namespace)
	made.SetName(o.copyName())
	return []engine.Chore{o.create(RouteKind.Kind, o.render(made, b, weights))}
}

// choose returns the blueprint that the copy can have now, or nil while Services are missing. An edit that brings in
// another Service is followed once ours for it have endpoints. Until then the copy changes only its weights.
func (o *observation) choose(weights map[string]int) *blueprint {
	complete := func(b *blueprint, usable func(service, side string) bool) bool {
		for revision := range weights {
			if b == nil || slices.ContainsFunc(b.Split, func(service string) bool {
				name := o.sideName(service, revision)
				return o.sides[name] == nil || !usable(service, name)
			}) {
				return false
			}
		}
		return true
	}
	switch {
	case complete(o.latest, func(service, side string) bool {
		return o.standing == nil || slices.Contains(o.standing.Split, service) || o.ready[side]
	}):
		return o.latest
	case complete(o.standing, func(string, string) bool { return true }):
		return o.standing
	default:
		return nil
	}
}

// render writes a blueprint and weights into a copy. Labels and annotations that others have put on it stay.
func (o *observation) render(object *unstructured.Unstructured, b *blueprint, weights map[string]int) *unstructured.Unstructured {
	itsLabels, itsAnnotations := object.GetLabels(), object.GetAnnotations()
	if was := o.standing; was != nil {
		maps.DeleteFunc(itsLabels, func(key, _ string) bool { return labels.Set(was.Labels).Has(key) })
		maps.DeleteFunc(itsAnnotations, func(key, _ string) bool { return labels.Set(was.Annotations).Has(key) })
	}
	drawn, _ := json.Marshal(b) // plain data cannot fail
	weighed, _ := json.Marshal(weights)
	object.SetLabels(labels.Merge(itsLabels, b.Labels))
	object.SetAnnotations(labels.Merge(labels.Merge(itsAnnotations, b.Annotations), labels.Set{annotationBlueprint: string(drawn), annotationWeights: string(weighed)}))
	object.Object["spec"] = o.weigh(b, weights)
	o.claim(object)
	return object
}

// claim gives an object our labels, and its owner.
func (o *observation) claim(object metav1.Object) {
	object.SetLabels(labels.Merge(object.GetLabels(), o.labels()))
	if metav1.GetControllerOfNoCopy(object) == nil {
		object.SetOwnerReferences(append(object.GetOwnerReferences(), o.owner))
	}
}

func (o *observation) create(kind string, object client.Object) engine.Chore {
	doing := "create " + kind + " " + object.GetName()
	return engine.Chore{Name: doing, Do: func(ctx context.Context, w *engine.Writer) error {
		err := w.Create(ctx, object.DeepCopyObject().(client.Object))
		holder := object.DeepCopyObject().(client.Object)
		holder.SetLabels(nil)
		holder.SetOwnerReferences(nil)
		if apierrors.IsAlreadyExists(err) && w.Direct.Get(ctx, client.ObjectKeyFromObject(object), holder) == nil && !o.owns(holder) {
			return unusable("the name is taken; delete %s %s", kind, object.GetName())
		}
		return explain(err, doing)
	}}
}

// update writes under the version that was read, so that a write that comes late cannot bring back old weights.
func (o *observation) update(kind string, live, wanted client.Object) []engine.Chore {
	if alike.Equal(live, wanted) {
		return nil
	}
	doing := "update " + kind + " " + live.GetName()
	return []engine.Chore{{Name: doing, Do: func(ctx context.Context, w *engine.Writer) error {
		if metav1.GetControllerOfNoCopy(live) == nil {
			if err := w.ConfirmOwner(ctx, live.GetNamespace(), o.owner); err != nil {
				return err
			}
		}
		patch, err := client.MergeFromWithOptions(live, client.MergeFromWithOptimisticLock{}).Data(wanted)
		if err != nil {
			return err
		}
		return explain(w.Patch(ctx, live, client.RawPatch(types.MergePatchType, patch)), doing)
	}}}
}

func remove(kind string, object client.Object) engine.Chore {
	chore := engine.DeleteChore(kind, object)
	return engine.Chore{Name: chore.Name, Do: func(ctx context.Context, w *engine.Writer) error { return explain(chore.Do(ctx, w), chore.Name) }}
}
