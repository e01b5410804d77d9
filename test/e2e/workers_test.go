package e2e

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/test/cluster"
	"changeover.dev/changeover/test/witness"
)

func replicaOf(pod *corev1.Pod) string {
	return pod.Labels[v1alpha1.LabelPodSet] + "-" + pod.Labels[v1alpha1.LabelOrdinal]
}

// wholeReplicas counts a replica as available only with all its pods.
func wholeReplicas(size int) witness.Options { return witness.Options{Replica: replicaOf, Size: size} }

func workerSet(replicas, workers int, spec ...string) object {
	return podSet("llm", replicas, fmt.Sprintf("workers: {count: %d}", workers), "identity: Stable").spec(spec...).timed("100ms", "100ms")
}

// neverMixed fails if a pod was created while an earlier pod of its replica, or group, was still there.
func (w watch) neverMixed(key func(*corev1.Pod) string) {
	w.s.Helper()
	stopping, fresh := map[string]int{}, map[string]bool{}
	for _, event := range w.Events(witness.Created, witness.Deleted, witness.Gone) {
		replica := key(event.Pod)
		switch event.Kind {
		case witness.Deleted:
			stopping[replica]++
		case witness.Gone:
			stopping[replica]--
		default:
			if fresh[replica] = true; stopping[replica] > 0 {
				w.s.Fatalf("%s was created beside a pod of the last incarnation\n%s", event.Pod.Name, w.story())
			}
		}
	}
	w.s.must(differs("something was replaced", len(fresh) > 0, true))
}

func variablesOf(container corev1.Container) (variables []string) {
	for _, variable := range container.Env {
		variables = append(variables, variable.Name+"="+variable.Value)
	}
	return variables
}

func TestWorkersHaveNamesLabelsVariablesAndAService(t *testing.T) {
	s := newScene(t)
	llm := s.create(podSet("llm", 2, `workers: {count: 2, template: {spec: {initContainers: [{name: fetch, image: fetch:v1}],
  containers: [{name: shard, image: shard:v1, env: [{name: OWN, value: here}]}]}}}`))
	w := s.running(2, wholeReplicas(3))
	s.must(differs("pods", w.names(), []string{"llm-0", "llm-0-w1", "llm-0-w2", "llm-1", "llm-1-w1", "llm-1-w2"}))
	now := s.awaitReady(llm, "2 of 2")

	worker, ours := s.pod("llm-1-w2"), []string{"CHANGEOVER_ENTRY_ADDRESS=llm-1.llm." + s.namespace, "CHANGEOVER_SIZE=3", "CHANGEOVER_WORKER_INDEX=2"}
	s.must(differs("variables", variablesOf(worker.Spec.Containers[0]), append(ours, "OWN=here")))
	s.must(differs("variables of an init container", variablesOf(worker.Spec.InitContainers[0]), ours))
	s.must(differs("DNS name", worker.Spec.Hostname+"."+worker.Spec.Subdomain, "llm-1-w2.llm"))
	s.must(differs("by labels", s.kubectl("get", "pods", "-o", "name", "-l",
		"changeover.dev/pod-set=llm,changeover.dev/ordinal=1,changeover.dev/worker=2,changeover.dev/revision="+now.UpdateRevision), "pod/llm-1-w2"))
	s.must(differs("entries", s.kubectl("get", "pods", "-o", "name", "-l", now.Selector), "pod/llm-0\npod/llm-1"))

	var service corev1.Service
	s.read("llm", &service)
	s.must(differs("Service", fmt.Sprint(service.Spec.ClusterIP, " ", service.Spec.PublishNotReadyAddresses, service.Spec.Selector), "None true map[changeover.dev/pod-set:llm]"))

	s.edit(llm, "replicas: 1")
	w.settle(1)
	w.deleted("llm-1", "llm-1-w1", "llm-1-w2")
	s.atRest()
}

func TestAChangedWorkerCountIsANewRevision(t *testing.T) {
	s := newScene(t)
	llm := s.create(workerSet(2, 1))
	w := s.running(2, wholeReplicas(2))
	before := s.awaitReady(llm).UpdateRevision
	s.edit(llm, "workers: {count: 2}")
	s.must(differs("the revision is the same", s.awaitReady(llm, "2 of 2 updated").UpdateRevision == before, false))
	w.await(6, "serving pods", witness.Serving)
	w.saw(4, witness.Deleted)
	w.within(1, 2)
	w.neverMixed(replicaOf)
}

func TestAGracePeriodForgivesARestartAndDelaysTheRest(t *testing.T) {
	s := newScene(t)
	llm := s.create(workerSet(1, 1, "restart: {gracePeriod: 1h}"))
	w := s.running(1, wholeReplicas(2))
	s.annotatePod("llm-0-w1", cluster.Restart, "once")
	w.await(1, "pod that is back", func(pod *corev1.Pod) bool {
		return witness.Ready(pod) && pod.Status.ContainerStatuses[0].RestartCount == 1
	})
	s.awaitReady(llm)
	w.untouched()

	s.deletePod("llm-0-w1")
	s.awaitWaiting(llm, "RestartPending", "llm-0")
	w.quiet()
	w.deleted("llm-0-w1")
	w.saw(0, witness.Created)
	s.edit(llm, "restart: {gracePeriod: 1s}")
	w.awaitReplaced(2, 1)
	w.neverMixed(replicaOf)
}
