package admission

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

func TestOnlyWellFormedCallsWithTheTokenReachAHandler(t *testing.T) {
	const review = `{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": {"uid": "1", "name": "web"}}`
	answer := func(text string) admission.Handler {
		return admission.HandlerFunc(func(context.Context, admission.Request) admission.Response { return admission.Allowed(text) })
	}
	w := &Webhooks{}
	w.credentials.Store(&credentials{token: "token"})
	handler := newServer(w, answer("an eviction"), answer("a pod"))
	for _, test := range []struct{ method, path, body, want string }{
		{http.MethodPost, "/evictions/token", review, "an eviction"},
		{http.MethodPost, "/pod-creates/token", review, "a pod"},
		{http.MethodPost, "/evictions/token", strings.Replace(review, `"web"`, `"`+probePodName+`", "dryRun": true`, 1), probeRefusal},
		{http.MethodPost, "/evictions/token", strings.Replace(review, "web", probePodName, 1), "an eviction"},
		{http.MethodPost, "/evictions/other", review, "404"},
		{http.MethodPost, "/evictions/", review, "404"},
		{http.MethodPost, "/evictions/token/", review, "404"},
		{http.MethodGet, "/evictions/token", review, "404"},
		{http.MethodPost, "/evictions/token", "{", `"code":400`},
		{http.MethodPost, "/evictions/token", review + strings.Repeat(" ", 8<<20), `"code":413`},
	} {
		request := httptest.NewRequestWithContext(t.Context(), test.method, test.path, strings.NewReader(test.body))
		request.Header.Set("Content-Type", "application/json")
		recorder := httptest.NewRecorder()
		handler.ServeHTTP(recorder, request)
		if !strings.Contains(recorder.Body.String(), test.want) {
			t.Errorf("%s %s gives %s, want %s", test.method, test.path, recorder.Body, test.want)
		}
	}
}

func TestOptionsNameOneWayToTheWebhooks(t *testing.T) {
	for _, url := range []string{"", "127.0.0.1:9443", "http://127.0.0.1:9443", "https://:9443", "https://127.0.0.1:9443/hooks", "https://a@127.0.0.1"} {
		if _, err := (Options{URL: url}).complete(); err == nil || !strings.Contains(err.Error(), "--webhook-url") {
			t.Errorf("URL %q gives %v", url, err)
		}
	}
	outside, err := Options{URL: "https://[::1]:8443/"}.complete()
	if err != nil || outside.BindAddress != "[::1]:8443" || outside.host != "::1" {
		t.Errorf("outside a cluster: %+v, %v", outside, err)
	}
	inside, err := Options{Service: "hooks", Namespace: "system"}.complete()
	if err != nil || inside.BindAddress != ":9443" || inside.host != "hooks.system.svc" {
		t.Fatalf("in a cluster: %+v, %v", inside, err)
	}
	config := inside.evictionWebhooks(&credentials{token: "token"}, sets.New("shop"))[0].ClientConfig
	if service := config.Service; config.URL != nil || service.Namespace != "system" || service.Name != "hooks" || *service.Port != 443 || *service.Path != "/evictions/token" {
		t.Errorf("in a cluster the API server is sent to %v", config)
	}
}
