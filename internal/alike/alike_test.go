package alike

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

func TestEqualAnswersAsKubernetesDoes(t *testing.T) {
	noon := time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	elsewhere := noon.In(time.FixedZone("east", 3600))
	amounts := func(name corev1.ResourceName, amount string) corev1.ResourceList {
		return corev1.ResourceList{name: resource.MustParse(amount)}
	}
	values := func() []any {
		return []any{
			nil, "a", "b", true, false, int32(1), int32(2), int64(1), 1.5, 2.5, uint8(1),
			(*int32)(nil), new(int32(0)), new(int32(1)),
			[]string(nil), []string{}, []string{"a"}, []string{"a", "b"}, []string{"a", "c"},
			map[string]string(nil), map[string]string{}, map[string]string{"a": ""}, map[string]string{"b": ""}, map[string]string{"a": "b"},
			corev1.ResourceList(nil), amounts("cpu", "1"), amounts("cpu", "1000m"), amounts("cpu", "2"), amounts("cpu", "0"), amounts("memory", "0"),
			metav1.Time{}, metav1.NewTime(noon), metav1.NewTime(elsewhere), metav1.NewTime(noon.Add(1)),
			metav1.MicroTime{}, metav1.NewMicroTime(noon), metav1.NewMicroTime(elsewhere),
			runtime.RawExtension{}, runtime.RawExtension{Raw: []byte{}}, runtime.RawExtension{Raw: []byte("1")}, runtime.RawExtension{Raw: []byte("2")},
			runtime.RawExtension{Object: &corev1.Pod{}}, runtime.RawExtension{Object: &corev1.Node{}},
			&corev1.Pod{}, &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{}}}, &corev1.Pod{Status: corev1.PodStatus{PodIP: "192.0.2.1"}},
			&corev1.Pod{ObjectMeta: metav1.ObjectMeta{DeletionTimestamp: &metav1.Time{}}},
		}
	}
	originals := values()
	for _, a := range originals {
		for _, b := range append(values(), originals...) {
			if got, want := Equal(a, b), equality.Semantic.DeepEqual(a, b); got != want {
				t.Errorf("Equal(%#v, %#v) is %t, want %t", a, b, got, want)
			}
		}
	}
}
