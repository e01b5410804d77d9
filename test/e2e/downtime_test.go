package e2e

import (
	"errors"
	"sync"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// awaitEvictionWebhook waits until a restarted operator is asked about evictions again. Until then they fail open.
func (s *scene) awaitEvictionWebhook() {
	s.Helper()
	s.eventually(func() error {
		err := shared.Client.CoreV1().RESTClient().Post().Namespace(s.namespace).Resource("pods").Name("changeover-webhook-probe").
			SubResource("eviction").Param("dryRun", metav1.DryRunAll).SetHeader("Content-Type", "application/json").
			Body([]byte(`{"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": "changeover-webhook-probe"}}`)).Do(s.Context()).Error()
		if err == nil {
			return errors.New("the probe was admitted")
		}
		return lacks(err.Error(), "denied the request")
	})
}

func TestARevisionStoredByAnotherLibraryRestartsNothing(t *testing.T) {
	s := newSerialScene(t)
	s.killOperator()
	web := s.create(podSet("web", 1).podSpec(`containers: [{name: app, image: "app:v1", resources: {requests: {cpu: 1}}}]`))
	owners := []metav1.OwnerReference{*metav1.NewControllerRef(web, web.GroupVersionKind())}
	revision := manifest(`{apiVersion: apps/v1, kind: ControllerRevision, revision: 1,
  metadata: {name: web-earlier, labels: {changeover.dev/pod-set: web, changeover.dev/managed-by: changeover}},
  data: {template: {metadata: {creationTimestamp: null, labels: {app: web}},
    spec: {volumes: null, containers: [{name: app, image: "app:v1", env: [], resources: {limits: {}, requests: {cpu: 1000m}}}]}}}}`)
	pod := barePod("web-0").with(`metadata: {labels: {app: web, changeover.dev/pod-set: web, changeover.dev/ordinal: "0",
  changeover.dev/worker: "0", changeover.dev/revision: web-earlier}}`)
	for _, o := range []object{revision, pod} {
		o.SetOwnerReferences(owners)
		s.create(o)
	}
	w := s.running(1)
	s.startOperator()
	s.must(differs("updateRevision", s.awaitReady(web).UpdateRevision, "web-earlier"))
	w.untouched()
	s.must(differs("revisions", s.revisionNames(), []string{"web-earlier"}))
}

func TestWithTheOperatorDownPodsComeAndGoAsUsual(t *testing.T) {
	s := newSerialScene(t)
	web, guarded := deployment("web", 1), deployment("guarded", 1)
	_, webPods := s.protect(web, 1, surgeOnDrain, countTerminating)
	_, guardedPods := s.protect(guarded, 1, surgeOnDrain)
	s.create(disruptionBudget("guarded", "minAvailable: 1"))
	s.awaitBudgetStatus("guarded", 1)
	s.killOperator()

	s.must(s.evict(s.create(barePod("lone")).GetName()))
	old := webPods.Pods()[0]
	s.must(s.evict(old.Name))
	webPods.settle(1, isOtherThan(old))
	s.edit(web, templateImage(imageV2))
	webPods.settleOn(1, imageV2)
	s.refused(s.evict(guardedPods.names()[0]), "disruption budget")

	s.startOperator()
	s.awaitEvictionWebhook()
	guardedPods.untouched()
}

func TestPoliciesDeletedWhileTheOperatorIsDownAreUndone(t *testing.T) {
	s := newSerialScene(t)
	surging := []object{deployment("shop", 1), statefulSet("db", 1), replicaSet("bare", 1)}
	var policies []object
	var watches []watch
	for _, workload := range surging {
		policy, w := s.protect(workload, 1, surgeOnDrain)
		policies, watches = append(policies, policy), append(watches, w)
	}
	web, gating, gated := s.gateOnePod()
	letGo := s.holdNewPods()
	var asking sync.WaitGroup
	for _, w := range watches {
		asking.Go(func() { _ = s.evict(w.names()[0]) })
	}
	asking.Wait()
	for _, w := range watches {
		w.await(1, "starting pod", isStarting)
	}
	s.killOperator()
	for _, policy := range append(policies, gating) {
		s.remove(policy)
	}
	s.startOperator()
	for i, w := range watches {
		s.awaitAsItBegan(surging[i])
		w.settle(1)
		w.within(1, 2)
	}
	letGo()
	gated.endLingering()
	gated.awaitOwnRolloutWorks(web, 2)
}
