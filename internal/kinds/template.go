package kinds

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/revision"
)

// templated edits the one pod template of a governable kind.
type templated struct {
	refusals
	template *corev1.PodTemplateSpec
}

func (t templated) Content() (revision.Group, error) { return contentOf(*t.template) }

func contentOf(template corev1.PodTemplateSpec) (revision.Group, error) {
	converted, err := v1alpha1.NewPodTemplate(template)
	return lone(revision.Replica{Template: converted}), err
}

func (t templated) Restore(old Revision) error {
	template, err := old.Content.Roles[0].Template.Decode()
	if err != nil {
		return fmt.Errorf("revision %d has a field that this plugin would lose (%w); use kubectl rollout undo", old.Number, err)
	}
	*t.template = template
	return nil
}

func (t templated) Annotate(role, key, value string) error {
	annotate(&t.template.Annotations, key, value)
	return t.noRole(role)
}
