package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"changeover.dev/changeover/test/witness"
)

func healthCheck(fields ...string) string {
	return "checks: [{" + strings.Join(append(fields, "name: healthy", request("path: /health")), ", ") + "}]"
}

// serveHealth runs an application that is sick until told otherwise.
func (s *scene) serveHealth() *atomic.Bool {
	healthy := &atomic.Bool{}
	s.serve(healthyWhile(func(*corev1.Pod, *http.Request) bool { return healthy.Load() }))
	return healthy
}

func TestAFailingCheckHoldsRolloutsAndDrains(t *testing.T) {
	onBothStatefulKinds(t, func(t *testing.T, kind statefulKind) {
		s := newScene(t)
		healthy := s.serveHealth()
		db := kind("db", 3, healthCheck(), "drain: {}")
		w := s.launch(db)
		s.edit(db.set, templateImage(imageV2))
		s.awaitWaiting(db.rules, "CheckFailed", "check healthy fails with 3 of 3 available", "503")
		s.awaitEvent(db.rules, "CheckFailed", "healthy")
		s.evictionWaits("db-0", "check healthy")
		w.untouched()

		s.deletePod("db-1")
		w.awaitReplaced(1, 3)
		healthy.Store(true)
		s.evictPatiently("db-0")
		w.settleOn(3, imageV2)
		w.within(2, 3)
	})
}

func TestChecksFromAllAndFromAny(t *testing.T) {
	s := newScene(t)
	s.serve(healthyWhile(func(pod *corev1.Pod, _ *http.Request) bool { return pod.Name != "db-1" }))
	db := steeredSet("db", 3, healthCheck("from: All"))
	w := s.launch(db)
	s.edit(db.set, templateImage(imageV2))
	s.awaitWaiting(db.rules, "CheckFailed", "db-1")
	w.untouched()
	s.edit(db.rules, healthCheck("from: Any"))
	w.settleOn(3, imageV2)
}

func TestAnExpressionThatDoesNotCompileTouchesNoPod(t *testing.T) {
	onBothStatefulKinds(t, func(t *testing.T, kind statefulKind) {
		s := newScene(t)
		s.serveHealth().Store(true)
		db := kind("db", 2)
		w := s.launch(db)
		s.edit(db.rules, healthCheck("expect: status == == 200"))
		s.awaitStalled(db.rules, "InvalidSpec", "spec.checks[0].expect", "1:11")
		s.edit(db.set, templateImage(imageV2))
		w.untouched()

		s.deletePod("db-0")
		w.awaitReplaced(1, 2)
		s.edit(db.rules, healthCheck("expect: status == 200 && availableReplicas == replicas"))
		w.settleOn(2, imageV2)
	})
}

func TestEachFaultOfAnEndpointHoldsWithItsReason(t *testing.T) {
	s := newScene(t)
	const private = "reply-of-the-application"
	app := s.serve(func(_ *corev1.Pod, w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/slow":
			<-r.Context().Done()
		case "/moved":
			http.Redirect(w, r, "/"+private, http.StatusFound)
		case "/huge":
			fmt.Fprint(w, strings.Repeat(private, 1<<16))
		case "/json":
			fmt.Fprintf(w, `{"health": %q}`, private)
		default:
			fmt.Fprint(w, private)
		}
	})
	db := steeredSet("db", 2, healthCheck("expect: 'false'"))
	w := s.launch(db)
	s.edit(db.set, templateImage(imageV2))
	for _, c := range []struct{ check, reason string }{
		{"http: {port: 28081}", "connection refused"},
		{request("path: /slow, timeout: 100ms"), "within 100ms"},
		{request("path: /moved"), "redirects are not followed"},
		{request("path: /huge"), "over 1 MiB"},
		{request("path: /text") + ", expect: json.health", "not JSON"},
		{request("path: /json") + ", expect: 'json[json.health]'", "expect cannot be judged"},
		{request("service: absent"), "no Service absent"},
	} {
		s.edit(db.rules, "checks: [{name: healthy, "+c.check+"}]")
		s.awaitWaiting(db.rules, "CheckFailed", c.reason, "kubectl changeover skip rolloutpolicy/db healthy")
		s.keptPrivate(db.rules, private)
	}
	w.untouched()
	s.must(differs("redirects followed", len(app.asked(private)), 0))
}

func TestAnEndpointThatHangsDelaysOnlyItsOwnWorkload(t *testing.T) {
	s := newScene(t)
	app := s.serve(func(pod *corev1.Pod, _ http.ResponseWriter, r *http.Request) {
		if pod.Labels["app"] == "stuck" {
			<-r.Context().Done()
		}
	})
	stuck, sound := stableSet("stuck", 2, "checks: [{name: healthy, "+request("timeout: 1m")+"}]"), stableSet("sound", 2, healthCheck())
	stuckPods, soundPods := s.launch(stuck), s.launch(sound)
	s.edit(stuck.set, templateImage(imageV2))
	s.eventually(func() error { return differs("asked", len(app.asked("stuck")) > 0, true) })
	s.edit(sound.set, templateImage(imageV2))
	soundPods.settleOn(2, imageV2)
	stuckPods.saw(0, witness.Deleted)

	s.deletePod("stuck-0")
	stuckPods.awaitReplaced(1, 2)
}
