package kinds

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"changeover.dev/changeover/internal/revision"
)

// Revision is one stored version of an object's templates.
type Revision struct {
	Number  int64          `json:"number"`
	Name    string         `json:"name"`
	Created time.Time      `json:"created"`
	Content revision.Group `json:"-"`
}

func lone(replica revision.Replica) revision.Group {
	return revision.Group{Roles: []revision.Role{{Replica: replica}}}
}

// controllerRevisions reads the revisions of a kind that stores them as ControllerRevisions.
func controllerRevisions(ctx context.Context, c client.Reader, owner Object) ([]Revision, error) {
	var stored appsv1.ControllerRevisionList
	if err := c.List(ctx, &stored, client.InNamespace(owner.GetNamespace()), client.MatchingLabelsSelector{Selector: owner.Selector()}); err != nil {
		return nil, err
	}
	var revisions []Revision
	for _, item := range stored.Items {
		if !metav1.IsControlledBy(&item, owner) {
			continue
		}
		// A GroupSet stores a group, a PodSet a replica, and a StatefulSet a patch of its spec.
		var data struct {
			revision.Group
			revision.Replica
			Spec *revision.Replica `json:"spec"`
		}
		if err := json.Unmarshal(item.Data.Raw, &data); err != nil {
			return nil, fmt.Errorf("controllerrevision/%s cannot be read (%w); delete it", item.Name, err)
		}
		if !owner.Kind.Grouped {
			data.Group = lone(*cmp.Or(data.Spec, &data.Replica))
		}
		revisions = append(revisions, Revision{item.Revision, item.Name, item.CreationTimestamp.UTC(), data.Group})
	}
	return revisions, nil
}
