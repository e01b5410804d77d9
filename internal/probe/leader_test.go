package probe

import (
	"strings"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"changeover.dev/changeover/api/v1alpha1"
)

func TestLeadersByHTTP(t *testing.T) {
	w := newWorld(t)
	follower, first := w.serve("db-0", says(200, `{"leads": false}`)), w.serve("db-1", says(200, `{"leads": true}`))
	second, dead := w.serve("db-2", says(200, `{"leads": true}`)), w.dead("db-3")
	leader := &v1alpha1.Leader{HTTP: &v1alpha1.HTTPRequest{Port: namedPort}, Expect: "json.leads"}
	for _, test := range []struct {
		ready         []Target
		leaders, want string
	}{
		{[]Target{dead, follower, first}, "replica-db-1", ""},
		{[]Target{first, follower, second}, "replica-db-1 replica-db-2", ""},
		{[]Target{follower}, "", "expect is false"},
		{[]Target{follower, dead}, "", "none of 2 started replicas says that it leads; pod db-3: cannot connect"},
		{nil, "", "no replica has started"},
	} {
		leaders, err := w.Leaders(t.Context(), testScope, leader, test.ready)
		wantError(t, err, test.want)
		if got := strings.Join(leaders, " "); got != test.leaders {
			t.Errorf("leaders are %q, want %q", got, test.leaders)
		}
	}
}

func TestLeadersByLease(t *testing.T) {
	ready := []Target{{Replica: "one", Pod: "db-1"}, {Replica: "ten", Pod: "db-10"}, {Replica: "dotted", Pod: "db-1.b"}}
	for _, test := range []struct {
		holder        string
		age           time.Duration
		leaders, want string
	}{
		{"db-1", 0, "one", ""},
		{"db-10_1f3c", 0, "ten", ""},
		{"db-1.db.shop.svc", 0, "one", ""},
		{"db-1.b_1f3c", 0, "dotted", ""},
		{"db-11", 0, "", "none of the 3 started replicas"},
		{"", 0, "", "nobody holds"},
		{"db-1", 2 * time.Hour, "", "not renewed within 3600s"},
	} {
		w := newWorld(t, &coordinationv1.Lease{ObjectMeta: named("db"), Spec: coordinationv1.LeaseSpec{
			HolderIdentity: &test.holder, LeaseDurationSeconds: new(int32(3600)), RenewTime: &metav1.MicroTime{Time: testScope.Now.Add(-test.age)},
		}})
		leaders, err := w.Leaders(t.Context(), testScope, &v1alpha1.Leader{Lease: &v1alpha1.LeaderLease{Name: "db"}}, ready)
		wantError(t, err, test.want)
		if got := strings.Join(leaders, " "); got != test.leaders {
			t.Errorf("holder %q gives %q, want %q", test.holder, got, test.leaders)
		}
	}
}

func TestHandOffTakesTheFirstEligibleSuccessor(t *testing.T) {
	w := newWorld(t)
	current := w.serve("db-0", says(200, ""))
	successors := []Target{
		w.serve("db-2", says(200, `{"id": 2, "learner": true}`)),
		w.serve("db-3", says(200, `{"id": 18446744073709551613, "learner": false}`)),
		w.serve("db-4", says(200, `{"id": 4, "learner": false}`)),
	}
	refusing := w.serve("db-5", says(500, private))
	successors = append([]Target{w.dead("db-1")}, successors...)
	leader := &v1alpha1.Leader{
		HTTP: &v1alpha1.HTTPRequest{Port: namedPort, Path: "/status"},
		HandOff: &v1alpha1.HandOff{Eligible: "!successor.json.learner", HTTP: v1alpha1.HTTPRequest{
			Port: namedPort, Method: "POST", PathExpression: `"/to/" + successor.pod.metadata.name`, BodyExpression: `{"id": successor.json.id}`,
		}},
	}
	wantError(t, w.HandOff(t.Context(), testScope, leader, current, successors), "")
	w.wantRequests("db-2 GET /status", "db-3 GET /status", `db-0 POST /to/db-3 {"id":18446744073709551613}`)

	wantError(t, w.HandOff(t.Context(), testScope, leader, current, successors[1:2]), "successor db-2: eligible is false")
	wantError(t, w.HandOff(t.Context(), testScope, leader, current, successors[:2]), "connection refused")
	wantError(t, w.HandOff(t.Context(), testScope, leader, current, nil), "no replica is available")
	wantError(t, w.HandOff(t.Context(), testScope, leader, refusing, successors), "pod db-5: the reply is not the expected one: HTTP 500")
}
