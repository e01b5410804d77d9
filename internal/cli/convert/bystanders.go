package convert

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/cli/manifest"
)

// bystanders is what the documents that pass through have to do with the converted ones.
type bystanders struct {
	selected  map[string]bool
	converted map[[2]string]source
}

func survey(documents []manifest.Document) bystanders {
	found := bystanders{selected: map[string]bool{}, converted: map[[2]string]source{}}
	for _, document := range documents {
		if from, ok := sources[document.GroupVersionKind().GroupKind()]; ok {
			found.converted[[2]string{document.GetKind(), document.GetName()}] = from
			continue
		}
		for _, key := range selectorKeys(document) {
			found.selected[key] = true
		}
	}
	return found
}

func selectorKeys(document manifest.Document) []string {
	var keys []string
	walk(document.Object["spec"], func(parent object) {
		for name, value := range parent {
			if selector, ok := value.(object); ok && (name == "selector" || name == "matchLabels") {
				keys = slices.AppendSeq(keys, maps.Keys(selector))
			}
		}
		for _, expression := range blocks(parent, "matchExpressions") {
			keys = append(keys, fmt.Sprint(expression["key"]))
		}
	})
	slices.Sort(keys)
	return slices.Compact(keys)
}

// constantLabels have one value for a whole template, so keepLabel can keep them.
var constantLabels = []string{lwsName, kthenaName, kthenaRole, kthenaEntry}

// notesOn says where a document that passes through still relies on what was converted.
func (b bystanders) notesOn(document manifest.Document) []Note {
	var notes []Note
	add := func(field, format string, args ...any) {
		if note := (Note{nameOf(document), field, fmt.Sprintf(format, args...)}); !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}
	for kind := range sources {
		if kind.Kind == document.GetKind() {
			add("apiVersion", "not converted, since only the %s of the group %s is", kind.Kind, kind.Group)
		}
	}
	for _, field := range []string{"scaleTargetRef", "targetRef", "workloadRef", "target"} {
		kind, _, _ := unstructured.NestedString(document.Object, "spec", field, "kind")
		name, _, _ := unstructured.NestedString(document.Object, "spec", field, "name")
		if from, ok := b.converted[[2]string{kind, name}]; ok && document.GetKind() == v1alpha1.KindRolloutPolicy {
			add("spec."+field, "still names the %s; move this policy's blocks into the %s", kind, from.into)
		} else if ok {
			add("spec."+field, "still names the %s; write apiVersion: %s and kind: %s", kind, v1alpha1.GroupVersion, from.into)
		}
	}
	for _, key := range selectorKeys(document) {
		for _, from := range b.converted {
			switch ours := from.labels.renamed[key]; {
			case !from.labels.owns(key) || slices.Contains(constantLabels, key):
			case key == lwsWorkerIndex:
				add("spec", "selects by %s, which only entry pods keep; prefer %s", key, ours)
			case ours != "":
				add("spec", "selects by %s, which the pods no longer get; write %s", key, ours)
			default:
				add("spec", "selects by %s, which the pods no longer get; select by labels under changeover.dev", key)
			}
		}
	}
	return notes
}
