package e2e

import (
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/test/witness"
)

func TestInterchangeableReplicasTakeFreshOrdinals(t *testing.T) {
	s := newScene(t)
	web := s.create(podSet("web", 3))
	w := s.running(3)
	s.must(differs("pods", w.names(), numbered("web", 0, 1, 2)))
	pod := s.pod("web-1")
	s.must(differs("labels", ownLabels(pod), map[string]string{
		"app": "web", v1alpha1.LabelPodSet: "web", v1alpha1.LabelOrdinal: "1", v1alpha1.LabelWorker: "0",
		v1alpha1.LabelRevision: s.awaitReady(web).UpdateRevision,
	}))
	s.must(differs("controlled by the set", metav1.IsControlledBy(pod, web), true))
	var services corev1.ServiceList
	s.list(&services)
	s.must(differs("Services", len(services.Items), 0))

	s.deletePod("web-2")
	w.awaitNames(numbered("web", 0, 1, 3))
	s.edit(web, templateImage(imageV2))
	w.awaitNames(numbered("web", 4, 5, 6))
}

func TestStableReplicasKeepTheirNamesUnderAHeadlessService(t *testing.T) {
	s := newScene(t)
	db := s.create(podSet("db", 3, "identity: Stable").timed("100ms", "100ms"))
	w := s.running(3)
	s.awaitReady(db)
	var service corev1.Service
	s.read("db", &service)
	s.must(differs("cluster IP", service.Spec.ClusterIP, corev1.ClusterIPNone))
	s.must(differs("publishes unready addresses", service.Spec.PublishNotReadyAddresses, true))
	var selected corev1.PodList
	s.list(&selected, client.MatchingLabels(service.Spec.Selector))
	s.must(differs("selected pods", len(selected.Items), 3))
	for _, pod := range selected.Items {
		s.must(differs("DNS name", pod.Spec.Hostname+"."+pod.Spec.Subdomain, pod.Name+".db"))
	}

	s.must(admin.Delete(s.Context(), &service))
	s.eventually(func() error { return admin.Get(s.Context(), client.ObjectKeyFromObject(&service), &corev1.Service{}) })

	s.edit(db, templateImage(imageV2))
	w.settleOn(3, imageV2)
	w.within(2, 3)
	s.must(differs("order", w.Names(witness.Deleted), []string{"db-2", "db-1", "db-0"}))
	s.must(differs("pods", w.names(), numbered("db", 0, 1, 2)))
}

func TestScalingAndSettingsRestartNothing(t *testing.T) {
	s := newScene(t)
	web := s.create(podSet("web", 2))
	w := s.running(2)
	s.kubectl("scale", "podset/web", "--replicas=4")
	w.settle(4)
	s.edit(web, "rollout: {maxUnavailable: 2, terminatingPods: Ignore, surgeFirst: Always}", "drain: {}", "revisionHistoryLimit: 3")
	s.awaitReady(web)
	w.quiet()
	w.saw(0, witness.Deleted)

	scale := &unstructured.Unstructured{}
	s.must(admin.SubResource("scale").Get(s.Context(), web.DeepCopy(), scale))
	s.must(differs("scale status", scale.Object["status"], any(map[string]any{
		"replicas": int64(4), "selector": "changeover.dev/pod-set=web,changeover.dev/worker=0",
	})))
	_, err := shared.Kubectl(s.Context(), "", "scale", "-n", s.namespace, "podset/web", "--replicas=10001")
	s.refused(err, "0 to 10000")

	s.kubectl("scale", "podset/web", "--replicas=0")
	w.settle(0)
	s.awaitReady(web)
	s.awaitStatus(web, func(now status) error { return differs("counts", now.Counts, v1alpha1.Counts{}) })
}

func TestStatusTellsTheStoryOfARollout(t *testing.T) {
	s := newScene(t)
	web := s.create(podSet("web", 4, "rollout: {maxUnavailable: 25%, maxSurge: 25%}").lingering())
	s.must(differs("a new object's status", web.Object["status"], any(map[string]any{"observedGeneration": int64(-1)})))
	w := s.running(4)
	first := s.awaitReady(web)
	s.must(differs("counts", first.Counts, v1alpha1.Counts{Replicas: 4, UpdatedReplicas: 4, AvailableReplicas: 4}))
	s.must(differs("currentRevision", first.CurrentRevision, first.UpdateRevision))
	s.must(differs("conditions", conditionsOf(first), "Ready=True@1 Reconciling=False@1 Stalled=False@1"))

	letGo := s.holdNewPods()
	s.edit(web, templateImage(imageV2))
	midway := s.awaitStatus(web, func(now status) error {
		return differs("counts", now.Counts, v1alpha1.Counts{Replicas: 4, UpdatedReplicas: 1, AvailableReplicas: 3, TerminatingReplicas: 1})
	})
	s.must(differs("budget", *midway.Budget, v1alpha1.Budget{Replicas: 4, MaxUnavailable: 1, MaxSurge: 1, Footprint: 5}))
	s.must(differs("conditions", conditionsOf(midway), "Ready=False@2 Reconciling=True@2 Stalled=False@2"))
	s.must(differs("currentRevision", midway.CurrentRevision, first.UpdateRevision))
	s.awaitWaiting(web, "BudgetSpent", "3 of 4")
	s.awaitWaiting(web, "FootprintFull", "1 of them terminating")
	s.awaitEvent(web, "BudgetSpent", "3 of 4")
	table := strings.Fields(s.kubectl("get", "podset", "-o", "wide"))
	s.must(differs("columns", strings.Join(table[:14], " "), "NAME WANTED UPDATED AVAILABLE TERMINATING STATE WAITING AGE web 4 1 3 1 RollingOut"))

	letGo()
	w.endLingering()
	s.kubectl("wait", "podset/web", "--for=condition=Ready", "--timeout="+patience.String())
	last := s.awaitStatus(web, func(now status) error { return differs("counts", now.Counts, first.Counts) })
	s.must(differs("currentRevision", last.CurrentRevision, midway.UpdateRevision))
	s.must(differs("waits", len(last.Waiting), 0))
	s.awaitEvent(web, "Complete", "4 of 4")
	s.atRest()
}

// conditionsOf writes each condition with the generation that it describes.
func conditionsOf(now status) string {
	var all []string
	for _, c := range now.Conditions {
		all = append(all, fmt.Sprintf("%s=%s@%d", c.Type, c.Status, c.ObservedGeneration))
	}
	return strings.Join(all, " ")
}

// The garbage collector learns of new kinds every 30 s, which this test may have to wait for.
func TestDeletingASetTakesAllThatItMade(t *testing.T) {
	s := newScene(t)
	db := s.create(podSet("db", 2, "identity: Stable"))
	w := s.running(2)
	s.awaitReady(db)
	s.must(differs("finalizers", len(s.get(db).GetFinalizers()), 0))
	s.remove(db)
	w.settle(0)
	w.saw(0, witness.Created)
	s.eventually(func() error {
		var revisions appsv1.ControllerRevisionList
		s.list(&revisions)
		err := admin.Get(s.Context(), client.ObjectKeyFromObject(db), &corev1.Service{})
		return differs("revisions and Service gone", len(revisions.Items) == 0 && apierrors.IsNotFound(err), true)
	})
}
