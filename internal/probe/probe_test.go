package probe

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"changeover.dev/changeover/api/v1alpha1"
)

func TestCheckJudgesTheReplyAndNeverQuotesIt(t *testing.T) {
	document := says(200, `{"regions": 0, "load": 0.5, "id": 18446744073709551615, "word": "`+private+`", "pattern": "(`+private+`", "list": []}`)
	for name, test := range map[string]struct {
		handler http.HandlerFunc
		expect  v1alpha1.Expression
		want    string
	}{
		"2xx by default":     {says(204, ""), "", ""},
		"other status":       {says(503, private), "", "pod db-0: the reply is not the expected one: HTTP 503 Service Unavailable, not 2xx"},
		"expect sees status": {says(404, private), `status == 404 && body.startsWith("hunt")`, ""},
		"numbers":            {document, `json.regions == 0 && json.regions + 1 == 1 && json.load < 1 && json.id == 18446744073709551615u`, ""},
		"near miss of an ID": {document, `json.id == 18446744073709551614u`, "expect is false"},
		"pod and counts":     {document, `pod.metadata.name == "db-0" && [replicas, updatedReplicas, availableReplicas] == [5, 2, 4]`, ""},
		"optional field":     {document, `json.?absent.orValue(0) == 0`, ""},
		"missing key":        {document, `json.absent == 1`, `1:5: there is no key "absent"`},
		"key from the reply": {document, `json[json.word] == 1`, "a key is missing"},
		"bad conversion":     {document, `timestamp(json.word) > timestamp(0)`, "an operation failed"},
		"bad pattern":        {document, `"a".matches(json.pattern)`, "an operation failed"},
		"wrong type":         {document, `json.word > 1`, "wrong type"},
		"empty list":         {document, `json.list[0] == 1`, "no such item"},
		"not a bool":         {document, `json.word`, "gives string, not true or false"},
		"not JSON":           {says(200, private), `json.ok`, "the reply is not JSON"},
		"JSON and more":      {says(200, `{"ok": true} `+private), `json.ok`, "the reply is not JSON"},
		"exactly 1 MiB":      {says(200, strings.Repeat("x", 1<<20)), "", ""},
		"over 1 MiB":         {says(200, strings.Repeat("x", 1<<20+1)), "", "over 1 MiB"},
		"costly": {
			says(200, strings.Repeat("x", 1<<20)), `[1,2,3,4].all(a, [1,2,3,4].all(b, !body.contains("y")))`, "cost limit",
		},
		"redirect": {func(out http.ResponseWriter, r *http.Request) {
			http.Redirect(out, r, "/"+private, http.StatusFound)
		}, "true", "HTTP 302 Found, and redirects are not followed"},
		"not HTTP": {func(out http.ResponseWriter, _ *http.Request) {
			conn, _, _ := http.NewResponseController(out).Hijack()
			_, _ = io.WriteString(conn, private+"\r\n\r\n")
			_ = conn.Close()
		}, "", "gave no complete HTTP reply"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			check := v1alpha1.Check{HTTP: v1alpha1.HTTPRequest{Port: namedPort, Timeout: "1m"}, Expect: test.expect}
			wantError(t, w.Check(t.Context(), testScope, check, []Target{w.serve("db-0", test.handler)}), test.want)
			w.wantRequests("db-0 GET /")
		})
	}
}

func TestCheckChoosesWhomToAsk(t *testing.T) {
	w := newWorld(t)
	good, bad, portless := w.serve("db-0", says(200, "")), w.serve("db-1", says(500, "")), w.serve("db-2", says(500, ""))
	hung := w.serve("db-3", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	dead := w.dead("db-4")
	w.podOf(portless).Spec.Containers[0].Ports = nil
	replaced, onHost, pending, renamed, sibling := good, good, good, portless, portless
	renamed.Updated, sibling.Updated, sibling.Replica = true, true, good.Replica
	replaced.UID, onHost.HostNetwork, pending.IP = "earlier", true, ""

	for name, test := range map[string]struct {
		from    v1alpha1.CheckFrom
		targets []Target
		timeout v1alpha1.Duration
		want    string
	}{
		"all":                   {targets: []Target{good, bad}, want: "pod db-1"},
		"leader":                {from: v1alpha1.CheckFromLeader, targets: []Target{bad}, want: "pod db-1"},
		"any":                   {from: v1alpha1.CheckFromAny, targets: []Target{bad, hung, dead, good}, timeout: "1m"},
		"any of none that pass": {from: v1alpha1.CheckFromAny, targets: []Target{portless, bad}, want: "pod db-1"},
		"port on some":          {targets: []Target{portless, good}},
		"port on none":          {targets: []Target{portless}, want: `no TCP container port has the name "client"`},
		"port on the old only":  {targets: []Target{renamed, good}, want: "pod db-2"},
		"port on one role":      {targets: []Target{sibling, good}},
		"nobody":                {want: "no replica is available"},
		"refused":               {targets: []Target{dead}, want: "connection refused"},
		"slow":                  {targets: []Target{hung}, timeout: "50ms", want: "within 50ms"},
		"replaced":              {targets: []Target{replaced}, want: "has been replaced"},
		"host network":          {targets: []Target{onHost}, want: "--allow-host-network-probes"},
		"no IP":                 {targets: []Target{pending}, want: "no usable pod IP"},
	} {
		t.Run(name, func(t *testing.T) {
			check := v1alpha1.Check{From: test.from, HTTP: v1alpha1.HTTPRequest{Port: namedPort, Timeout: test.timeout}}
			wantError(t, w.Check(t.Context(), testScope, check, test.targets), test.want)
		})
	}
	check := v1alpha1.Check{HTTP: v1alpha1.HTTPRequest{Port: namedPort}}
	wantError(t, New(w, true).Check(t.Context(), testScope, check, []Target{onHost}), "")
}

func TestCheckBoundsConcurrencyAndReadsNoPodItDoesNotNeed(t *testing.T) {
	var running atomic.Int32
	var full atomic.Bool
	release := make(chan struct{})
	w := newWorld(t)
	target := w.serve("db-0", func(http.ResponseWriter, *http.Request) {
		defer running.Add(-1)
		if now := running.Add(1); now > maxConcurrent {
			t.Errorf("%d requests at once", now)
		} else if now == maxConcurrent && !full.Swap(true) {
			close(release)
		}
		<-release
	})
	targets := make([]Target, 3*maxConcurrent)
	for i := range targets {
		targets[i] = target
	}
	port := intstr.FromInt32(w.podOf(target).Spec.Containers[0].Ports[0].ContainerPort)
	check := v1alpha1.Check{HTTP: v1alpha1.HTTPRequest{Port: port, Timeout: "1m"}, Expect: "status == 200"}
	wantError(t, w.Check(t.Context(), testScope, check, targets), "")
	if len(w.requests) != len(targets) || len(w.reads) != 0 {
		t.Errorf("%d requests and reads of %q, want %d and none", len(w.requests), w.reads, len(targets))
	}
}

func service(name, app string) *corev1.Service {
	return &corev1.Service{ObjectMeta: named(name), Spec: corev1.ServiceSpec{
		Selector: map[string]string{"app": app},
		Ports:    []corev1.ServicePort{{Name: "api", Port: 80, TargetPort: namedPort}},
	}}
}

func TestServiceLeadsToOneReadyPod(t *testing.T) {
	manual, external := service("manual", ""), service("external", "pd")
	manual.Spec.Selector, external.Spec.Type = nil, corev1.ServiceTypeExternalName
	w := newWorld(t, service("pd", "pd"), service("empty", "none"), manual, external)
	w.podOf(w.serve("pd-0", says(200, ""))).Status.Conditions = nil
	w.serve("pd-2", says(200, ""))
	w.serve("pd-3", says(200, ""))
	w.dead("pd-1")

	for _, test := range []struct {
		service string
		port    intstr.IntOrString
		want    string
	}{
		{"pd", intstr.FromInt32(80), ""},
		{"pd", intstr.FromString("api"), ""},
		{"pd", intstr.FromInt32(81), "no TCP port 81 in Service pd"},
		{"absent", intstr.FromInt32(80), "no Service absent"},
		{"empty", intstr.FromInt32(80), "no Ready pod"},
		{"manual", intstr.FromInt32(80), "selects none"},
		{"external", intstr.FromInt32(80), "selects none"},
	} {
		check := v1alpha1.Check{HTTP: v1alpha1.HTTPRequest{Service: test.service, Port: test.port}, Expect: `pod.metadata.name == "pd-2"`}
		wantError(t, w.Check(t.Context(), testScope, check, nil), test.want)
	}
	w.wantRequests("pd-2 GET /", "pd-2 GET /")
}

func TestHooksPassSavedValuesOn(t *testing.T) {
	for id, inPath := range map[string]string{`18446744073709551615`: "18446744073709551615", `9007199254740993`: "9007199254740993", `"a/b"`: "a%2Fb"} {
		w := newWorld(t, service("pd", "pd"))
		w.serve("pd-0", func(out http.ResponseWriter, r *http.Request) {
			if (r.Method == http.MethodPost) != (r.Header.Get("Content-Type") == "application/json") {
				t.Errorf("%s has Content-Type %q", r.Method, r.Header.Get("Content-Type"))
			}
			_, _ = fmt.Fprintf(out, `{"stores": [{"pod": "kv-1", "id": 1}, {"pod": "kv-0", "id": %s}]}`, id)
		})
		store := w.serve("kv-0", says(500, ""))
		request := v1alpha1.HTTPRequest{Service: "pd", Port: intstr.FromInt32(80)}
		saved, err := w.Hook(t.Context(), testScope,
			v1alpha1.Hook{HTTP: &request, Save: "json.stores.filter(s, s.pod == pod.metadata.name)[0].id"}, store, nil)
		if err != nil || saved != id {
			t.Fatalf("saved %s (%v), want %s", saved, err, id)
		}

		store.UID = "gone by now"
		request.Method, request.PathExpression, request.BodyExpression = "POST", `"/shed/" + saved.store`, `{"id": saved.store, "all": [true, null, 0.5]}`
		_, err = w.Hook(t.Context(), testScope, v1alpha1.Hook{HTTP: &request}, store, map[string]string{"store": saved})
		wantError(t, err, "")
		w.wantRequests("pd-0 GET /", "pd-0 POST /shed/"+inPath+` {"all":[true,null,0.5],"id":`+id+"}")
	}
}

func TestSaveRefusesWhatStatusCannotHold(t *testing.T) {
	w := newWorld(t)
	target := w.serve("db-0", says(200, strings.Repeat(private, 200)))
	for save, want := range map[v1alpha1.Expression]string{
		"body.substring(0, 1022)": "",
		"body.substring(0, 1023)": "over 1 KiB",
		"[body, body]":            "over 1 KiB",
		"{1: 2}":                  "no JSON form",
		"1.0 / 0.0":               "no JSON form",
		"saved.absent":            `no key "absent"`,
	} {
		_, err := w.Hook(t.Context(), testScope, v1alpha1.Hook{HTTP: &v1alpha1.HTTPRequest{Port: namedPort}, Save: save}, target, nil)
		wantError(t, err, want)
	}
}
