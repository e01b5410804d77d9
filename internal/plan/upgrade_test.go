package plan

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"
)

// No one rollout sets every field, so the objects that test/chaos stores lack some. These files are made up to have them all.
// A release that adds a field adds a file, and leaves the earlier ones as they are.
func TestEveryFieldOfAStoredMemoryIsReadAndWrittenBack(t *testing.T) {
	files, _ := filepath.Glob("testdata/memory/*.json")
	if len(files) == 0 {
		t.Fatal("no fixtures")
	}
	seen := map[string]bool{}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		var m Memory
		if err := m.UnmarshalJSON(text); err != nil {
			t.Fatalf("%s: %v", file, err)
		}
		if again := m.Encode(); !reflect.DeepEqual(parsed(t, text), parsed(t, again)) {
			t.Errorf("%s is written back as %s", file, again)
		}
		noteFieldsThatAreSet(seen, "Memory", reflect.ValueOf(m))
	}
	if maps.DeleteFunc(seen, func(_ string, set bool) bool { return set }); len(seen) > 0 {
		t.Errorf("no file in testdata/memory sets these; add one that does: %v", seen)
	}
}

func parsed(t *testing.T, text []byte) (value any) {
	if err := json.Unmarshal(text, &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func noteFieldsThatAreSet(seen map[string]bool, path string, v reflect.Value) {
	seen[path] = seen[path] || !v.IsZero()
	switch {
	case v.Kind() == reflect.Pointer && !v.IsNil():
		noteFieldsThatAreSet(seen, path, v.Elem())
	case v.Kind() == reflect.Slice:
		for _, item := range v.Seq2() {
			noteFieldsThatAreSet(seen, path, item)
		}
	case v.Kind() == reflect.Struct && v.Type() != reflect.TypeFor[time.Time]():
		for field, inner := range v.Fields() {
			noteFieldsThatAreSet(seen, path+"."+field.Name, inner)
		}
	}
}
