package history

import (
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/cli/diff"
	"changeover.dev/changeover/internal/kinds"
	"changeover.dev/changeover/internal/revision"
)

// Between lists what differs in meaning: 1000m and 1 CPU are the same.
func Between(from, to revision.Group) ([]diff.Change, error) {
	changes, err := diff.Between(canonical(from), canonical(to))
	return append([]diff.Change{}, changes...), err
}

func canonical(content revision.Group) any {
	content.Roles = slices.Clone(content.Roles)
	for i := range content.Roles {
		role := &content.Roles[i]
		role.Template = canonicalTemplate(role.Template)
		if workers := role.Workers; workers != nil && workers.Template != nil {
			role.Workers = &v1alpha1.Workers{Count: workers.Count, Template: new(canonicalTemplate(*workers.Template))}
		}
		if role.Name == "" {
			return role.Replica
		}
	}
	return content
}

// canonicalTemplate leaves a template that cannot be decoded as it was written.
func canonicalTemplate(template v1alpha1.PodTemplate) v1alpha1.PodTemplate {
	if decoded, err := template.Decode(); err == nil {
		if encoded, err := v1alpha1.NewPodTemplate(decoded); err == nil {
			return encoded
		}
	}
	return template
}

// ChangesTo lists what a return to the revision would change in an object.
func (r *Revision) ChangesTo(object client.Object) ([]diff.Change, error) {
	now, err := kinds.Of(object).Content()
	if err != nil {
		return nil, err
	}
	return Between(now, r.Content)
}
