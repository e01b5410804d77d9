package revision

import (
	"encoding/json"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func TestInPlace(t *testing.T) {
	const (
		needsNewPod = ""
		fromLimit   = `env: [{name: GOMEMLIMIT, valueFrom: {resourceFieldRef: {resource: limits.memory}}}]`
		fromLabel   = `env: [{name: TIER, valueFrom: {fieldRef: {fieldPath: "metadata.labels['tier']"}}}]`
	)
	app := func(fields string) string { return "spec: {containers: [{name: app, " + fields + "}]}\n" }
	plain := app("image: app:v1")
	for name, c := range map[string]struct{ from, to, want string }{
		"image": {plain, app("image: app:v2"), `{"Labels":{},"Images":{"app":"app:v2"},"Resources":{},"Replaced":{"app":"app:v1"}}`},
		"labels": {
			plain + "metadata: {labels: {a: x, b: x, c: x}}", plain + "metadata: {labels: {a: x, b: z, d: x}}",
			`{"Labels":{"b":"z","c":null,"d":"x"},"Images":{},"Resources":{},"Replaced":{}}`,
		},
		"a limit stands for its request": {
			app("resources: {limits: {cpu: 1, nvidia.com/gpu: 1}}"), app("resources: {limits: {cpu: 2, nvidia.com/gpu: 1}}"),
			`{"Labels":{},"Images":{},"Resources":{"app":{"limits":{"cpu":"2"},"requests":{"cpu":"2"}}},"Replaced":{}}`,
		},
		"the same amount in other words": {
			app("resources: {limits: {cpu: 1}}"), app("resources: {limits: {cpu: 1000m}}"), `{"Labels":{},"Images":{},"Resources":{},"Replaced":{}}`,
		},
		"to latest, with a pull policy": {
			app("image: app:v1, imagePullPolicy: Always"), app("image: app:latest, imagePullPolicy: Always"),
			`{"Labels":{},"Images":{"app":"app:latest"},"Resources":{},"Replaced":{"app":"app:v1"}}`,
		},
		"to a digest":           {plain, app("image: app@sha256:ab"), `{"Labels":{},"Images":{"app":"app@sha256:ab"},"Resources":{},"Replaced":{"app":"app:v1"}}`},
		"to latest":             {plain, app("image: app:latest"), needsNewPod},
		"to no tag":             {plain, app("image: registry:5000/app"), needsNewPod},
		"annotation":            {plain, plain + "metadata: {annotations: {a: x}}", needsNewPod},
		"argument":              {plain, app("image: app:v1, args: [-v]"), needsNewPod},
		"GPUs":                  {app("resources: {limits: {nvidia.com/gpu: 1}}"), app("resources: {limits: {nvidia.com/gpu: 2}}"), needsNewPod},
		"a limit is removed":    {app("resources: {limits: {cpu: 1, memory: 1Gi}}"), app("resources: {limits: {cpu: 1}}"), needsNewPod},
		"another container":     {plain, "spec: {containers: [{name: app, image: app:v1}, {name: logs}]}", needsNewPod},
		"a renamed container":   {plain, "spec: {containers: [{name: web, image: app:v1}]}", needsNewPod},
		"an init container":     {"spec: {initContainers: [{name: a, image: a:v1}]}", "spec: {initContainers: [{name: a, image: a:v2}]}", needsNewPod},
		"a limit in a variable": {app(fromLimit + ", resources: {limits: {memory: 2Gi}}"), app(fromLimit + ", resources: {limits: {memory: 1Gi}}"), needsNewPod},
		"a label in a variable": {app(fromLabel) + "metadata: {labels: {tier: hot}}", app(fromLabel) + "metadata: {labels: {tier: cold}}", needsNewPod},
	} {
		var from, to corev1.PodTemplateSpec
		for template, text := range map[*corev1.PodTemplateSpec]string{&from: c.from, &to: c.to} {
			if err := yaml.UnmarshalStrict([]byte(text), template); err != nil {
				t.Fatalf("%s: %v", name, err)
			}
		}
		var got []byte
		if change, possible := InPlace(&from, &to); possible {
			got, _ = json.Marshal(change)
		}
		if string(got) != c.want {
			t.Errorf("%s: change %q, want %q", name, got, c.want)
		}
	}
}
