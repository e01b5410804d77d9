package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"changeover.dev/changeover/test/witness"
)

var (
	askWhoLeads = "leader: {" + request("path: /status") + ", expect: json.leads}"
	handOff     = "leader: {handOff: {" + request(`method: POST, pathExpression: '"/transfer/" + successor.pod.metadata.name'`) + "}}"
)

// An election is an application whose members know who leads.
type election struct {
	*application
	// publish shows a change of the leader in the cluster.
	publish func(from, to string) error

	mu      sync.Mutex
	leaders []string
	// felled are the members that were deleted while they led.
	felled []string
}

func (s *scene) holdElection(leaders ...string) *election {
	e := &election{leaders: leaders, publish: func(_, _ string) error { return nil }}
	e.application = s.serve(func(pod *corev1.Pod, w http.ResponseWriter, r *http.Request) {
		if successor, asked := strings.CutPrefix(r.URL.Path, "/transfer/"); asked {
			e.elect(successor)
			if err := e.publish(pod.Name, successor); err != nil {
				w.WriteHeader(http.StatusInternalServerError)
			}
		}
		e.mu.Lock()
		defer e.mu.Unlock()
		fmt.Fprintf(w, `{"leads": %t, "name": %q}`, slices.Contains(e.leaders, pod.Name), pod.Name)
	})
	return e
}

func (e *election) elect(leaders ...string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.leaders = leaders
}

// follow returns a function that fails if a member was deleted while it led.
func (e *election) follow(w watch) func() {
	w.Observe(func(event witness.Event, _ witness.Counts) {
		e.mu.Lock()
		defer e.mu.Unlock()
		if event.Kind == witness.Deleted && slices.Contains(e.leaders, event.Pod.Name) {
			e.felled = append(e.felled, event.Pod.Name)
		}
	})
	return func() {
		w.s.Helper()
		e.mu.Lock()
		defer e.mu.Unlock()
		w.s.must(differs("deleted while leading", e.felled, nil))
	}
}

func TestLeaderGoesLastAfterOneHandOff(t *testing.T) {
	t.Parallel()
	lease := manifest("{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: db}}")
	for name, c := range map[string]struct {
		kind    statefulKind
		leader  string
		publish func(s *scene, from, to string) error
	}{
		"by HTTP":             {steeredSet, askWhoLeads, func(*scene, string, string) error { return nil }},
		"by HTTP in a PodSet": {stableSet, askWhoLeads, func(*scene, string, string) error { return nil }},
		"by Lease": {steeredSet, "leader: {lease: {name: db}}", func(s *scene, _, to string) error {
			return s.tryPatch(object{lease.DeepCopy()}, manifest("spec: {holderIdentity: %s_4f2a}", to))
		}},
		"by label": {stableSet, "leader: {selector: {matchLabels: {role: primary}}}", func(s *scene, from, to string) error {
			if err := s.tryPatch(barePod(from), manifest("metadata: {labels: {role: replica}}")); err != nil {
				return err
			}
			return s.tryPatch(barePod(to), manifest("metadata: {labels: {role: primary}}"))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			e := s.holdElection("db-3")
			e.publish = func(from, to string) error { return c.publish(s, from, to) }
			db := c.kind("db", 4, "rollout: {maxUnavailable: 2}", c.leader, handOff, `leader: {handOff: {eligible: 'successor.pod.metadata.name == "db-1"'}}`)
			w := s.launch(db)
			s.create(object{lease.DeepCopy()})
			s.must(e.publish("db-0", "db-3"))
			noLeaderFell := e.follow(w)

			s.edit(db.set, templateImage(imageV2))
			w.settleOn(4, imageV2)
			w.within(2, 4)
			noLeaderFell()
			s.must(differs("last to go", w.Names(witness.Deleted)[3:], []string{"db-3"}))
			s.must(differs("hand-offs", e.asked("/transfer/"), []string{"/transfer/db-1 on db-3 app:v1"}))
		})
	}
}

func TestACheckFromTheLeaderAsksNobodyElse(t *testing.T) {
	s := newScene(t)
	e := s.holdElection("db-1")
	db := steeredSet("db", 3, askWhoLeads, "checks: [{name: quorum, from: Leader, "+request("path: /quorum")+"}]")
	w := s.launch(db)
	s.edit(db.set, templateImage(imageV2))
	w.settleOn(3, imageV2)
	s.must(differs("checks", e.asked("/quorum"), []string{"/quorum on db-1 app:v1"}))
}
