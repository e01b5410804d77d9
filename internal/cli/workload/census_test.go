package workload

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/plan"
)

var now = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// rolling is a PodSet of Ready replicas on revision old, which wants revision new.
func rolling(t *testing.T, replicas int, budget v1alpha1.Budget) *Census {
	t.Helper()
	budget.Replicas = int32(replicas)
	set := &v1alpha1.PodSet{ObjectMeta: metav1.ObjectMeta{Name: "web"}, Spec: v1alpha1.PodSetSpec{Replicas: &budget.Replicas}}
	set.Status.Progress = v1alpha1.Progress{
		UpdateRevision: "new", Budget: &budget, Timings: &v1alpha1.Timings{StartMilliseconds: new(int64(2000)), StopMilliseconds: new(int64(1000))},
	}
	census := &Census{Replicas: map[string]*Replica{}}
	if err := census.retarget(t.Context(), nil, &Target{Ref: RefOf(set), Owner: set}); err != nil {
		t.Fatal(err)
	}
	for ordinal := range replicas {
		census.put(pod(ordinal, "old", corev1.ConditionTrue), false, now)
	}
	return census
}

func pod(ordinal int, revision string, ready corev1.ConditionStatus) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Name:            fmt.Sprintf("web-%d", ordinal),
			Labels:          map[string]string{v1alpha1.LabelPodSet: "web", v1alpha1.LabelOrdinal: strconv.Itoa(ordinal), v1alpha1.LabelRevision: revision},
			OwnerReferences: []metav1.OwnerReference{{APIVersion: v1alpha1.GroupVersion.String(), Kind: v1alpha1.KindPodSet, Name: "web", Controller: new(true)}},
		},
		Status: corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: ready}}},
	}
}

func TestTheEstimateStartsAtTheFloor(t *testing.T) {
	for want, budget := range map[float64]v1alpha1.Budget{15: {MaxUnavailable: 20}, 6: {MaxUnavailable: 10, MaxSurge: 10, Partition: 60}} {
		if left := rolling(t, 100, budget).Status(now).SecondsLeft; left == nil || *left != want {
			t.Errorf("%+v: got %v, want %g", budget, left, want)
		}
	}
}

func TestManyReplicasAreSummarised(t *testing.T) {
	census := rolling(t, 2000, v1alpha1.Budget{MaxUnavailable: 200})
	for ordinal := range 200 {
		census.put(pod(ordinal, "new", corev1.ConditionFalse), false, now)
	}
	status := census.Status(now)
	if status.Load != (Load{1800, 2000}) || status.Progress != (Progress{Goal: 2000, UnderWay: 200}) || len(status.Unavailable) != 5 || status.MoreUnavailable != 195 {
		t.Errorf("got %+v", status)
	}
}

func TestAReplicaNeedsAllItsPods(t *testing.T) {
	census := rolling(t, 0, v1alpha1.Budget{})
	entry, worker := pod(0, "new", corev1.ConditionTrue), pod(0, "new", corev1.ConditionTrue)
	entry.Annotations, worker.Name = map[string]string{v1alpha1.AnnotationSize: "2"}, "web-0-w1"
	stopping := worker.DeepCopy()
	stopping.DeletionTimestamp = &metav1.Time{Time: now}
	for i, step := range []struct {
		pod  *corev1.Pod
		gone bool
		want Load
	}{{entry, false, Load{0, 1}}, {worker, false, Load{1, 1}}, {stopping, false, Load{0, 1}}, {entry, true, Load{0, 1}}, {worker, true, Load{}}} {
		if census.put(step.pod, step.gone, now); census.Load() != step.want {
			t.Errorf("step %d: got %+v, want %+v", i, census.Load(), step.want)
		}
	}
}

func TestNamesSortByNumber(t *testing.T) {
	want := []string{"llm-2-decode-0", "llm-10-decode-0", "web-9", "web-9-w2", "web-9-w10", "web-10"}
	if got := slices.SortedFunc(slices.Values(slices.Sorted(slices.Values(want))), CompareNames); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestNoReplicaInItsHooksCountsAsAvailable(t *testing.T) {
	census := rolling(t, 30, v1alpha1.Budget{MaxUnavailable: 20})
	var memory plan.Memory
	for ordinal := range 2 * v1alpha1.MaxNotes {
		memory.Stops = append(memory.Stops, &plan.Stop{Name: fmt.Sprint("web-", ordinal)})
	}
	stored, _ := json.Marshal(memory)
	census.Owner.(*v1alpha1.PodSet).Status.Memory = &runtime.RawExtension{Raw: stored}
	if err := census.retarget(t.Context(), nil, census.Target); err != nil {
		t.Fatal(err)
	}
	for ordinal := range 30 {
		census.put(pod(ordinal, "old", corev1.ConditionTrue), false, now)
	}
	if got := census.Load().Available; got != 10 {
		t.Errorf("%d are available, want 10", got)
	}
}
