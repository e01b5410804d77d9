package e2e

import (
	"context"
	"flag"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/test/witness"
)

var patience = flag.Duration("patience", 2*time.Minute, "how long a test waits for each thing it expects")

// patient bounds one wait.
func (s *scene) patient() context.Context {
	ctx, cancel := context.WithTimeout(s.Context(), *patience)
	s.Cleanup(cancel)
	return ctx
}

// eventually retries until try returns no error.
func (s *scene) eventually(try func() error) {
	s.Helper()
	var last error
	err := wait.PollUntilContextTimeout(s.Context(), 150*time.Millisecond, *patience, true, func(context.Context) (bool, error) {
		last = try()
		return last == nil, nil
	})
	if err != nil {
		s.Fatalf("gave up waiting: %v", last)
	}
}

// differs returns an error unless the two are deeply equal.
func differs[T any](what string, got, want T) error {
	if !reflect.DeepEqual(got, want) {
		return fmt.Errorf("%s: got %+v, want %+v", what, got, want)
	}
	return nil
}

// lacks returns an error unless the text holds all the words.
func lacks(text string, words ...string) error {
	for _, word := range words {
		if !strings.Contains(text, word) {
			return fmt.Errorf("%q is missing from: %s", word, text)
		}
	}
	return nil
}

// refused fails unless err is an error that holds all the words.
func (s *scene) refused(err error, words ...string) {
	s.Helper()
	if err == nil {
		s.Fatalf("it was accepted; want a refusal with %q", words)
	}
	s.must(lacks(err.Error(), words...))
}

// status has the fields of all three kinds.
type status struct {
	v1alpha1.Status   `json:",inline"`
	v1alpha1.Progress `json:",inline"`
	Selector          string                    `json:"selector"`
	Workloads         []v1alpha1.WorkloadStatus `json:"workloads"`
	Roles             []v1alpha1.RoleStatus     `json:"roles"`
}

// awaitStatus waits for a status that describes the present generation and passes the test.
func (s *scene) awaitStatus(o object, test func(status) error) status {
	s.Helper()
	var seen struct {
		Status status `json:"status"`
	}
	s.eventually(func() error {
		live := s.get(o)
		seen.Status = status{}
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(live.Object, &seen); err != nil {
			return err
		}
		if err := differs("observedGeneration", seen.Status.ObservedGeneration, live.GetGeneration()); err != nil {
			return err
		}
		return test(seen.Status)
	})
	return seen.Status
}

func (s *scene) status(o object) status {
	s.Helper()
	return s.awaitStatus(o, func(status) error { return nil })
}

// awaitCondition waits until the condition is true, with the words in its reason or message.
func (s *scene) awaitCondition(o object, kind string, words ...string) status {
	s.Helper()
	return s.awaitStatus(o, func(now status) error {
		if !meta.IsStatusConditionTrue(now.Conditions, kind) {
			return fmt.Errorf("%s is not %s; it waits for %+v", o.GetName(), kind, now.Waiting)
		}
		condition := meta.FindStatusCondition(now.Conditions, kind)
		return lacks(condition.Reason+": "+condition.Message, words...)
	})
}

func (s *scene) awaitReady(o object, words ...string) status {
	s.Helper()
	return s.awaitCondition(o, v1alpha1.ConditionReady, words...)
}

func (s *scene) awaitStalled(o object, words ...string) status {
	s.Helper()
	return s.awaitCondition(o, v1alpha1.ConditionStalled, words...)
}

// awaitWaiting waits until status lists a wait with this reason, and the words in its message.
func (s *scene) awaitWaiting(o object, reason string, words ...string) status {
	s.Helper()
	return s.awaitStatus(o, func(now status) error { return lacksNote(now.Waiting, reason, words) })
}

func (s *scene) awaitWarning(o object, reason string, words ...string) {
	s.Helper()
	s.awaitStatus(o, func(now status) error { return lacksNote(now.Warnings, reason, words) })
}

func lacksNote(notes []v1alpha1.Note, reason string, words []string) error {
	if slices.ContainsFunc(notes, func(n v1alpha1.Note) bool { return n.Reason == reason && lacks(n.Message, words...) == nil }) {
		return nil
	}
	return fmt.Errorf("no %s with %q among %+v", reason, words, notes)
}

// awaitEvent waits for an event on the object with this reason, and the words in its message.
func (s *scene) awaitEvent(o object, reason string, words ...string) {
	s.Helper()
	s.eventually(func() error {
		var events corev1.EventList
		s.list(&events)
		var notes []v1alpha1.Note
		for _, event := range events.Items {
			if event.InvolvedObject.Kind == o.GetKind() && event.InvolvedObject.Name == o.GetName() {
				notes = append(notes, v1alpha1.Note{Reason: event.Reason, Message: event.Message})
			}
		}
		return lacksNote(notes, reason, words)
	})
}

// A watch is a witness whose waits end the test on an error.
type watch struct {
	*witness.Witness
	s *scene
}

// watch sees every pod of the namespace, unless options narrow it.
func (s *scene) watch(options ...witness.Options) watch {
	s.Helper()
	w, err := witness.Start(s.Context(), shared.Client, s.namespace, append(options, witness.Options{})[0])
	s.must(err)
	s.Cleanup(w.Stop)
	return watch{w, s}
}

// running waits for a workload's first pods. The watch's extremes and events begin from there.
func (s *scene) running(replicas int, options ...witness.Options) watch {
	s.Helper()
	w := s.watch(options...)
	w.settle(replicas)
	w.Reset()
	return w
}

// settle waits until that many replicas are available, there is no other pod, and each pod passes the tests.
func (w watch) settle(replicas int, tests ...func(*corev1.Pod) bool) {
	w.s.Helper()
	w.s.must(w.Settle(w.s.patient(), replicas, tests...))
}

func (w watch) settleOn(replicas int, image string) {
	w.s.Helper()
	w.settle(replicas, witness.Image(image))
}

// await waits until exactly that many pods pass the test, and returns them.
func (w watch) await(count int, what string, test func(*corev1.Pod) bool) (found []*corev1.Pod) {
	w.s.Helper()
	w.s.must(w.WaitFor(w.s.patient(), fmt.Sprint(count, " ", what), func(pods []*corev1.Pod) bool {
		found = slices.DeleteFunc(slices.Clone(pods), func(pod *corev1.Pod) bool { return !test(pod) })
		return len(found) == count
	}))
	return found
}

// quiet waits until no pod has changed for a second, which gives a wrong step its chance.
func (w watch) quiet() {
	w.s.Helper()
	w.s.must(w.Quiet(w.s.patient(), time.Second))
}

// within fails if the pods ever left these bounds.
func (w watch) within(fewestAvailable, largestFootprint int) {
	w.s.Helper()
	if report := w.Report(); report.FewestAvailable < fewestAvailable || report.LargestFootprint > largestFootprint {
		w.s.Fatalf("fewest available %d and largest footprint %d; the bounds are %d and %d\n%s",
			report.FewestAvailable, report.LargestFootprint, fewestAvailable, largestFootprint, w.story())
	}
}

// saw fails unless exactly that many events of the kind came.
func (w watch) saw(count int, kind witness.Kind) {
	w.s.Helper()
	if names := w.Names(kind); len(names) != count {
		w.s.Fatalf("%s: got %v, want %d pods\n%s", kind, names, count, w.story())
	}
}

// untouched fails if, once the pods are quiet, any was created or deleted.
func (w watch) untouched() {
	w.s.Helper()
	w.quiet()
	w.saw(0, witness.Created)
	w.saw(0, witness.Deleted)
}

func (w watch) story() string {
	var story strings.Builder
	for _, event := range w.Events() {
		fmt.Fprintf(&story, "%s %s %s\n", event.At.Format("04:05.000"), event.Pod.Name, event.Kind)
	}
	return story.String()
}

func (w watch) names() (names []string) {
	for _, pod := range w.Pods() {
		names = append(names, pod.Name)
	}
	return names
}
