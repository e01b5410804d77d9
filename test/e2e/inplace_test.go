package e2e

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/test/cluster"
	"changeover.dev/changeover/test/witness"
)

const inPlaceAtOnce = "rollout: {inPlace: IfPossible, inPlaceDelay: 0s}"

// inPlaceSet gives its pods the readiness gate, which a StatefulSet needs in its template.
func inPlaceSet(kind statefulKind, replicas int, rules ...string) stateful {
	db := kind("db", replicas, append([]string{inPlaceAtOnce}, rules...)...)
	if db.set != db.rules {
		db.set.podSpec("readinessGates: [{conditionType: " + v1alpha1.ReadinessGate + "}]")
	}
	return db
}

func sized(resources string) string {
	return fmt.Sprintf("template: {spec: {containers: [{name: app, image: %q, resources: %s}, {name: logs, image: logs:v1, resources: %[2]s}]}}", imageV1, resources)
}

func updatedInPlace(pod *corev1.Pod) bool { return pod.Annotations[v1alpha1.AnnotationInPlace] == "" }

func hasMemory(amount string) func(*corev1.Pod) bool {
	return func(pod *corev1.Pod) bool {
		return pod.Status.ContainerStatuses[0].Resources.Requests.Memory().String() == amount
	}
}

func restartCounts(w watch) (counts []int32) {
	for _, pod := range w.Pods() {
		counts = append(counts, pod.Status.ContainerStatuses[0].RestartCount)
	}
	return counts
}

func TestImagesAndLabelsChangeInPlaceWithinTheBudget(t *testing.T) {
	onBothStatefulKinds(t, func(t *testing.T, kind statefulKind) {
		s := newScene(t)
		db := inPlaceSet(kind, 3)
		// With one digest behind both tags, only the container's ID shows that it has restarted.
		db.set.annotated(cluster.SameDigest, "true").spec("template: {metadata: {labels: {dropped: here}}}")
		w := s.launch(db)
		s.edit(db.set, templateImage(imageV2), "template: {metadata: {labels: {dropped: null, added: here}}}")
		w.settle(3, witness.Image(imageV2), updatedInPlace, func(pod *corev1.Pod) bool { return pod.Labels["added"] == "here" && pod.Labels["dropped"] == "" })
		s.awaitReady(db.rules, "3 of 3 updated")
		w.untouched()
		w.within(2, 3)
		w.saw(3, witness.TurnedUnready)
		s.must(differs("restarts", restartCounts(w), []int32{1, 1, 1}))

		s.edit(db.set, templateAnnotation("config", "changed"))
		w.awaitReplaced(3, 3)
		w.within(2, 3)
	})
}

func TestAStatefulSetWithoutTheGateIsUpdatedInPlaceToo(t *testing.T) {
	s := newScene(t)
	db := steeredSet("db", 3, "rollout: {inPlace: IfPossible}")
	w := s.launch(db)
	s.edit(db.set, templateImage(imageV2))
	w.settle(3, witness.Image(imageV2), updatedInPlace)
	w.untouched()
	w.within(2, 3)
}

func TestDeletingAPolicyOpensTheGateOfAPodThatHasLeft(t *testing.T) {
	s := newScene(t)
	db := inPlaceSet(steeredSet, 1, "rollout: {inPlaceDelay: 1h}")
	w := s.launch(db)
	s.edit(db.set, templateImage(imageV2))
	w.await(0, "serving pods", witness.Serving)
	s.remove(db.rules)
	w.settle(1, witness.Image(imageV1), updatedInPlace)
}

func TestCPUAndMemoryAreResizedInPlace(t *testing.T) {
	onBothStatefulKinds(t, func(t *testing.T, kind statefulKind) {
		s := newScene(t)
		db := inPlaceSet(kind, 3)
		db.set.spec(sized("{requests: {cpu: 100m, memory: 1Gi}}"))
		w := s.launch(db)
		s.edit(db.set, sized("{requests: {cpu: 200m, memory: 2Gi}}"))
		w.settle(3, hasMemory("2Gi"), updatedInPlace)
		s.awaitReady(db.rules, "3 of 3 updated")
		w.untouched()
		w.within(2, 3)
		s.must(differs("restarts", restartCounts(w), []int32{0, 0, 0}))
	})
}

func TestAPodThatCannotBeResizedIsRecreated(t *testing.T) {
	onBothStatefulKinds(t, func(t *testing.T, kind statefulKind) {
		s := newScene(t)
		db := inPlaceSet(kind, 2)
		db.set.spec(sized("{requests: {cpu: 100m, memory: 1Gi}}"))
		w := s.launch(db)
		s.annotatePod("db-0", cluster.Resize, "Infeasible")
		s.edit(db.set, sized("{requests: {cpu: 100m, memory: 2Gi}}"))
		w.settle(2, hasMemory("2Gi"), updatedInPlace)
		w.deleted("db-0")

		// The API server refuses a resize that changes the QoS class.
		s.edit(db.set, sized("{requests: {cpu: 100m, memory: 3Gi}, limits: {cpu: 100m, memory: 3Gi}}"))
		w.settle(2, hasMemory("3Gi"), updatedInPlace)
		w.deleted("db-0", "db-0", "db-1")
		w.within(1, 2)
	})
}

// onUpdates is what a webhook does about the updates of a pod.
type onUpdates string

const mirrors, ignores, refusesOthers onUpdates = "mirrors", "ignores", "refuses"

// mirrorAndInject runs a webhook that moves the namespace's images to a mirror, and puts a sidecar first.
func (s *scene) mirrorAndInject(updates onUpdates) {
	s.Helper()
	operations := "CREATE, UPDATE"
	if updates == ignores {
		operations = "CREATE"
	}
	server := httptest.NewTLSServer(&admission.Webhook{Handler: admission.HandlerFunc(func(_ context.Context, r admission.Request) admission.Response {
		var pod corev1.Pod
		if err := json.Unmarshal(r.Object.Raw, &pod); err != nil {
			return admission.Denied(err.Error())
		}
		if r.Operation == admissionv1.Update && updates == refusesOthers && !strings.HasPrefix(pod.Spec.Containers[1].Image, "mirror.example/") {
			return admission.Denied("only images from the mirror")
		}
		if pod.Spec.Containers[0].Name != "mesh" {
			pod.Spec.Containers = slices.Insert(pod.Spec.Containers, 0, corev1.Container{Name: "mesh", Image: "mesh:v1"})
		}
		for i := range pod.Spec.Containers {
			pod.Spec.Containers[i].Image = "mirror.example/" + strings.TrimPrefix(pod.Spec.Containers[i].Image, "mirror.example/")
		}
		changed, _ := json.Marshal(pod)
		return admission.PatchResponseFromRaw(r.Object.Raw, changed)
	})})
	s.Cleanup(server.Close)
	authority, err := json.Marshal(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	s.must(err)
	webhook := manifest(`{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: %s}, webhooks: [{
  name: mesh.example.com, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {url: %q, caBundle: %s},
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}},
  rules: [{apiGroups: [""], apiVersions: [v1], operations: [%[4]s], resources: [pods]}]}]}`, s.namespace, server.URL, authority, operations)
	s.must(admin.Create(s.Context(), webhook.Unstructured))
	s.Cleanup(func() { s.must(admin.Delete(context.Background(), webhook.Unstructured)) })
	s.eventually(func() error {
		trial := barePod("trial")
		s.must(s.tryCreate(trial, client.DryRunAll))
		return lacks(fmt.Sprint(trial.Object["spec"]), "mirror.example")
	})
}

func TestAPodThatAdmissionChangedIsLeftAloneAndUpdatedByName(t *testing.T) {
	onBothStatefulKinds(t, func(t *testing.T, kind statefulKind) {
		s := newScene(t)
		s.mirrorAndInject(mirrors)
		db := inPlaceSet(kind, 2)
		w := s.launch(db)
		for i := range 10 {
			s.patch(db.rules, fmt.Sprintf("metadata: {annotations: {resync: '%d'}}", i))
		}
		w.untouched()
		w.saw(0, witness.TurnedUnready)

		// The second name is what admission makes of the first, so it restarts nothing.
		for _, image := range []string{imageV2, "mirror.example/" + imageV2} {
			s.edit(db.set, templateImage(image), versioned(fmt.Sprintf("v%d", len(image))))
			w.settle(2, witness.Image("mirror.example/"+imageV2), witness.Image("mirror.example/mesh:v1"), updatedInPlace,
				func(pod *corev1.Pod) bool { return pod.Labels["version"] == fmt.Sprintf("v%d", len(image)) })
		}
		w.untouched()
		s.must(differs("restarts", restartCounts(w), []int32{1, 1}))
	})
}

func TestAnImageThatAdmissionRewritesOnlyInNewPodsGetsANewPod(t *testing.T) {
	t.Parallel()
	for updates, kind := range map[onUpdates]statefulKind{ignores: stableSet, refusesOthers: steeredSet} {
		t.Run(string(updates), func(t *testing.T) {
			s := newScene(t)
			s.mirrorAndInject(updates)
			db := inPlaceSet(kind, 2)
			w := s.launch(db)
			s.edit(db.set, templateImage(imageV2))
			w.settle(2, witness.Image("mirror.example/"+imageV2))
			w.deleted("db-1", "db-0")
			w.within(1, 2)
		})
	}
}
