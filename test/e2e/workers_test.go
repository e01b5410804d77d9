package e2e

import (
	"fmt"
	"strings"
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

func TestReplicasWithWorkersRollAsWholesAndOnce(t *testing.T) {
	t.Parallel()
	for identity, c := range map[string]struct {
		budget          string
		fewest, largest int
	}{"Stable": {"maxUnavailable: 2", 2, 4}, "Interchangeable": {"maxSurge: 2", 4, 6}} {
		t.Run(identity, func(t *testing.T) {
			s := newScene(t)
			llm := s.create(workerSet(4, 2, "identity: "+identity, "rollout: {"+c.budget+"}"))
			w := s.running(4, wholeReplicas(3))
			// The workers are Ready long before their entry, and slow to stop.
			s.annotatePod("llm-3-w1", cluster.StopTime, "1s")
			s.edit(llm, templateImage(imageV2), templateAnnotation(cluster.StartTime, "1s"),
				fmt.Sprintf("workers: {template: {spec: {containers: [{name: shard, image: %q}]}}}", imageV2))
			w.settleOn(4, imageV2)
			w.quiet()
			w.within(c.fewest, c.largest)
			w.saw(12, witness.Created)
			w.neverMixed(replicaOf)
		})
	}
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

func TestWhatAFailureTakesWithIt(t *testing.T) {
	t.Parallel()
	failures := map[string]func(s *scene){
		"lost worker":         func(s *scene) { s.deletePod("llm-0-w1") },
		"lost entry":          func(s *scene) { s.kubectl("delete", "pod", "llm-0", "--force") },
		"failed worker":       func(s *scene) { s.annotatePod("llm-0-w1", cluster.Fail, "true") },
		"restarted container": func(s *scene) { s.annotatePod("llm-0-w2", cluster.Restart, "once") },
	}
	whole := []string{"llm-0", "llm-0-w1", "llm-0-w2"}
	for scope, taken := range map[string]map[string][]string{
		"Replica": {"lost worker": whole, "lost entry": whole, "failed worker": whole, "restarted container": whole},
		"Pod":     {"lost worker": {"llm-0-w1"}, "lost entry": {"llm-0"}, "failed worker": {"llm-0-w1"}, "restarted container": nil},
	} {
		for failure, pods := range taken {
			t.Run(scope+" "+failure, func(t *testing.T) {
				s := newScene(t)
				s.awaitReady(s.create(workerSet(2, 2, "restart: {scope: "+scope+"}")))
				w := s.running(2, wholeReplicas(3))
				failures[failure](s)
				w.awaitReplaced(len(pods), 2)
				w.quiet()
				w.deleted(pods...)
			})
		}
	}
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

func TestRepeatedRestartsBackOffAndAnEditEndsThem(t *testing.T) {
	s := newScene(t)
	llm := s.create(workerSet(1, 1, templateImage(imageBroken)))
	w := s.watch(wholeReplicas(2))
	s.awaitWaiting(llm, "RestartPending", "recent restarts")
	s.edit(llm, templateImage(imageV2))
	w.settleOn(1, imageV2)
	w.neverMixed(replicaOf)
}

func TestQuotaThatRunsOutInMidReplicaRestartsNothing(t *testing.T) {
	s := newScene(t)
	quota := s.capPods(5)
	w := s.watch(wholeReplicas(3))
	llm := s.create(workerSet(2, 2).timed("0s", "0s"))
	s.awaitWaiting(llm, "QuotaExceeded", "exceeded quota")
	w.await(5, "serving pods", witness.Serving)
	w.quiet()
	s.must(differs("available", s.status(llm).AvailableReplicas, 1))
	s.edit(quota, "hard: {pods: '6'}")
	w.settle(2)
	w.deleted()
}

func TestEvictingOneWorkerSpendsItsWholeReplica(t *testing.T) {
	s := newScene(t)
	llm := s.create(workerSet(2, 2, "drain: {strategy: Budget}", "restart: {scope: Pod}"))
	w := s.running(2, wholeReplicas(3))
	s.awaitReady(llm)
	s.annotatePod("llm-0-w1", cluster.StopTime, "1h")
	s.evictPatiently("llm-0-w1")
	s.must(s.evict("llm-0-w2"))
	s.evictionWaits("llm-1-w1", "1 of 2 available")
	s.annotatePod("llm-0-w1", cluster.StopTime, "0s")
	s.evictPatiently("llm-1-w1")
	w.awaitReplaced(3, 2)
	w.within(1, 2)
}

func TestADrainSurgesAWholeReplicaOnceItsCheckPasses(t *testing.T) {
	s := newScene(t)
	healthy := s.serveHealth()
	llm := s.create(workerSet(1, 2, "identity: Interchangeable", "drain: {strategy: Surge}", healthCheck()))
	w := s.running(1, wholeReplicas(3))
	s.awaitReady(llm)
	s.evictionWaits("llm-0-w2", "check healthy")
	w.deleted()
	healthy.Store(true)
	w.awaitReplaced(3, 1)
	s.must(differs("pods", strings.Join(w.names(), " "), "llm-1 llm-1-w1 llm-1-w2"))
	w.within(1, 2)
}
