package pods

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"changeover.dev/changeover/api/v1alpha1"
)

func TestOnlyPodsThatAllSaySoAreSuperseded(t *testing.T) {
	for name, c := range map[string]struct {
		say  []string
		want bool
	}{
		"all earlier":     {[]string{"0", "1"}, true},
		"no pods":         {nil, false},
		"one is current":  {[]string{"1", "2"}, false},
		"one is later":    {[]string{"3"}, false},
		"one is silent":   {[]string{"1", ""}, false},
		"one is nonsense": {[]string{"first"}, false},
	} {
		var all []*Pod
		for _, said := range c.say {
			all = append(all, &Pod{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{v1alpha1.AnnotationIncarnation: said}}})
		}
		if got := Superseded(all, 2); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
