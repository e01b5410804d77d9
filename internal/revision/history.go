package revision

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/memo"
	"changeover.dev/changeover/internal/plan"
)

// DefaultLimit is how many unused revisions a set keeps unless it says otherwise.
const DefaultLimit = 10

// History is a set's stored revisions, oldest first, and the one that its spec asks for.
type History[T Content[T]] struct {
	Stored []appsv1.ControllerRevision
	// Update names the wanted revision, which may not be stored yet.
	Update string

	wanted T
	data   []byte
}

// NewHistory finds the wanted content among the stored revisions of a set, or names a new revision for it.
// A stored one that makes the same pods wins over a new name, and last, the one in use, over the others.
func NewHistory[T Content[T]](set string, wanted T, stored []appsv1.ControllerRevision, last string) *History[T] {
	slices.SortFunc(stored, func(a, b appsv1.ControllerRevision) int { return cmp.Compare(a.Revision, b.Revision) })
	spelled := spell(wanted)
	h := &History[T]{Stored: stored, Update: set + "-" + spelled.hash, wanted: wanted, data: spelled.data}
	if h.Update == last {
		return h
	}
	names := []string{last, h.Update}
	for i := range slices.Backward(stored) {
		names = append(names, stored[i].Name)
	}
	for _, name := range names {
		if revision := h.find(name); revision != nil {
			if content, err := Decode[T](revision); err == nil && content.Same(wanted) {
				h.Update, h.wanted = name, content
				break
			}
		}
	}
	return h
}

// Name returns what a set with no history calls a revision.
func Name[T Content[T]](set string, content T) string { return set + "-" + spell(content).hash }

// contents holds what has been read of stored revisions, by the type of their content.
var contents = map[reflect.Type]*memo.Table[any]{reflect.TypeFor[Replica](): {}, reflect.TypeFor[Group](): {}}

// Decode reads a stored revision.
func Decode[T Content[T]](revision *appsv1.ControllerRevision) (T, error) {
	shared, err := contents[reflect.TypeFor[T]()].Of(revision.Data.Raw, func() (any, error) {
		var content T
		err := json.Unmarshal(revision.Data.Raw, &content)
		return content, err
	})
	if err != nil {
		err = fmt.Errorf("revision %s cannot be read: %w", revision.Name, err)
	}
	return shared.(T).clone(), err
}

func (h *History[T]) find(name string) *appsv1.ControllerRevision {
	if i := slices.IndexFunc(h.Stored, func(r appsv1.ControllerRevision) bool { return r.Name == name }); i >= 0 {
		return &h.Stored[i]
	}
	return nil
}

// Has reports whether the content of a revision is at hand.
func (h *History[T]) Has(name string) bool { return name == h.Update || h.find(name) != nil }

// Content returns what a revision covers. Its error is a *plan.Wait.
func (h *History[T]) Content(name string) (T, error) {
	if name == h.Update {
		return h.wanted, nil
	}
	var content T
	revision := h.find(name)
	if revision == nil {
		return content, Gone(name)
	}
	content, err := Decode[T](revision)
	if err != nil {
		return content, &plan.Wait{Reason: plan.RevisionMissing, Message: err.Error()}
	}
	return content, nil
}

// Gone is the error for a revision that is not stored. It is a *plan.Wait.
func Gone(name string) error {
	return &plan.Wait{Reason: plan.RevisionMissing, Message: fmt.Sprintf(
		"revision %s is no longer stored, so no replica can be made from it; restore the ControllerRevision that held it, or let the rollout finish", name)}
}

// Pending returns the wanted revision as it should be stored, as the newest, or nil where it is.
// label is the key that names the set.
func (h *History[T]) Pending(owner metav1.OwnerReference, namespace, label string) *appsv1.ControllerRevision {
	newest := int64(0)
	if n := len(h.Stored); n > 0 {
		if newest = h.Stored[n-1].Revision; h.Stored[n-1].Name == h.Update {
			return nil
		}
	}
	return &appsv1.ControllerRevision{
		ObjectMeta: metav1.ObjectMeta{
			Name: h.Update, Namespace: namespace, OwnerReferences: []metav1.OwnerReference{owner},
			Labels: map[string]string{label: owner.Name, v1alpha1.LabelManagedBy: v1alpha1.ManagedBy},
		},
		Data:     runtime.RawExtension{Raw: slices.Clone(h.data)},
		Revision: newest + 1,
	}
}

// Missing returns the revisions that a snapshot needs and that are no longer stored.
func (h *History[T]) Missing(s *plan.Snapshot) []string {
	return slices.DeleteFunc(s.Revisions(), h.Has)
}

// Expired returns the oldest revisions that are neither wanted nor used, beyond the limit.
func (h *History[T]) Expired(limit int, used []string) []*appsv1.ControllerRevision {
	var unused []*appsv1.ControllerRevision
	for i := range h.Stored {
		if name := h.Stored[i].Name; name != h.Update && !slices.Contains(used, name) {
			unused = append(unused, &h.Stored[i])
		}
	}
	return unused[:max(0, len(unused)-limit)]
}
