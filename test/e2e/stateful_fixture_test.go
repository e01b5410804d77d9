package e2e

import (
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/test/witness"
)

// A stateful workload has stable names. set holds its template and count, and rules its settings and status.
type stateful struct {
	set, rules object
	replicas   int
}

type statefulKind func(name string, replicas int, rules ...string) stateful

func onDeleteSet(name string, replicas int) object {
	return statefulSet(name, replicas, "updateStrategy: {type: OnDelete}").timed("100ms", "100ms")
}

func steeredSet(name string, replicas int, rules ...string) stateful {
	set := onDeleteSet(name, replicas)
	return stateful{set, policyFor(set, "rollout: {maxUnavailable: 1}").spec(rules...), replicas}
}

func stableSet(name string, replicas int, rules ...string) stateful {
	set := podSet(name, replicas, "identity: Stable", "rollout: {maxUnavailable: 1}").spec(rules...).timed("100ms", "100ms")
	return stateful{set, set, replicas}
}

func onBothStatefulKinds(t *testing.T, test func(*testing.T, statefulKind)) {
	t.Parallel()
	t.Run("StatefulSet", func(t *testing.T) { test(t, steeredSet) })
	t.Run("PodSet", func(t *testing.T) { test(t, stableSet) })
}

// launch creates the workload and watches its pods from when all are available.
func (s *scene) launch(db stateful) watch {
	s.Helper()
	if s.create(db.set); db.rules != db.set {
		s.create(db.rules)
	}
	w := s.running(db.replicas, podsOfApp(db.set.GetName()))
	s.awaitReady(db.rules, "Complete")
	return w
}

// evictPatiently repeats a refused eviction, as a drainer does.
func (s *scene) evictPatiently(name string) {
	s.Helper()
	s.eventually(func() error { return s.evict(name) })
}

// evictionWaits fails unless an eviction is answered with 429 and, soon, with the words.
func (s *scene) evictionWaits(name string, words ...string) {
	s.Helper()
	s.eventually(func() error {
		err := s.evict(name)
		if !apierrors.IsTooManyRequests(err) {
			s.Fatalf("the eviction of %s: got %v, want 429", name, err)
		}
		return lacks(err.Error(), words...)
	})
}

func (s *scene) waive(o object, name string, period time.Duration) {
	s.Helper()
	until := v1alpha1.FormatSkip(map[string]time.Time{name: time.Now().Add(period)})
	s.patch(o, fmt.Sprintf("metadata: {annotations: {%s: %q}}", v1alpha1.AnnotationSkip, until))
}

// awaitServing waits until exactly these pods serve on the image, and all pods are quiet.
func (w watch) awaitServing(image string, names ...string) {
	w.s.Helper()
	serving := func(pod *corev1.Pod) bool { return witness.Serving(pod) && witness.Image(image)(pod) }
	w.await(len(names), fmt.Sprint("of ", names, " on ", image), func(pod *corev1.Pod) bool { return serving(pod) && slices.Contains(names, pod.Name) })
	w.quiet()
	w.await(len(names), "in all on "+image, serving)
}

// deleted fails unless just these pods were deleted, each once, in any order.
func (w watch) deleted(names ...string) {
	w.s.Helper()
	if got := slices.Sorted(slices.Values(w.Names(witness.Deleted))); !slices.Equal(got, slices.Sorted(slices.Values(names))) {
		w.s.Fatalf("deleted %v, want %v\n%s", got, names, w.story())
	}
}

// awaitDeleted waits until that many pods have been deleted.
func (w watch) awaitDeleted(count int) {
	w.s.Helper()
	w.s.eventually(func() error { return differs("deleted pods", len(w.Names(witness.Deleted)), count) })
}

// awaitReplaced waits until that many pods have been deleted, and the wanted replicas are back.
func (w watch) awaitReplaced(pods, replicas int) {
	w.s.Helper()
	w.awaitDeleted(pods)
	w.s.eventually(func() error { return differs("created pods", len(w.Names(witness.Created)), pods) })
	w.settle(replicas)
}
