package e2e

import (
	"slices"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestCreationResumesWhenQuotaFrees(t *testing.T) {
	s := newScene(t)
	quota := s.capPods(2)
	web := s.create(podSet("web", 4))
	w := s.running(2)
	s.awaitWaiting(web, "QuotaExceeded", "exceeded quota: pods")
	s.awaitEvent(web, "QuotaExceeded", "exceeded quota: pods")
	s.edit(quota, `hard: {pods: "4"}`)
	w.settle(4)
	s.awaitReady(web)

	// Nothing healthy goes to make room for a surge, until the budget allows it.
	w.Reset()
	s.edit(web, templateImage(imageV2))
	s.awaitWaiting(web, "QuotaExceeded")
	w.untouched()
	s.edit(web, "rollout: {maxSurge: 0, maxUnavailable: 1}")
	w.settleOn(4, imageV2)
	w.within(3, 4)
}

func TestCreationResumesWhenAdmissionRelents(t *testing.T) {
	s := newScene(t)
	web := s.create(podSet("web", 1, "rollout: {maxUnavailable: 1}"))
	w := s.running(1)
	s.kubectl("label", "namespace", s.namespace, "pod-security.kubernetes.io/enforce=restricted")
	s.eventually(func() error {
		return differs("admitted", s.tryCreate(barePod("trial"), client.DryRunAll) == nil, false)
	})
	s.edit(web, "replicas: 2")
	s.awaitWaiting(web, "CreateRefused", "violates PodSecurity")
	s.edit(web, "replicas: 1", templateImage(imageV2))
	s.awaitStalled(web, "TemplateRejected", "violates PodSecurity")
	w.untouched()

	s.kubectl("label", "namespace", s.namespace, "pod-security.kubernetes.io/enforce-")
	w.settleOn(1, imageV2)
	s.awaitReady(web)
}

const invalidTemplate = "template: {spec: {containers: [{name: Not_A_Name, image: 'app:v2'}]}}"

func TestARejectedTemplateCostsFewRequests(t *testing.T) {
	s := newScene(t)
	web := s.create(podSet("web", 100, invalidTemplate))
	s.awaitStalled(web, "TemplateRejected", "Not_A_Name")
	s.watch().untouched()
	creates := slices.DeleteFunc(s.writes(), func(w write) bool { return w.resource() != "pods" })
	if len(creates) == 0 || len(creates) > 25 {
		t.Fatalf("%d requests for 100 pods; want a few", len(creates))
	}
}

func TestATakenNameIsReportedAndItsHolderLeftAlone(t *testing.T) {
	s := newScene(t)
	holder := s.create(barePod("db-1"))
	db := s.create(podSet("db", 3, "identity: Stable"))
	w := s.running(2, podsOfApp("db"))
	s.awaitStalled(db, "NameTaken", "db-1", "has no controller")
	s.must(differs("holder", s.pod("db-1").UID, holder.GetUID()))
	s.remove(holder)
	w.settle(3)
	s.awaitReady(db)
}

func TestATakenServiceNameIsReported(t *testing.T) {
	s := newScene(t)
	holder := s.create(manifest("{apiVersion: v1, kind: Service, metadata: {name: db}, spec: {ports: [{port: 80}]}}"))
	db := s.create(podSet("db", 1, "identity: Stable"))
	s.awaitStalled(db, "NameTaken", "Service named db")
	s.remove(holder)
	s.awaitReady(db)
}

const undecodableTemplate = "template: {spec: {containers: [{name: app, image: 'app:v2', resources: {requests: {cpu: lots}}}]}}"

func TestATemplateThatCannotBeDecodedStallsOnlyItsSet(t *testing.T) {
	s := newScene(t)
	bad, good := s.create(podSet("bad", 2)), s.create(podSet("good", 2))
	badPods, goodPods := s.running(2, podsOfApp("bad")), s.running(2, podsOfApp("good"))
	s.edit(bad, undecodableTemplate)
	s.awaitStalled(bad, "quantities must match")
	s.edit(bad, "template: {spec: {containers: [{name: app, imgae: 'app:v2'}]}}")
	s.awaitStalled(bad, "imgae")

	s.edit(good, templateImage(imageV2))
	goodPods.settleOn(2, imageV2)
	badPods.untouched()
	s.edit(bad, templateImage(imageV2))
	badPods.settleOn(2, imageV2)
}
