package revision

import (
	"bytes"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"changeover.dev/changeover/api/v1alpha1"
)

func sampleGroup() Group {
	template := v1alpha1.PodTemplate{
		Metadata: v1alpha1.TemplateMetadata{Labels: map[string]string{"a": "bc"}},
		Spec:     runtime.RawExtension{Raw: []byte(`{"containers":[{"name":"app","image":"v1"}]}`)},
	}
	workers := &v1alpha1.Workers{Count: 1, Template: template.DeepCopy()}
	return Group{Roles: []Role{{Name: "main", Replica: Replica{Template: template, Workers: workers, ClaimNames: []string{"a", "bc"}}}}}
}

var roleEdits = map[string]func(*Role){
	"name":     func(r *Role) { r.Name = "other" },
	"identity": func(r *Role) { r.Identity = v1alpha1.IdentityStable },
	"spec": func(r *Role) {
		copy(r.Template.Spec.Raw, bytes.ReplaceAll(r.Template.Spec.Raw, []byte("v1"), []byte("v2")))
	},
	"label":          func(r *Role) { r.Template.Metadata.Labels["a"] = "b" },
	"label's border": func(r *Role) { r.Template.Metadata.Labels = map[string]string{"ab": "c"} },
	"empty labels":   func(r *Role) { clear(r.Template.Metadata.Labels) },
	"no labels":      func(r *Role) { r.Template.Metadata.Labels = nil },
	"annotation": func(r *Role) {
		r.Template.Metadata = v1alpha1.TemplateMetadata{Annotations: r.Template.Metadata.Labels}
	},
	"workers":        func(r *Role) { r.Workers.Count++ },
	"worker's label": func(r *Role) { r.Workers.Template.Metadata.Labels["a"] = "b" },
	"no workers":     func(r *Role) { r.Workers = nil },
	"claims' border": func(r *Role) { copy(r.ClaimNames, []string{"ab", "c"}) },
}

func TestNoContentGetsTheSpellingOfAnother(t *testing.T) {
	spell(sampleGroup())
	for name, edit := range roleEdits {
		content := sampleGroup()
		edit(&content.Roles[0])
		if got, want := spell(content).data, canonical(content); !bytes.Equal(got, want) {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestWhatIsDecodedMayBeChanged(t *testing.T) {
	stored := &appsv1.ControllerRevision{Data: runtime.RawExtension{Raw: canonical(sampleGroup())}}
	for name, edit := range roleEdits {
		content, err := Decode[Group](stored)
		if err != nil || !bytes.Equal(canonical(content), stored.Data.Raw) {
			t.Fatalf("before the edit of %s it reads %s, %v", name, canonical(content), err)
		}
		templates, err := content.Roles[0].Decode()
		if err != nil || templates.Entry.Spec.Containers[0].Image != "v1" || templates.Worker.Spec.Containers[0].Image != "v1" {
			t.Fatalf("before the edit of %s the templates are %+v, %v", name, templates, err)
		}
		templates.Entry.Spec.Containers[0].Image, templates.Worker.Spec.Containers[0].Image = "changed", "changed"
		edit(&content.Roles[0])
	}
}
