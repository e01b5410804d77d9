package groupset

import (
	"context"
	"encoding/json"
	"strings"

	"gomodules.xyz/jsonpatch/v2"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/engine"
)

func differences(p *part, wanted *v1alpha1.PodSet) []jsonpatch.Operation {
	var operations []jsonpatch.Operation
	if !equality.Semantic.DeepEqual(p.Spec, wanted.Spec) {
		// The generation guards a count that an autoscaler has just set, and unlike the version it ignores status.
		operations = append(operations, jsonpatch.NewOperation("test", "/metadata/generation", p.Generation), jsonpatch.NewOperation("replace", "/spec", wanted.Spec))
	}
	if len(p.Annotations) == 0 {
		return append(operations, jsonpatch.NewOperation("add", "/metadata/annotations", wanted.Annotations))
	}
	for _, key := range directionKeys {
		value, set := wanted.Annotations[key]
		switch was, had := p.Annotations[key]; {
		case set && was != value:
			operations = append(operations, jsonpatch.NewOperation("add", annotationPath(key), value))
		case had && !set:
			operations = append(operations, jsonpatch.NewOperation("remove", annotationPath(key), nil))
		}
	}
	return operations
}

func annotationPath(key string) string {
	return "/metadata/annotations/" + strings.ReplaceAll(key, "/", "~1")
}

func patchPart(ctx context.Context, w *engine.Writer, p *part, wanted *v1alpha1.PodSet) error {
	patch, err := guardedPatch(p, wanted)
	if err != nil {
		return err
	}
	return w.Patch(ctx, p.PodSet, patch)
}

// guardedPatch fails if the part has moved on to another incarnation, which a stop meant for this one would end.
func guardedPatch(p *part, wanted *v1alpha1.PodSet) (client.Patch, error) {
	guards := []jsonpatch.Operation{jsonpatch.NewOperation("test", "/metadata/uid", p.UID)}
	if incarnation, set := p.Annotations[v1alpha1.AnnotationIncarnation]; set {
		guards = append(guards, jsonpatch.NewOperation("test", annotationPath(v1alpha1.AnnotationIncarnation), incarnation))
	}
	text, err := json.Marshal(append(guards, differences(p, wanted)...))
	return client.RawPatch(types.JSONPatchType, text), err
}
