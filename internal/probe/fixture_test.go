package probe

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// private marks what must reach no error.
const private = "hunter2"

var (
	// The API server's clock is far from this machine's.
	testScope = Scope{Namespace: "shop", Replicas: 5, UpdatedReplicas: 2, AvailableReplicas: 4, Now: time.Unix(1e9, 0)}
	namedPort = intstr.FromString("client")
)

// world is a cluster whose pods are HTTP servers on loopback.
type world struct {
	*Prober
	t       *testing.T
	objects []client.Object

	mu       sync.Mutex
	reads    []string
	requests []string
}

func newWorld(t *testing.T, objects ...client.Object) *world {
	w := &world{t: t, objects: objects}
	w.Prober = New(w, false)
	return w
}

func (w *world) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.reads = append(w.reads, key.Name)
	if key.Name == "forbidden" {
		return apierrors.NewForbidden(schema.GroupResource{}, key.Name, errors.New("no"))
	}
	for _, object := range w.objects {
		if reflect.TypeOf(object) == reflect.TypeOf(into) && client.ObjectKeyFromObject(object) == key {
			reflect.ValueOf(into).Elem().Set(reflect.ValueOf(object.DeepCopyObject()).Elem())
			return nil
		}
	}
	return apierrors.NewNotFound(schema.GroupResource{}, key.Name)
}

func (w *world) List(_ context.Context, into client.ObjectList, opts ...client.ListOption) error {
	list, ok := into.(*corev1.PodList)
	if !ok {
		return errors.New("only pods are listed")
	}
	options := (&client.ListOptions{}).ApplyOptions(opts)
	for _, object := range w.objects {
		if pod, ok := object.(*corev1.Pod); ok && pod.Namespace == options.Namespace && options.LabelSelector.Matches(labels.Set(pod.Labels)) {
			list.Items = append(list.Items, *pod)
		}
	}
	return nil
}

// serve starts a Ready pod whose port "client" is the handler.
func (w *world) serve(name string, handler http.HandlerFunc) Target {
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.mu.Lock()
		w.requests = append(w.requests, strings.TrimSpace(name+" "+r.Method+" "+r.RequestURI+" "+string(body)))
		w.mu.Unlock()
		r.Body = io.NopCloser(bytes.NewReader(body))
		handler(out, r)
	}))
	w.t.Cleanup(server.Close)
	return w.addPod(name, portOf(server))
}

// dead adds a Ready pod whose server has stopped.
func (w *world) dead(name string) Target {
	server := httptest.NewServer(http.NotFoundHandler())
	server.Close()
	return w.addPod(name, portOf(server))
}

func portOf(server *httptest.Server) int32 {
	address, _ := server.Listener.Addr().(*net.TCPAddr)
	return int32(address.AddrPort().Port())
}

func (w *world) addPod(name string, port int32) Target {
	pod := &corev1.Pod{
		ObjectMeta: named(name),
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Ports: []corev1.ContainerPort{{Name: "client", ContainerPort: port}}}}},
		Status: corev1.PodStatus{
			PodIP:      "127.0.0.1",
			Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}},
		},
	}
	app, _, _ := strings.Cut(name, "-")
	pod.UID, pod.Labels = types.UID("uid-"+name), map[string]string{"app": app}
	w.objects = append(w.objects, pod)
	return Target{Replica: "replica-" + name, Pod: name, UID: pod.UID, IP: pod.Status.PodIP}
}

func (w *world) podOf(target Target) *corev1.Pod {
	i := slices.IndexFunc(w.objects, func(object client.Object) bool { return object.GetUID() == target.UID })
	pod, _ := w.objects[i].(*corev1.Pod)
	return pod
}

func (w *world) wantRequests(want ...string) {
	w.t.Helper()
	w.mu.Lock()
	defer w.mu.Unlock()
	if !slices.Equal(w.requests, want) {
		w.t.Errorf("requests are %q, want %q", w.requests, want)
	}
}

func named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: testScope.Namespace, Name: name}
}

func secret(name string, pairs ...string) *corev1.Secret {
	data := map[string][]byte{}
	for pair := range slices.Chunk(pairs, 2) {
		data[pair[0]] = []byte(pair[1])
	}
	return &corev1.Secret{ObjectMeta: named(name), Data: data}
}

func says(status int, body string) http.HandlerFunc {
	return func(out http.ResponseWriter, _ *http.Request) {
		out.WriteHeader(status)
		_, _ = io.WriteString(out, body)
	}
}

// wantError wants success where want is empty.
func wantError(t *testing.T, err error, want string) {
	t.Helper()
	switch {
	case err == nil && want != "":
		t.Errorf("no error, want %q", want)
	case err != nil && (want == "" || !strings.Contains(err.Error(), want)):
		t.Errorf("error is %q, want %q", err, want)
	case err != nil && strings.Contains(err.Error(), private):
		t.Errorf("error %q gives away a secret or a reply", err)
	}
}
