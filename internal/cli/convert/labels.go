package convert

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// podLabels describes the labels and annotations that a source's controller gives its pods.
type podLabels struct {
	// renamed maps its label keys to ours that mean the same.
	renamed map[string]string
	// prefix starts the keys that only that controller reads or writes.
	prefix string
}

func (p podLabels) owns(key string) bool {
	return p.renamed[key] != "" || (p.prefix != "" && strings.HasPrefix(key, p.prefix))
}

// renameLabels points a pod spec's downward API, affinities and spread constraints at our labels.
func (c *conversion) renameLabels(path string, value any) {
	rename := func(key string) string {
		if ours := c.labels.renamed[key]; ours != "" {
			c.note(path, fmt.Sprintf("now uses the label %s for %s", ours, key))
			return ours
		}
		if c.labels.owns(key) {
			c.note(path, fmt.Sprintf("uses %s, which the pods no longer get; set it in the template or remove its use", key))
		}
		return key
	}
	walk(value, func(parent object) {
		if fieldPath, ok := parent["fieldPath"].(string); ok {
			if parts := strings.Split(fieldPath, "'"); len(parts) == 3 {
				parent["fieldPath"] = parts[0] + "'" + rename(parts[1]) + "'" + parts[2]
			}
		}
		for _, list := range []string{"matchLabelKeys", "mismatchLabelKeys"} {
			keys, _ := parent[list].([]any)
			for i, key := range keys {
				keys[i] = rename(fmt.Sprint(key))
			}
		}
		selector, _ := parent["labelSelector"].(object)
		labels, _ := selector["matchLabels"].(object)
		for _, key := range slices.Sorted(maps.Keys(labels)) {
			value := labels[key]
			delete(labels, key)
			labels[rename(key)] = value
		}
		for _, expression := range blocks(selector, "matchExpressions") {
			expression["key"] = rename(fmt.Sprint(expression["key"]))
		}
	})
}

func walk(value any, visit func(object)) {
	switch value := value.(type) {
	case object:
		visit(value)
		for _, key := range slices.Sorted(maps.Keys(value)) {
			walk(value[key], visit)
		}
	case []any:
		for _, item := range value {
			walk(item, visit)
		}
	}
}

func (c *conversion) noteInertAnnotations(metadata fields, annotations object) {
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		if c.labels.owns(key) {
			metadata.changed("annotations."+key, "kept, but has no effect")
		}
	}
}

// keepLabel writes one of the source's labels into a template, if another document selects by it.
// Otherwise it stays out, since the source's controller, if still installed, would take the pods for its own.
func (c *conversion) keepLabel(template object, key, value string) {
	if c.selected[key] {
		block(block(template, "metadata"), "labels")[key] = value
		c.note("pod label "+key, "written into the template, as another document selects by it; while the old controller is installed it may claim these pods, so prefer the labels under changeover.dev")
	}
}
