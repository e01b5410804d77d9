package chaos

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"changeover.dev/changeover/test/cluster"
	"changeover.dev/changeover/test/faultproxy"
	"changeover.dev/changeover/test/witness"
)

// This test is not parallel, so it has the cluster to itself.
func TestRolloutOutlivesRestartsOfEtcdAndTheAPIServer(t *testing.T) {
	r := newRun(t, path{name: "restarts", Workload: app("PodSet", 6, "rollout: {maxUnavailable: 1, maxSurge: 1}"), fewest: 5, largest: 7})
	r.begin()
	first := r.storeVersion()
	for _, restart := range []func(context.Context) error{shared.RestartEtcd, shared.RestartAPIServer} {
		// The reply to a pod's deletion is lost in the outage, which is thereby in mid-rollout.
		restarted, once := make(chan error, 1), sync.Once{}
		r.proxy.OnWrite(func(write faultproxy.Request) (f faultproxy.Fault) {
			if write.Method == http.MethodDelete {
				once.Do(func() { f = faultproxy.Fault{LoseReply: true, BeforeReply: func() { restarted <- restart(r.ctx) }} })
			}
			return f
		})
		r.apply(r.Manifest("v2"))
		r.await("the restart", func() bool { return len(restarted) > 0 })
		r.must(<-restarted)
	}
	r.watch(0)
	r.finishRollout()
	r.must(r.process.Err())
	if uids := r.replay(first, r.storeVersion()); uids != 2*r.Replicas {
		t.Errorf("it took %d pods to replace %d", uids-r.Replicas, r.Replicas)
	}
}

// replay checks the bounds at each of etcd's revisions, since an outage breaks the witness's watch too.
// It returns how many pods there have been.
func (r *run) replay(first, last string) int {
	seen := map[string]bool{}
	version, err := strconv.Atoi(first)
	r.must(err)
	for ; strconv.Itoa(version-1) != last; version++ {
		list, err := shared.Client.CoreV1().Pods(r.namespace).List(r.ctx,
			metav1.ListOptions{ResourceVersion: strconv.Itoa(version), ResourceVersionMatch: metav1.ResourceVersionMatchExact})
		r.must(err)
		serving, running := 0, 0
		for _, pod := range list.Items {
			if seen[string(pod.UID)] = true; witness.Serving(&pod) {
				serving++
			}
			if pod.Status.Phase != corev1.PodSucceeded {
				running++
			}
		}
		if serving < r.fewest || running > r.largest {
			r.t.Fatalf("at revision %d, %d of %d pods served", version, serving, running)
		}
	}
	return len(seen)
}

func TestLeaderFrozenPastItsLeaseTouchesNothingWhenItWakes(t *testing.T) {
	t.Parallel()
	r := newRun(t, path{name: "frozen", Workload: app("PodSet", 4, stableNames, oneAtATime), fewest: 3, largest: 4})
	election := []string{"--leader-elect", "--operator-namespace", r.namespace}
	r.begin(election...)
	follower := r.newOperator()
	r.launch(follower, election...)

	var once sync.Once
	r.proxy.OnWrite(func(write faultproxy.Request) (f faultproxy.Fault) {
		if write.Method == http.MethodDelete {
			once.Do(func() { f.BeforeReply = func() { _ = r.process.Signal(syscall.SIGSTOP) } })
		}
		return f
	})
	r.apply(r.Manifest("v2"))
	r.awaitEvent(witness.Deleted)
	r.awaitEvent(witness.Created)
	if !slices.ContainsFunc(follower.proxy.Requests(), writesPod) {
		t.Fatal("the follower has not taken over")
	}
	earlier := len(r.proxy.Requests())
	r.must(r.process.Signal(syscall.SIGCONT))
	r.finishRollout()
	r.await("the old leader to exit", func() bool { return !r.process.Running() })
	if late := slices.DeleteFunc(r.proxy.Requests()[earlier:], func(q faultproxy.Request) bool { return !writesPod(q) }); len(late) > 0 {
		t.Errorf("the old leader went on to %v", late)
	}
	r.operator = follower
	r.checkPromises()
}

func writesPod(q faultproxy.Request) bool { return q.Write > 0 && q.Resource == "pods" }

func TestMinReadySecondsHoldsWhateverTheOperatorsClockSays(t *testing.T) {
	t.Parallel()
	for _, ahead := range []time.Duration{time.Hour, -time.Hour} {
		t.Run(ahead.String(), func(t *testing.T) {
			t.Parallel()
			r := newRun(t, path{name: "skew", Workload: app("PodSet", 2, "rollout: {maxUnavailable: 1, minReadySeconds: 3}"), fewest: 1, largest: 2})
			// The operator knows the server's time only to a second.
			r.watch(2 * time.Second)
			r.proxy.Skew(ahead)
			r.begin()
			r.start()()
			r.checkPromises()
		})
	}
}

// loseNode takes away one of four pods, each on a node of its own.
func loseNode(t *testing.T, spec ...string) (*run, *corev1.Pod) {
	p := path{name: "lost-node", Workload: app("PodSet", 4, spec...), fewest: 3, largest: 5}
	p.PodSpec = "terminationGracePeriodSeconds: 1,"
	r := newRun(t, p, cluster.Nodes{Count: 5, Allocatable: corev1.ResourceList{corev1.ResourcePods: resource.MustParse("1")}})
	r.begin()
	lost := r.pods.Pods()[1]
	r.must(shared.DisconnectNode(r.ctx, lost.Spec.NodeName))
	r.awaitEvent(witness.TurnedUnready)
	r.apply(r.Manifest("v2"))
	return r, lost
}

func TestRolloutGoesRoundALostNodeAndForcesNothing(t *testing.T) {
	t.Parallel()
	r, lost := loseNode(t, oneAtATime)
	r.must(r.pods.WaitFor(r.ctx, "four new pods", func(pods []*corev1.Pod) bool {
		return len(slices.DeleteFunc(pods, func(pod *corev1.Pod) bool { return !isNew(pod) || !witness.Serving(pod) })) == 4
	}))
	if slices.Contains(r.pods.Names(witness.Gone), lost.Name) {
		t.Errorf("%s was forced off a node that may still run it", lost.Name)
	}
	r.must(shared.ReconnectNode(r.ctx, lost.Spec.NodeName))
	r.rest()
	r.checkPromises()
}

func TestStableRolloutWaitsForALostNode(t *testing.T) {
	t.Parallel()
	r, lost := loseNode(t, stableNames, "rollout: {maxUnavailable: 1, brokenAfter: 1s}")
	r.awaitEvent(witness.Deleted)
	r.must(r.pods.Quiet(r.ctx, 3*time.Second))
	if deleted := r.pods.Names(witness.Deleted); !slices.Equal(deleted, []string{lost.Name}) || len(r.pods.Events(witness.Gone)) > 0 {
		t.Errorf("with %s lost, it deleted %v, and %v are gone", lost.Name, deleted, r.pods.Names(witness.Gone))
	}
	r.must(shared.ReconnectNode(r.ctx, lost.Spec.NodeName))
	r.finishRollout()
	r.checkPromises()
}
