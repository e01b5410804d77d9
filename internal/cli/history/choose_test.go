package history

import (
	"strings"
	"testing"

	"changeover.dev/changeover/internal/kinds"
)

func TestPrevious(t *testing.T) {
	// Each word is a revision, oldest first: * marks the wanted one, and + those that replicas run.
	for _, test := range []struct {
		name, revisions, settled string
		abort                    bool
		want                     string
	}{
		{"only revision", "a*+", "a", false, "no rollout is running, and there is no earlier revision"},
		{"at rest", "a b c*+", "c", false, "b"},
		{"at rest, abort", "a b*+", "b", true, "no rollout is running"},
		{"second bad image", "a+ b+ c*+", "a", true, "a"},
		{"every old replica is gone", "a b*+", "a", true, "a"},
		{"already going back", "b+ a*+", "a", false, "it is already going back to revision 0"},
		{"an edit that the operator has not seen", "a b+", "b", true, "b"},
		{"a Deployment in mid-rollout", "a b+ c+ d*+", "", true, "b"},
	} {
		h := History{settled: test.settled}
		for word := range strings.FieldsSeq(test.revisions) {
			h.Revisions = append(h.Revisions, Revision{Revision: kinds.Revision{Name: word[:1]}, Wanted: strings.Contains(word, "*"), Replicas: strings.Count(word, "+")})
		}
		revision, got := h.Previous(test.abort)
		if revision != nil {
			got = revision.Name
		}
		if got != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}
