// Package history reads the revisions of a set or a governed workload, and takes it back to one.
package history

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/cli/diff"
	"changeover.dev/changeover/internal/cli/workload"
	"changeover.dev/changeover/internal/policy"
	"changeover.dev/changeover/internal/revision"
)

// Revision is one version of a workload's templates.
type Revision struct {
	Number  int64     `json:"number"`
	Name    string    `json:"name"`
	Created time.Time `json:"created"`
	// Wanted marks the revision that the spec asks for.
	Wanted bool `json:"wanted"`
	// Replicas run it now. For a GroupSet they are groups.
	Replicas int `json:"replicas"`
	// Changes lead to it from the revision before.
	Changes []diff.Change `json:"changes"`

	content revision.Group
}

// History is the stored revisions of one object, oldest first.
type History struct {
	workload.Ref
	Revisions []Revision `json:"revisions"`
	// settled names the last revision that every replica ran, where that is recorded.
	settled string
}

// Stored returns an object's revisions, without what they have to do with its pods and its spec.
func Stored(ctx context.Context, c client.Reader, object client.Object) (*History, error) {
	h := &History{Ref: workload.RefOf(object), Revisions: []Revision{}}
	read := h.readControllerRevisions
	if h.Kind == v1alpha1.KindDeployment {
		read = h.readReplicaSets
	}
	if err := read(ctx, c, object); err != nil {
		return nil, err
	}
	slices.SortFunc(h.Revisions, func(a, b Revision) int { return cmp.Compare(a.Number, b.Number) })
	return h, nil
}

// Content returns what the revision that a pod's label names covers.
func (h *History) Content(label string) (content revision.Group, stored bool) {
	for _, r := range h.Revisions {
		if workload.SameRevision(r.Name, label) {
			return r.content, true
		}
	}
	return content, false
}

// Read returns the history of one of the census's named objects.
func Read(ctx context.Context, c client.Reader, census *workload.Census, object client.Object) (*History, error) {
	h, err := Stored(ctx, c, object)
	if err != nil {
		return nil, err
	}
	for _, budget := range census.Budgets() {
		if census.Policy() == nil || budget.Name == h.Name {
			h.settled = budget.CurrentRevision
		}
	}
	// Kubernetes ends a rollout of its own while the operator is down, and then status still names the revision before.
	if !census.Steers() && workload.MemberOf(object).Settled {
		h.settled = ""
	}
	return h, h.annotate(census, object)
}

func (h *History) readControllerRevisions(ctx context.Context, c client.Reader, object client.Object) error {
	var selector client.ListOption
	switch h.Kind {
	case v1alpha1.KindPodSet:
		selector = client.MatchingLabels{v1alpha1.LabelPodSet: h.Name}
	case v1alpha1.KindGroupSet:
		selector = client.MatchingLabels{v1alpha1.LabelGroupSet: h.Name}
	default:
		selector = client.MatchingLabelsSelector{Selector: workload.MemberOf(object).Selector}
	}
	var stored appsv1.ControllerRevisionList
	if err := c.List(ctx, &stored, client.InNamespace(h.Namespace), selector); err != nil {
		return err
	}
	for _, item := range stored.Items {
		if !metav1.IsControlledBy(&item, object) {
			continue
		}
		// A StatefulSet stores a patch of its spec.
		var data struct {
			revision.Group
			revision.Replica
			Spec *revision.Replica `json:"spec"`
		}
		if err := json.Unmarshal(item.Data.Raw, &data); err != nil {
			return fmt.Errorf("controllerrevision/%s cannot be read (%w); delete it", item.Name, err)
		}
		if h.Kind != v1alpha1.KindGroupSet {
			data.Group = lone(*cmp.Or(data.Spec, &data.Replica))
		}
		h.Revisions = append(h.Revisions, Revision{Number: item.Revision, Name: item.Name, Created: item.CreationTimestamp.UTC(), content: data.Group})
	}
	return nil
}

func (h *History) readReplicaSets(ctx context.Context, c client.Reader, object client.Object) error {
	var sets appsv1.ReplicaSetList
	if err := c.List(ctx, &sets, client.InNamespace(h.Namespace), client.MatchingLabelsSelector{Selector: workload.MemberOf(object).Selector}); err != nil {
		return err
	}
	for _, set := range sets.Items {
		number, err := strconv.ParseInt(set.Annotations[policy.DeploymentRevision], 10, 64)
		if err != nil || !metav1.IsControlledBy(&set, object) {
			continue
		}
		delete(set.Spec.Template.Labels, appsv1.DefaultDeploymentUniqueLabelKey)
		content, err := templateContent(set.Spec.Template)
		if err != nil {
			return err
		}
		h.Revisions = append(h.Revisions, Revision{Number: number, Name: set.Name, Created: set.CreationTimestamp.UTC(), content: content})
	}
	return nil
}

// annotate finds the wanted revision by its content, so that it is right while the operator is down too.
func (h *History) annotate(census *workload.Census, object client.Object) error {
	wanted, err := ContentOf(object)
	if err != nil {
		return err
	}
	for i := range h.Revisions {
		r := &h.Revisions[i]
		r.Wanted, r.Replicas, r.Changes = r.content.Same(wanted), running(census, h.Name, r.Name), []diff.Change{}
		if i > 0 {
			if r.Changes, err = Between(h.Revisions[i-1].content, r.content); err != nil {
				return err
			}
		}
	}
	if set, ok := object.(*v1alpha1.GroupSet); ok && set.ByRole() {
		h.countGroups(census)
	}
	return nil
}

// countGroups is for groups that update role by role, and so name no revision. One that is not wholly
// updated counts under the revision that the rollout began from.
func (h *History) countGroups(census *workload.Census) {
	outdated := map[string]bool{}
	for _, replica := range census.Replicas {
		outdated[replica.Group] = outdated[replica.Group] || !replica.Updated
	}
	var wanted, from *Revision
	for i := range h.Revisions {
		switch r := &h.Revisions[i]; {
		case r.Wanted:
			wanted = r
		case from == nil || from.Name != h.settled:
			from = r
		}
		h.Revisions[i].Replicas = 0
	}
	for _, old := range outdated {
		if old && from != nil {
			from.Replicas++
		} else if wanted != nil {
			wanted.Replicas++
		}
	}
}

func running(census *workload.Census, parent, name string) int {
	units := map[string]bool{}
	for _, set := range census.PodSets {
		if workload.SameRevision(name, set.Annotations[v1alpha1.AnnotationGroupRevision]) {
			units[set.Labels[v1alpha1.LabelGroup]] = true
		}
	}
	for _, replica := range census.Replicas {
		if replica.Parent == parent && replica.Phase != workload.Terminating && workload.SameRevision(name, replica.Revision) {
			units[replica.Name] = true
		}
	}
	return len(units)
}
