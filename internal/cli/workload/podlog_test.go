package workload

import (
	"cmp"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"changeover.dev/changeover/api/v1alpha1"
)

func TestEventsAreMergedOnlyAmongManyPods(t *testing.T) {
	for _, c := range []struct {
		listed, changed, pods int
		want                  []int
	}{
		{0, 0, 10, nil},
		{0, 3, 10, []int{1, 1, 1}},
		{10, 2, 10, []int{10, 1, 1}},
		{0, 100, 5000, []int{25, 25, 25, 25}},
		{0, 100, 50_000, []int{100}},
	} {
		events := append(slices.Repeat([]podEvent{{listed: true}}, c.listed), make([]podEvent, c.changed)...)
		var got []int
		for _, batch := range inBatches(events, c.pods) {
			got = append(got, len(batch))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%+v: got batches of %v", c, got)
		}
	}
}

func TestAFollowerSeesAPhaseThatHasPassed(t *testing.T) {
	serving := pod(0, wanted, corev1.ConditionTrue)
	stopping := serving.DeepCopy()
	stopping.DeletionTimestamp = &metav1.Time{Time: now}
	f := &following{
		Census: censusOf(t, web(1, v1alpha1.Budget{}), serving), log: &podLog{stirred: make(signal, 1)},
		synced: func() bool { return true }, pods: map[string]*corev1.Pod{}, owners: map[types.UID]bool{"web": true},
	}
	var got []Phase
	f.changed = func(time.Time) { got = append(got, cmp.Or(f.Replicas["web-0"], &Replica{}).Phase) }
	f.log.OnAdd(serving, true)
	f.log.OnUpdate(serving, stopping)
	f.log.OnDelete(stopping)
	if err := f.refresh(t.Context(), false, now); err != nil {
		t.Fatal(err)
	}
	if want := []Phase{Available, Terminating, ""}; !slices.Equal(got, want) {
		t.Errorf("got the phases %q, want %q", got, want)
	}
}
