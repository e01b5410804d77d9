package admission

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/pods"
)

// A race is one serving pod, db-1, whose handler a test can interrupt.
type race struct {
	t       *testing.T
	server  client.Client
	handler *EvictionHandler
	cached  *pods.Pod
	// afterRead runs once, after the handler has read the pod.
	afterRead         func()
	readErr, refusal  error
	successfulPatches int
}

func newRace(t *testing.T, annotations map[string]string) *race {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "db-1", UID: "first", Labels: map[string]string{v1alpha1.LabelMarked: "true"}, Annotations: annotations},
		Status:     corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}},
	}
	server := fake.NewClientBuilder().WithObjects(pod).Build()
	r := &race{t: t, server: server, cached: pods.Digest(pod)}
	watched := interceptor.NewClient(server, interceptor.Funcs{
		Get: func(ctx context.Context, c client.WithWatch, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
			if r.readErr != nil {
				return r.readErr
			}
			err := c.Get(ctx, key, into)
			if interrupt := r.afterRead; interrupt != nil {
				r.afterRead = nil
				interrupt()
			}
			return err
		},
		Patch: func(ctx context.Context, c client.WithWatch, object client.Object, patch client.Patch, _ ...client.PatchOption) (err error) {
			if err = r.refusal; err == nil {
				err = c.Patch(ctx, object, patch)
			}
			if err == nil {
				r.successfulPatches++
			}
			return err
		},
	})
	r.handler = &EvictionHandler{Pods: r, Client: watched, Direct: watched, Now: time.Now, Patience: ClearanceWait, Drains: func(context.Context, *pods.Pod) *v1alpha1.Status {
		return &v1alpha1.Status{Waiting: []v1alpha1.Note{{Replica: "db-10", Message: "another's wait"}, {Replica: "db-1", Message: "its own wait"}}}
	}}
	return r
}

// Get is the cache.
func (r *race) Get(namespace, name string) *pods.Pod {
	if namespace != r.cached.Namespace || name != r.cached.Name {
		return nil
	}
	return r.cached
}

func (r *race) stored() *corev1.Pod {
	pod := r.cached.Stub()
	if err := r.server.Get(r.t.Context(), client.ObjectKeyFromObject(pod), pod); err != nil {
		r.t.Fatal(err)
	}
	return pod
}

// change edits the pod, and the cache hears of it at once.
func (r *race) change(edit func(*corev1.Pod)) {
	pod := r.stored()
	edit(pod)
	if err := r.server.Update(r.t.Context(), pod); err != nil {
		r.t.Fatal(err)
	}
	r.cached = pods.Digest(pod)
}

func evictionOf(namespace, name, subresource string, body []byte) admission.Request {
	return admission.Request{AdmissionRequest: admissionv1.AdmissionRequest{
		Operation: admissionv1.Create, Namespace: namespace, Name: name, SubResource: subresource, Object: runtime.RawExtension{Raw: body},
	}}
}

// expect asks for the eviction. An empty refusal means that it must be admitted.
func (r *race) expect(refusal string) {
	r.t.Helper()
	response := r.handler.Handle(r.t.Context(), evictionOf("shop", "db-1", "eviction", []byte("{}")))
	if response.Allowed != (refusal == "") || !strings.Contains(response.Result.Message, refusal) ||
		!response.Allowed && response.Result.Code != http.StatusTooManyRequests {
		r.t.Fatalf("got %+v, want the refusal %q", response.Result, refusal)
	}
}

func clearance() map[string]string { return map[string]string{v1alpha1.AnnotationCleared: "first"} }

func TestARetryWritesNothingAndHearsItsOwnReplicasWait(t *testing.T) {
	t.Parallel()
	now := time.Now().UTC().Format(time.RFC3339)
	r := newRace(t, map[string]string{v1alpha1.AnnotationEvictionRequested: now, v1alpha1.AnnotationEvictionRetried: now})
	if r.expect("its own wait"); r.successfulPatches != 0 {
		t.Errorf("a retry made %d writes", r.successfulPatches)
	}
}

func TestOnlyTheFirstRequestIsHeldOpen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRace(t, nil)
		for i, want := range []time.Duration{ClearanceWait, 0, 0, 0, 0} {
			began := time.Now()
			if r.expect("its own wait"); time.Since(began) != want {
				t.Errorf("request %d is held for %s of virtual time, want %s", i+1, time.Since(began), want)
			}
			r.cached = pods.Digest(r.stored())
			time.Sleep(5 * time.Second)
		}
	})
}

func TestAClearanceGivenJustAfterTheReadIsUsed(t *testing.T) {
	t.Parallel()
	r := newRace(t, nil)
	r.afterRead = func() { r.change(func(pod *corev1.Pod) { pod.Annotations = clearance() }) }
	if r.expect(""); r.stored().Annotations[v1alpha1.AnnotationClearanceUsed] == "" {
		t.Error("the clearance is not marked as used")
	}
}

func TestAClearanceTakenBackJustAfterTheReadAdmitsNothing(t *testing.T) {
	t.Parallel()
	r := newRace(t, clearance())
	r.afterRead = func() { r.change(func(pod *corev1.Pod) { pod.Annotations = nil }) }
	r.expect("its own wait")
}

func TestAClearanceInTheCacheAloneAdmitsNothing(t *testing.T) {
	t.Parallel()
	r := newRace(t, clearance())
	stale := r.cached
	r.change(func(pod *corev1.Pod) { pod.Annotations = nil })
	r.cached = stale
	r.expect("its own wait")
}

func TestAnEvictionDoesNotPassToASuccessor(t *testing.T) {
	t.Parallel()
	r := newRace(t, clearance())
	r.afterRead = func() { r.change(func(pod *corev1.Pod) { pod.UID, pod.Annotations = "second", nil }) }
	if r.expect("its own wait"); r.successfulPatches != 0 {
		t.Error("the successor was marked")
	}
}

func TestAManagedPodIsNotEvictedWhileTheAPIServerFails(t *testing.T) {
	t.Parallel()
	r := newRace(t, clearance())
	r.refusal = errors.New("etcd is full")
	r.expect("etcd is full")
	r.readErr = errors.New("no route")
	r.expect("no route")

	r.handler.Drains = func(context.Context, *pods.Pod) *v1alpha1.Status { return nil }
	r.expect("")
}

// No request is refused for its form, and only a real eviction of the pod uses its clearance.
func FuzzEvictionRequest(f *testing.F) {
	for _, body := range []string{`{}`, ``, `null`, `[`, `{"deleteOptions":7}`, `{"deleteOptions":{"preconditions":{}}}`} {
		f.Add("db-1", "eviction", []byte(body), false)
	}
	f.Add("db-1", "eviction", []byte(`{}`), true)
	f.Add("db-1", "binding", []byte(`{}`), false)
	f.Add("", "eviction", []byte(`{}`), false)
	f.Fuzz(func(t *testing.T, name, subresource string, body []byte, dryRun bool) {
		r, request := newRace(t, clearance()), evictionOf("shop", name, subresource, body)
		request.DryRun = &dryRun
		if response := r.handler.Handle(t.Context(), request); !response.Allowed {
			t.Errorf("refused: %+v", response.Result)
		}
		if r.successfulPatches > 0 && (dryRun || name != "db-1" || subresource != "eviction") {
			t.Error("the pod was changed")
		}
	})
}
