package chaos

import (
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"changeover.dev/changeover/test/cluster"
	"changeover.dev/changeover/test/faultproxy"
	"changeover.dev/changeover/test/witness"
	"changeover.dev/changeover/test/workloads"
)

func (r *run) scale(replicas int) {
	r.t.Helper()
	r.Replicas = replicas
	r.apply(r.Manifest("v1"))
	r.rest()
}

func (r *run) delete(pod *corev1.Pod) {
	r.t.Helper()
	r.must(shared.Client.CoreV1().Pods(r.namespace).Delete(r.ctx, pod.Name, metav1.DeleteOptions{}))
}

// storeVersion returns etcd's revision, which is a version of every resource.
func (r *run) storeVersion() string {
	list, err := shared.Client.CoreV1().Pods(r.namespace).List(r.ctx, metav1.ListOptions{Limit: 1})
	r.must(err)
	return list.ResourceVersion
}

func TestOlderViewAfterARestartDeletesNoWantedPod(t *testing.T) {
	t.Parallel()
	for _, stale := range [][]string{{"podsets"}, {"pods"}, {"podsets", "pods"}} {
		t.Run(fmt.Sprint(stale), func(t *testing.T) {
			t.Parallel()
			r := newRun(t, path{name: "older-view", Workload: app("PodSet", 2, stableNames), fewest: 2, largest: 2})
			r.begin()
			r.scale(1)
			version := r.storeVersion()
			r.scale(2)
			r.pods.Reset()

			r.process.Kill()
			var catchUp []func()
			for _, resource := range stale {
				catchUp = append(catchUp, r.proxy.Rewind(resource, version))
			}
			earlier := len(r.proxy.Requests())
			r.must(r.process.Start())
			r.await("the operator to check the older view", func() bool {
				requests := r.proxy.Requests()[earlier:]
				checked := slices.ContainsFunc(requests, func(q faultproxy.Request) bool { return q.Resource == "podsets" && q.Name == "app" })
				older := slices.DeleteFunc(requests, func(q faultproxy.Request) bool { return !q.Stale })
				// A view that is old throughout shows nothing to do, and so nothing to check.
				return len(older) >= len(stale) && (checked || len(stale) == 2)
			})
			r.must(r.pods.Quiet(r.ctx, 3*time.Second))
			for _, resource := range catchUp {
				resource()
			}
			r.awaitIdle(earlier, time.Second)
			r.rest()
			if r.checkPromises(); len(r.pods.Events()) > 0 {
				t.Errorf("it deleted %v and created %v", r.pods.Names(witness.Deleted), r.pods.Names(witness.Created))
			}
		})
	}
}

func TestNewPodOfAStatefulSetWhoseWatchLagsIsKept(t *testing.T) {
	t.Parallel()
	r := newRun(t, pathNamed("steered"))
	r.begin()
	r.proxy.SetFlow("statefulsets", faultproxy.Flow{Hold: true})
	r.apply(r.Manifest("v2"))
	r.await("the StatefulSet's new revision", func() bool {
		set, err := shared.Client.AppsV1().StatefulSets(r.namespace).Get(r.ctx, "app", metav1.GetOptions{})
		return err == nil && set.Status.ObservedGeneration == set.Generation
	})
	// This pod returns at a revision that the operator has not heard of.
	r.delete(r.pods.Pods()[0])
	r.awaitEvent(witness.Created)
	time.Sleep(3 * time.Second)
	r.proxy.SetFlow("statefulsets", faultproxy.Flow{})
	r.finishRollout()
	if r.checkPromises(); len(r.pods.Names(witness.Deleted)) != r.Replicas {
		t.Errorf("it took these deletions: %v", r.pods.Names(witness.Deleted))
	}
}

func TestPodThatCameAndWentUnseenFreezesNothing(t *testing.T) {
	t.Parallel()
	for _, watch := range []string{"expires", "goes on"} {
		t.Run(watch, func(t *testing.T) {
			t.Parallel()
			r := newRun(t, path{name: "unseen", Workload: app("PodSet", 3), fewest: 3, largest: 5})
			r.begin()
			r.proxy.SetFlow("pods", faultproxy.Flow{Drop: true})
			r.Replicas = 4
			r.apply(r.Manifest("v1"))
			r.delete(r.awaitEvent(witness.Created).Pod)
			r.awaitEvent(witness.Gone)
			if watch == "expires" {
				r.proxy.Expire()
			}
			r.proxy.SetFlow("pods", faultproxy.Flow{})
			r.scale(5)
			r.checkPromises()
		})
	}
}

func TestEvictionAndRolloutShareOneZoneWhilePodEventsLag(t *testing.T) {
	t.Parallel()
	blocks := []string{"rollout: {maxUnavailable: 4, topologyKey: topology.kubernetes.io/zone}", "drain: {strategy: Budget}"}
	for _, p := range []path{
		{name: "zones-podset", Workload: app("PodSet", 6, append(blocks, stableNames)...), fewest: 4, largest: 6},
		{name: "zones-statefulset", Workload: governed(app("StatefulSet", 6, inParallel, onDelete), blocks...), fewest: 4, largest: 6},
	} {
		t.Run(p.name, func(t *testing.T) {
			t.Parallel()
			// Each zone is one node with two pods.
			r := newRun(t, p, cluster.Nodes{Count: 3, Allocatable: corev1.ResourceList{corev1.ResourcePods: resource.MustParse("2")}})
			var newMayServe atomic.Bool
			shared.SetRuntime(r.namespace, cluster.Runtime{Ready: func(pod *corev1.Pod, _ string) bool {
				return pod.Spec.Containers[0].Image != workloads.Image("v2") || newMayServe.Load()
			}})
			port, err := cluster.FreePort()
			r.must(err)
			health := fmt.Sprintf("127.0.0.1:%d", port)
			// With a namespace to keep its certificate in, a new process is called as soon as it is ready.
			r.begin("--operator-namespace", r.namespace, "--health-probe-bind-address", health)

			r.proxy.SetFlow("pods", faultproxy.Flow{Lag: 5 * time.Second})
			r.apply(r.Manifest("v2"))
			disrupted, pods := r.awaitEvent(witness.Deleted).Pod.Spec.NodeName, r.pods.Pods()
			victim := pods[slices.IndexFunc(pods, func(pod *corev1.Pod) bool { return pod.Spec.NodeName != disrupted && pod.Spec.NodeName != "" })]
			refused := func(when string) {
				if err := shared.Evict(r.ctx, r.namespace, victim.Name); !apierrors.IsTooManyRequests(err) {
					t.Fatalf("%s, an eviction in a second zone got %v", when, err)
				}
			}
			refused("in mid-rollout")
			r.process.Kill()
			r.must(r.process.Start())
			r.await("the new process", func() bool {
				response, err := http.Get("http://" + health + "/readyz")
				return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
			})
			refused("after a restart")

			r.proxy.SetFlow("pods", faultproxy.Flow{})
			newMayServe.Store(true)
			r.must(<-r.evict(r.ctx, victim))
			r.finishRollout()
			r.checkPromises()
		})
	}
}

func TestSlotsAreRefilledWhileAnotherWriteHangs(t *testing.T) {
	t.Parallel()
	r := newRun(t, path{name: "hung-write", Workload: app("PodSet", 6, "rollout: {maxUnavailable: 2}"), fewest: 4, largest: 6})
	r.begin()
	answer := make(chan struct{})
	release := sync.OnceFunc(func() { close(answer) })
	defer release()
	var deletions, hungAt atomic.Int64
	// The write hangs in the second wave. The end of the first proves the revision, and that is stored before anything more is done.
	r.proxy.OnWrite(func(write faultproxy.Request) (f faultproxy.Fault) {
		if write.Method == http.MethodDelete && deletions.Add(1) == 3 {
			f.BeforeReply = func() { hungAt.Store(int64(len(r.proxy.Requests()))); <-answer }
		}
		return f
	})
	r.apply(r.Manifest("v2"))
	r.await("a third wave", func() bool { return len(r.pods.Events(witness.Created)) > 4 })
	// Had the operator given the write up, it would have read the set afresh.
	if slices.ContainsFunc(r.proxy.Requests()[hungAt.Load():], func(q faultproxy.Request) bool { return q.Name == "app" && q.Method == http.MethodGet }) {
		t.Error("the rollout went on only once the write had timed out")
	}
	release()
	r.finishRollout()
	if r.checkPromises(); len(r.pods.Events(witness.Created)) != r.Replicas {
		t.Errorf("it created %v", r.pods.Names(witness.Created))
	}
}
