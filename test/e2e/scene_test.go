package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"changeover.dev/changeover/test/cluster"
)

// A scene is one test's namespace. Its methods end the test on an error, unless they return one.
type scene struct {
	*testing.T
	namespace string
	// nodes are the scene's own, if it asked for any.
	nodes []string
}

// newScene makes the test parallel. A test that drains or breaks nodes asks for some of its own.
func newScene(t *testing.T, own ...cluster.Nodes) *scene {
	t.Helper()
	t.Parallel()
	return newSerialScene(t, own...)
}

// newSerialScene is for a test that stops the operator, or otherwise disturbs the whole cluster.
func newSerialScene(t *testing.T, own ...cluster.Nodes) *scene {
	t.Helper()
	s := &scene{T: t}
	s.must(startShared())
	var err error
	if len(own) == 0 {
		s.namespace, err = shared.Namespace(t.Context(), t.Name())
	} else {
		s.namespace, s.nodes, err = shared.NamespaceWithNodes(t.Context(), t.Name(), own[0])
	}
	s.must(err)
	t.Cleanup(func() {
		if t.Failed() {
			s.dump()
		}
	})
	return s
}

func nodes(count int) cluster.Nodes { return cluster.Nodes{Count: count} }

func (s *scene) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *scene) tryCreate(o object, options ...client.CreateOption) error {
	o.SetNamespace(s.namespace)
	return admin.Create(s.Context(), o.Unstructured, options...)
}

// create returns the object as the server stored it.
func (s *scene) create(o object) object {
	s.Helper()
	s.must(s.tryCreate(o))
	return o
}

// get returns the object as it is now.
func (s *scene) get(o object) object {
	s.Helper()
	live := object{&unstructured.Unstructured{}}
	live.SetGroupVersionKind(o.GroupVersionKind())
	s.read(o.GetName(), live.Unstructured)
	return live
}

// read fills a typed object.
func (s *scene) read(name string, into client.Object) {
	s.Helper()
	s.must(admin.Get(s.Context(), client.ObjectKey{Namespace: s.namespace, Name: name}, into))
}

func (s *scene) list(into client.ObjectList, options ...client.ListOption) {
	s.Helper()
	s.must(admin.List(s.Context(), into, append(options, client.InNamespace(s.namespace))...))
}

func (s *scene) tryPatch(o, patch object) error {
	encoded, err := json.Marshal(patch.Object)
	if err != nil {
		return err
	}
	o.SetNamespace(s.namespace)
	return admin.Patch(s.Context(), o.DeepCopy(), client.RawPatch(types.MergePatchType, encoded))
}

// patch merges YAML into the live object, from its top.
func (s *scene) patch(o object, text string) {
	s.Helper()
	s.must(s.tryPatch(o, manifest("%s", text)))
}

// edit merges YAML fragments into the live object's spec, in one write.
func (s *scene) edit(o object, spec ...string) {
	s.Helper()
	s.must(s.tryPatch(o, manifest("{}").spec(spec...)))
}

func (s *scene) remove(o object) {
	s.Helper()
	o.SetNamespace(s.namespace)
	s.must(admin.Delete(s.Context(), o.Unstructured))
}

func (s *scene) pod(name string) *corev1.Pod {
	s.Helper()
	pod := &corev1.Pod{}
	s.read(name, pod)
	return pod
}

// annotatePod changes how a live pod behaves. An empty value removes the annotation.
func (s *scene) annotatePod(name, key, value string) {
	s.Helper()
	s.must(shared.Annotate(s.Context(), s.namespace, name, key, value))
}

func (s *scene) deletePod(name string) {
	s.Helper()
	s.must(shared.Client.CoreV1().Pods(s.namespace).Delete(s.Context(), name, metav1.DeleteOptions{}))
}

// evict asks once, as a descheduler does.
func (s *scene) evict(name string) error {
	return shared.Client.PolicyV1().RESTClient().Post().AbsPath("/api/v1").Namespace(s.namespace).
		Resource("pods").Name(name).SubResource("eviction").MaxRetries(0).
		Body(&policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: name}}).Do(s.Context()).Error()
}

func (s *scene) kubectl(args ...string) string {
	s.Helper()
	output, err := shared.Kubectl(s.Context(), "", append([]string{"-n", s.namespace}, args...)...)
	s.must(err)
	return strings.TrimSpace(output)
}

// killOperator needs a serial scene. The operator is back by the test's end at the latest.
func (s *scene) killOperator() {
	operator.Kill()
	s.Cleanup(s.startOperator)
}

func (s *scene) startOperator() {
	s.Helper()
	if !operator.Running() {
		s.must(operator.Start())
	}
}

// dump logs what explains a failure. The test's own context has ended by then.
func (s *scene) dump() {
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	var report strings.Builder
	for _, args := range [][]string{
		{"changeover", "-o", `jsonpath={range .items[*]}{.kind} {.metadata.name} generation {.metadata.generation}: {.status}{"\n"}{end}`},
		{"pods", "-o", "custom-columns=NAME:.metadata.name,NODE:.spec.nodeName,IMAGE:.spec.containers[*].image," +
			`READY:.status.conditions[?(@.type=="Ready")].status,DELETED:.metadata.deletionTimestamp,GATES:.spec.schedulingGates[*].name,ANNOTATIONS:.metadata.annotations`},
	} {
		output, err := shared.Kubectl(ctx, "", append([]string{"get", "-n", s.namespace}, args...)...)
		if err != nil {
			output = err.Error()
		}
		fmt.Fprintln(&report, output)
	}
	lines := slices.DeleteFunc(slices.Collect(strings.Lines(operator.Log())), func(line string) bool { return !strings.Contains(line, s.namespace) })
	s.Logf("in %s:\n%sthe operator's last lines:\n%s", s.namespace, &report, strings.Join(lines[max(0, len(lines)-15):], ""))
}
