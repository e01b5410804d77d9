package workload

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/plan"
	"changeover.dev/changeover/internal/revision"
)

var now = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func web(replicas int, budget v1alpha1.Budget) *v1alpha1.PodSet {
	budget.Replicas = int32(replicas)
	set := &v1alpha1.PodSet{ObjectMeta: metav1.ObjectMeta{Name: "web", UID: "web"}, Spec: v1alpha1.PodSetSpec{Replicas: &budget.Replicas}}
	set.Spec.Rollout = &v1alpha1.PodSetRollout{}
	set.Spec.Rollout.Partition = new(intstr.FromInt32(budget.Partition))
	set.Status.Progress = v1alpha1.Progress{
		Budget: &budget, Timings: &v1alpha1.Timings{StartMilliseconds: new(int64(2000)), StopMilliseconds: new(int64(1000))},
	}
	return set
}

// wanted is the revision that web asks for.
var wanted = revision.Name("web", revision.OfReplica(&v1alpha1.ReplicaSpec{}))

// outdated returns Ready replicas of web on another revision.
func outdated(replicas int) (pods []*corev1.Pod) {
	for ordinal := range replicas {
		pods = append(pods, pod(ordinal, "old", corev1.ConditionTrue))
	}
	return pods
}

// censusOf is taken by a user who may list pods and nothing else.
func censusOf(t testing.TB, set *v1alpha1.PodSet, pods ...*corev1.Pod) *Census {
	t.Helper()
	cluster := fake.NewClientBuilder().WithScheme(scheme).WithInterceptorFuncs(interceptor.Funcs{
		List: func(_ context.Context, _ client.WithWatch, into client.ObjectList, _ ...client.ListOption) error {
			list, allowed := into.(*corev1.PodList)
			if !allowed {
				return apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("only pods"))
			}
			for _, pod := range pods {
				list.Items = append(list.Items, *pod)
			}
			return nil
		},
	}).Build()
	census, err := TakeCensus(t.Context(), cluster, &Target{Ref: RefOf(set), Owner: set})
	if err != nil {
		t.Fatal(err)
	}
	return census
}

func pod(ordinal int, revision string, ready corev1.ConditionStatus) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Name:            fmt.Sprintf("web-%d", ordinal),
			UID:             types.UID(strconv.Itoa(ordinal)),
			Labels:          map[string]string{v1alpha1.LabelPodSet: "web", v1alpha1.LabelOrdinal: strconv.Itoa(ordinal), v1alpha1.LabelRevision: revision},
			OwnerReferences: []metav1.OwnerReference{{APIVersion: v1alpha1.GroupVersion.String(), Kind: v1alpha1.KindPodSet, Name: "web", UID: "web", Controller: new(true)}},
		},
		Status: corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: ready}}},
	}
}

func TestTheEstimateStartsAtTheFloor(t *testing.T) {
	for want, budget := range map[float64]v1alpha1.Budget{15: {MaxUnavailable: 20}, 6: {MaxUnavailable: 10, MaxSurge: 10, Partition: 60}} {
		if left := censusOf(t, web(100, budget), outdated(100)...).Status(now).SecondsLeft; left == nil || *left != want {
			t.Errorf("%+v: got %v, want %g", budget, left, want)
		}
	}
}

func TestManyReplicasAreSummarised(t *testing.T) {
	pods := outdated(2000)
	for ordinal := range 200 {
		pods[ordinal] = pod(ordinal, wanted, corev1.ConditionFalse)
	}
	status := censusOf(t, web(2000, v1alpha1.Budget{MaxUnavailable: 200}), pods...).Status(now)
	if status.Load != (Load{1800, 2000}) || status.Progress != (Progress{Goal: 2000, UnderWay: 200}) || len(status.Unavailable) != 5 || status.MoreUnavailable != 195 {
		t.Errorf("got %+v", status)
	}
}

func TestAReplicaNeedsAllItsPods(t *testing.T) {
	entry, worker := pod(0, wanted, corev1.ConditionTrue), pod(0, wanted, corev1.ConditionTrue)
	entry.Annotations, worker.Name = map[string]string{v1alpha1.AnnotationSize: "2"}, "web-0-w1"
	worker.Labels[v1alpha1.LabelWorker] = "1"
	stopping := worker.DeepCopy()
	stopping.DeletionTimestamp = &metav1.Time{Time: now}
	for i, step := range []struct {
		pods []*corev1.Pod
		want Load
	}{{[]*corev1.Pod{entry}, Load{0, 1}}, {[]*corev1.Pod{entry, worker}, Load{1, 1}}, {[]*corev1.Pod{entry, stopping}, Load{0, 1}}, {[]*corev1.Pod{stopping}, Load{0, 1}}, {nil, Load{}}} {
		if census := censusOf(t, web(1, v1alpha1.Budget{}), step.pods...); census.Load() != step.want {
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
	set := web(30, v1alpha1.Budget{MaxUnavailable: 20})
	set.Spec.Hooks = &v1alpha1.Hooks{BeforeStop: []v1alpha1.Hook{{Name: "flush", External: true}}, AfterReady: []v1alpha1.Hook{{Name: "warm", External: true}}}
	var memory plan.Memory
	for ordinal := range 2 * v1alpha1.MaxNotes {
		memory.Stops = append(memory.Stops, &plan.Stop{Name: fmt.Sprint("web-", ordinal), Ordinal: ordinal, ID: strconv.Itoa(ordinal)})
	}
	stored, _ := json.Marshal(memory)
	set.Status.Memory = &runtime.RawExtension{Raw: stored}
	if status := censusOf(t, set, outdated(30)...).Status(now); status.Available != 10 || status.Revisions[0].Available != 10 {
		t.Errorf("%d are available, and %d by revision; want 10", status.Available, status.Revisions[0].Available)
	}
}

func TestAPodOnALostNodeLeavesTheFootprint(t *testing.T) {
	for ready, want := range map[corev1.ConditionStatus]int{corev1.ConditionTrue: 1, corev1.ConditionUnknown: 0} {
		set, stuck := web(1, v1alpha1.Budget{}), pod(0, wanted, corev1.ConditionFalse)
		stuck.Spec.NodeName, stuck.Finalizers, stuck.DeletionTimestamp = "node", []string{"test/keep"}, new(metav1.NewTime(time.Now().Add(-time.Hour)))
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "node"}}
		node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: ready}}
		census, err := TakeCensus(t.Context(), fake.NewClientBuilder().WithScheme(scheme).WithObjects(node, stuck).Build(), &Target{Ref: RefOf(set), Owner: set})
		if err != nil {
			t.Fatal(err)
		}
		if got := census.Load().Footprint; got != want {
			t.Errorf("on a node whose Ready is %s, the footprint is %d; want %d", ready, got, want)
		}
	}
}

func BenchmarkObserving2000Pods(b *testing.B) {
	pods := outdated(2000)
	census := censusOf(b, web(2000, v1alpha1.Budget{}), pods...)
	for b.Loop() {
		if err := census.observe(b.Context(), pods, now); err != nil {
			b.Fatal(err)
		}
	}
}
