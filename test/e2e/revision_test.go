package e2e

import (
	"cmp"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
)

// revisionNames returns the stored revisions, oldest first.
func (s *scene) revisionNames() (names []string) {
	s.Helper()
	var stored appsv1.ControllerRevisionList
	s.list(&stored)
	slices.SortFunc(stored.Items, func(a, b appsv1.ControllerRevision) int { return cmp.Compare(a.Revision, b.Revision) })
	for _, revision := range stored.Items {
		names = append(names, revision.Name)
	}
	return names
}

func TestGoingBackReusesARevisionAndHistoryIsBounded(t *testing.T) {
	s := newScene(t)
	web := s.create(podSet("web", 1, "revisionHistoryLimit: 1"))
	rollTo := func(image string) string {
		s.edit(web, templateImage(image))
		return s.awaitReady(web).UpdateRevision
	}
	awaitHistory := func(want ...string) {
		t.Helper()
		s.eventually(func() error { return differs("revisions", s.revisionNames(), want) })
	}
	v1, v2 := rollTo(imageV1), rollTo(imageV2)
	s.must(differs("revision after going back", rollTo(imageV1), v1))
	awaitHistory(v2, v1)
	v3 := rollTo(imageV3)
	awaitHistory(v1, v3)
	s.edit(web, "revisionHistoryLimit: 0")
	awaitHistory(v3)
}

func TestTheSameTemplateInOtherWordsIsNoRevision(t *testing.T) {
	s := newScene(t)
	web := s.create(podSet("web", 2).podSpec(`containers: [{name: app, image: "app:v1", resources: {requests: {cpu: 1000m}}}]`))
	w := s.running(2)
	before := s.awaitReady(web).UpdateRevision
	s.edit(web, `template: {metadata: {annotations: {}}, spec: {volumes: [], hostNetwork: false,
  containers: [{name: app, image: "app:v1", env: [], resources: {limits: {}, requests: {cpu: 1}}}]}}`)
	s.awaitReady(web)
	w.untouched()
	s.must(differs("revisions", s.revisionNames(), []string{before}))
}
