package e2e

import (
	"testing"

	"changeover.dev/changeover/test/witness"
)

const moreMemory = "template: {spec: {containers: [{name: app, image: 'app:v3', resources: {requests: {memory: 1Gi}}}]}}"

// servingAtFirstRemoval counts the pods with the image that served when the first pod was deleted.
func (w watch) servingAtFirstRemoval(image string) (serving int) {
	for _, event := range w.Events(witness.TurnedReady, witness.Deleted) {
		if event.Kind == witness.Deleted {
			break
		}
		if hasImage(image)(event.Pod) {
			serving++
		}
	}
	return serving
}

func TestSurgeFirstAppliesWhenResourcesChange(t *testing.T) {
	s := newScene(t)
	web := s.create(podSet("web", 4, "rollout: {maxSurge: 1, surgeFirst: OnResourceChange}").timed("100ms", "100ms"))
	w := s.running(4)
	s.edit(web, templateImage(imageV2))
	w.settleOn(4, imageV2)
	w.within(4, 5)
	s.awaitReady(web)

	w.Reset()
	s.edit(web, moreMemory)
	w.settleOn(4, imageV3)
	w.within(4, 8)
	s.must(differs("new pods serving when the first old one went", w.servingAtFirstRemoval(imageV3), 4))
}
