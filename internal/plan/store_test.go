package plan

import (
	"reflect"
	"strings"
	"testing"
	"time"
)

// TestEveryFieldIsRecorded fails for a new field of Memory that sameInEssence does not compare.
func TestEveryFieldIsRecorded(t *testing.T) {
	full := func() *Memory {
		return &Memory{Kept: []int{0}, Spare: new(0), Domain: &Domain{Ordinals: []int{0}}, Failing: map[string]time.Time{},
			Moves: []*Move{{Heir: new(0)}}, Stops: []*Stop{{Done: []string{""}, Saved: map[string]string{}}}}
	}
	changed := full()
	var vary func(path string, v reflect.Value)
	vary = func(path string, v reflect.Value) {
		var other any
		switch value := v.Interface().(type) {
		case time.Time:
			other = epoch
		case string:
			other = "x"
		case bool:
			other = !value
		case int:
			other = 7
		case int64:
			other = int64(7)
		case map[string]string:
			other = map[string]string{"x": "x"}
		case map[int]string:
			other = map[int]string{7: "x"}
		case map[string]time.Time:
			other = map[string]time.Time{"x": epoch}
		default:
			switch v.Kind() {
			case reflect.Pointer:
				vary(path, v.Elem())
			case reflect.Slice:
				vary(path, v.Index(0))
			default:
				for field, inner := range v.Fields() {
					vary(path+"."+field.Name, inner)
				}
			}
			return
		}
		before := reflect.ValueOf(v.Interface())
		v.Set(reflect.ValueOf(other))
		if mayBeLate := path == ".Next" || strings.HasPrefix(path, ".Progress"); changed.sameInEssence(full()) != mayBeLate {
			t.Errorf("Memory%s may be stored late: %t, but the comparison says otherwise", path, mayBeLate)
		}
		v.Set(before)
	}
	vary("", reflect.ValueOf(changed))
}
