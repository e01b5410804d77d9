package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"

	"changeover.dev/changeover/test/cluster"
	"changeover.dev/changeover/test/witness"
)

// holdNewPods keeps the pods that start from now on unready, until the returned function is called.
// A test can so stand still in mid-rollout, however slow the machine.
func (s *scene) holdNewPods() (letGo func()) {
	var open atomic.Bool
	shared.SetRuntime(s.namespace, cluster.Runtime{Ready: func(*corev1.Pod, string) bool { return open.Load() }})
	return func() { open.Store(true) }
}

// lingering makes deleted pods stay Terminating until endLingering.
func (o object) lingering() object {
	return o.annotated(cluster.StopTime, "1h").podSpec("terminationGracePeriodSeconds: 3600")
}

// endLingering lets the present pods stop at once.
func (w watch) endLingering() {
	w.s.Helper()
	for _, name := range w.names() {
		if err := shared.Annotate(w.s.Context(), w.s.namespace, name, cluster.StopTime, ""); err != nil && !strings.Contains(err.Error(), "not found") {
			w.s.Fatal(err)
		}
	}
}

// capPods returns once a quota of that many pods is in force.
func (s *scene) capPods(pods int) object {
	s.Helper()
	quota := s.create(podQuota(pods))
	s.eventually(func() error {
		var live corev1.ResourceQuota
		s.read(quota.GetName(), &live)
		return differs("resources that the quota counts", len(live.Status.Used), 1)
	})
	return quota
}

// onePerNode gives the pods a required anti-affinity to each other.
func (o object) onePerNode() object {
	return o.podSpec(fmt.Sprintf(`affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution:
  [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: %s}}}]}}`, o.GetName()))
}

func podsOfApp(app string) witness.Options { return witness.Options{Selector: "app=" + app} }

// ownLabels leaves out the zone, which Kubernetes copies from the node from 1.35 on.
func ownLabels(pod *corev1.Pod) map[string]string {
	labels := maps.Clone(pod.Labels)
	delete(labels, corev1.LabelTopologyZone)
	return labels
}

func isTerminating(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil }

// isStarting passes a pod that runs and is not Ready.
func isStarting(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodRunning && !witness.Ready(pod) && !isTerminating(pod)
}

func hasImage(image string) func(*corev1.Pod) bool {
	return func(pod *corev1.Pod) bool { return pod.Spec.Containers[0].Image == image }
}

func isOtherThan(old *corev1.Pod) func(*corev1.Pod) bool {
	return func(pod *corev1.Pod) bool { return pod.UID != old.UID }
}

// numbered returns names such as web-0, sorted as a watch sorts them.
func numbered(set string, ordinals ...int) []string {
	var names []string
	for _, ordinal := range ordinals {
		names = append(names, set+"-"+strconv.Itoa(ordinal))
	}
	slices.Sort(names)
	return names
}

// awaitNames waits until exactly these pods exist, and all serve.
func (w watch) awaitNames(names []string) {
	w.s.Helper()
	w.settle(len(names), func(pod *corev1.Pod) bool { return slices.Contains(names, pod.Name) })
}
