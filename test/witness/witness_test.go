package witness

import (
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

func pod(name string, states ...string) *corev1.Pod {
	p := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(name)}}
	for _, state := range states {
		switch state {
		case "ready":
			p.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.Now()}}
		case "terminating":
			p.DeletionTimestamp = new(metav1.Now())
		case "failed":
			p.Status.Phase = corev1.PodFailed
		case "gated":
			p.Spec.SchedulingGates = []corev1.PodSchedulingGate{{Name: "wait"}}
		}
	}
	return p
}

func TestCounts(t *testing.T) {
	pairs := Options{Size: 2, Replica: func(p *corev1.Pod) string { return p.Name[:1] }}
	for name, test := range map[string]struct {
		options Options
		pods    []*corev1.Pod
		want    Counts
	}{
		"a Terminating pod holds capacity but does not serve": {
			pods: []*corev1.Pod{pod("a", "ready"), pod("b", "ready"), pod("b", "ready", "terminating")},
			want: Counts{Available: 1, Footprint: 2, Pods: 2, Terminating: 1},
		},
		"failed and gated pods hold none": {
			pods: []*corev1.Pod{pod("a", "failed"), pod("b", "gated"), pod("c")},
			want: Counts{Footprint: 1, Pods: 3, Finished: 1},
		},
		"a replica needs all its pods": {
			options: pairs,
			pods:    []*corev1.Pod{pod("a0", "ready"), pod("a1", "ready"), pod("b0", "ready"), pod("b1", "ready"), pod("b1"), pod("c0")},
			want:    Counts{Available: 1, Footprint: 3, Pods: 5},
		},
	} {
		w := newWitness(test.options)
		for _, p := range test.pods {
			w.see(p, false, time.Now())
		}
		if got := w.Report().Counts; got != test.want {
			t.Errorf("%s: got %+v, want %+v", name, got, test.want)
		}
	}
}

func TestMinReady(t *testing.T) {
	tally, now := newTally(Options{MinReady: time.Hour}), time.Now()
	tally.set(pod("a", "ready"), now)
	if early, late := tally.counts(now).Available, tally.counts(now.Add(2*time.Hour)).Available; early != 0 || late != 1 {
		t.Errorf("%d available at once and %d later, want 0 and 1", early, late)
	}
}

func TestMissedDeletionStillCounts(t *testing.T) {
	w := newWitness(Options{})
	w.see(pod("a", "ready"), false, time.Now())
	w.Reset()
	var kinds []Kind
	w.Observe(func(e Event, _ Counts) { kinds = append(kinds, e.Kind) })
	successor := pod("a", "ready")
	successor.UID = "second"
	w.see(successor, false, time.Now())

	if want := []Kind{Deleted, Gone, Created, TurnedReady}; !slices.Equal(kinds, want) {
		t.Errorf("got %v, want %v", kinds, want)
	}
	if r := w.Report(); r.FewestAvailable != 0 || r.LargestFootprint != 1 || r.Available != 1 {
		t.Errorf("got %+v", r)
	}
}
