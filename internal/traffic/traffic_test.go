package traffic_test

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/engine"
	"changeover.dev/changeover/internal/plan"
	"changeover.dev/changeover/internal/simulator"
	"changeover.dev/changeover/internal/traffic"
)

const (
	toWeb   = "backendRefs: [{name: web, port: 80}]"
	toOther = "backendRefs: [{name: other, port: 80}]"
	plain   = "[{" + toWeb + "}]"
)

var root simulator.Request

func TestASplitComesAndGoes(t *testing.T) {
	s := newScene(t, plain)
	original := s.original()
	s.expect(root, "new 50, old 50")
	if got := *s.traffic(); !reflect.DeepEqual(got, plan.Traffic{Wanted: true, Delay: 10 * time.Second}) {
		t.Errorf("at first: %+v", got)
	}
	for _, percent := range []int{0, 10, 100} {
		s.settle(share(percent))
		want := plan.Traffic{Wanted: true, Delay: 10 * time.Second, Weights: share(percent).Weights, Reachable: []string{"new", "old"}, Standing: true}
		if got := *s.traffic(); !reflect.DeepEqual(got, want) {
			t.Errorf("at %d%%: %+v", percent, got)
		}
		s.expect(simulator.Request{Method: "POST", Path: "/cart"}, map[int]string{0: "old 100", 10: "new 10, old 90", 100: "new 100"}[percent])
	}
	s.expect(simulator.Request{Method: "PROPFIND"}, "new 50, old 50")
	s.settle(plan.Split{})
	s.expect(root, "new 50, old 50")
	if s.copy() != nil || len(s.sides()) > 0 || s.original() != original {
		t.Errorf("left: %v, %v, %v", s.copy(), s.sides(), s.original())
	}
}

func TestReadsOfAPass(t *testing.T) {
	s := newScene(t, plain)
	count := func(when string, want int) {
		t.Helper()
		s.reads = 0
		if s.observe(); s.reads != want {
			t.Errorf("%s: %d reads, want %d", when, s.reads, want)
		}
	}
	// The operator has one of them, that of its own Services, from its cache.
	count("before a split", 5)
	s.settle(share(10))
	count("during a split", 4)
	s.settle(plan.Split{})
	s.ForceDelete(simulator.User, simulator.Find[*corev1.Pod](s.Server, "web-old"))
	count("at rest", 4)
	s.spec = nil
	count("with no spec", 0)
	if w := s.observe(); w.Snapshot.Traffic != nil || w.Route != nil {
		t.Errorf("with no spec: %+v", w.Snapshot.Traffic)
	}
}

func TestOtherBackendsKeepTheirShare(t *testing.T) {
	for weights, want := range map[[2]int]string{
		{3, 1}: "new 7.5, old 67.5, other 25", {750_000, 250_000}: "new 7.5, old 67.5, other 25", {1, 0}: "new 10, old 90", {1, 1_000_000}: "new 0, old 0, other 100",
	} {
		s := newScene(t, fmt.Sprintf("[{backendRefs: [{name: web, weight: %d}, {name: other, weight: %d}]}]", weights[0], weights[1]))
		s.settle(share(10))
		s.expect(root, want)
		for _, backend := range s.copy().Object["spec"].(map[string]any)["rules"].([]any)[0].(map[string]any)["backendRefs"].([]any) {
			if weight := backend.(map[string]any)["weight"].(int64); weight > 1_000_000 {
				t.Errorf("%v: a weight of %d is past the limit", weights, weight)
			}
		}
	}
}

func TestTheCopyKeepsWhatItDoesNotKnow(t *testing.T) {
	s := newScene(t, plain)
	const rewrite = "filters: [{type: URLRewrite, urlRewrite: {path: {type: ReplacePrefixMatch, replacePrefixMatch: /}}}]"
	s.route(`web,
  labels: {team: shop, app.kubernetes.io/instance: shop, app.kubernetes.io/managed-by: Helm, helm.sh/chart: shop, kustomize.toolkit.fluxcd.io/name: shop},
  annotations: {konghq.com/strip-path: "true", argocd.argoproj.io/tracking-id: x, meta.helm.sh/release-name: shop, kubectl.kubernetes.io/last-applied-configuration: x}`,
		"hostnames: [shop.example], future: {a: 1}, rules: [{name: main, matches: [{path: {value: /shop}, future: b}], "+rewrite+
			", timeouts: {request: 5s}, backendRefs: [{name: web, port: 80, future: c}]}]")
	s.settle(share(100))
	spec := s.copy().Object["spec"].(map[string]any)
	rules := spec["rules"].([]any)
	if len(rules) != 7 || rules[1].(map[string]any)["name"] != nil {
		t.Errorf("a rule that replaces a prefix may have one match, and no two rules one name: %v", rules)
	}
	side := s.sides()[slices.IndexFunc(s.sides(), func(side *corev1.Service) bool { return side.Spec.Selector[revisionLabel] == "new" })]
	var want any
	if err := yaml.Unmarshal([]byte("{name: main, matches: [{path: {value: /shop}, future: b, method: GET}], "+rewrite+
		", timeouts: {request: 5s}, backendRefs: [{name: "+side.Name+", port: 80, future: c, weight: 100}]}"), &want); err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(rules[0], spec["future"], spec["hostnames"]); got != fmt.Sprint(want, " map[a:1] [shop.example]") {
		t.Errorf("the copy has %s", got)
	}
	inherited := func() []string {
		keys := slices.Concat(slices.Sorted(maps.Keys(s.copy().GetLabels())), slices.Sorted(maps.Keys(s.copy().GetAnnotations())))
		return slices.DeleteFunc(keys, func(key string) bool { return strings.HasPrefix(key, "changeover.dev/") })
	}
	if got := inherited(); !slices.Equal(got, []string{"team", "konghq.com/strip-path"}) {
		t.Errorf("the copy has inherited %v", got)
	}

	simulator.Edit(s.World, simulator.Kubernetes, s.copy(), func(u *unstructured.Unstructured) {
		_ = unstructured.SetNestedField(u.Object, "x", "metadata", "annotations", "gateway.example/note")
	})
	s.route("web", "rules: "+plain)
	s.settle(share(100))
	if spec, got := s.copy().Object["spec"].(map[string]any), inherited(); len(spec) != 2 || !slices.Equal(got, []string{"gateway.example/note"}) {
		t.Errorf("after an edit, the copy has %v and %v", spec, got)
	}
}

func TestOurServicesAreNotExposed(t *testing.T) {
	s, name := newScene(t, plain), strings.Repeat("w", 63)
	apply := func(port int) {
		s.apply(&corev1.Service{}, `{metadata: {name: %s, labels: {monitored: "true"}, annotations: {traefik.io/service.nativelb: "true", prometheus.io/scrape: "true"}},
  spec: {type: LoadBalancer, clusterIP: 10.0.0.1, externalIPs: [192.0.2.1], externalTrafficPolicy: Local, healthCheckNodePort: 30001, trafficDistribution: PreferClose,
    selector: {app: web}, ports: [{name: grpc, port: 80, targetPort: %d, nodePort: 30000, appProtocol: kubernetes.io/h2c}]}}`, name, port)
	}
	apply(8080)
	s.route("web", "rules: [{backendRefs: [{name: "+name+"}]}]")
	s.settle(plan.Split{Sides: []string{"new"}})
	apply(9090)
	s.settle(plan.Split{Sides: []string{"new"}})
	var want corev1.ServiceSpec
	if err := yaml.Unmarshal([]byte(`{type: ClusterIP, trafficDistribution: PreferClose, selector: {app: web, revision: new},
  ports: [{name: grpc, port: 80, targetPort: 9090, appProtocol: kubernetes.io/h2c}]}`), &want); err != nil {
		t.Fatal(err)
	}
	side := s.sides()[0]
	if !reflect.DeepEqual(side.Spec, want) || len(validation.IsDNS1035Label(side.Name)) > 0 || side.Labels["monitored"] != "" ||
		side.Annotations["prometheus.io/scrape"] != "" || side.Annotations["traefik.io/service.nativelb"] == "" {
		t.Errorf("got %v", side)
	}
}

func TestAnEditThatNamesAnotherServiceWaitsForEndpoints(t *testing.T) {
	s := newScene(t, plain)
	s.settle(share(10))
	s.service("next", "{selector: {app: web, tier: front}}")
	label := func(pod string) {
		simulator.Edit(s.World, simulator.User, simulator.Find[*corev1.Pod](s.Server, pod), func(p *corev1.Pod) { p.Labels["tier"] = "front" })
		s.React()
	}
	names := func() bool { return strings.Contains(fmt.Sprint(s.copy().Object["spec"]), "name:next-") }
	label("web-old")
	s.route("web", "rules: [{backendRefs: [{name: next}]}]")
	s.settle(share(20))
	if s.expect(root, "new 20, old 80"); names() {
		t.Error("the copy names a Service that has no endpoint")
	}
	label("web-new")
	s.settle(share(20))
	if s.expect(root, "new 20, old 80"); !names() {
		t.Error("the copy has not followed the edit")
	}
}

func TestASplitOutlivesItsOriginal(t *testing.T) {
	for name, spoil := range map[string]func(*scene){
		"no route":   func(s *scene) { s.Delete(simulator.User, s.original()) },
		"no Service": func(s *scene) { s.Delete(simulator.User, simulator.Find[*corev1.Service](s.Server, "web")) },
		"a method":   func(s *scene) { s.route("web", "rules: [{matches: [{method: PUT}], "+toWeb+"}]") },
		"no spec":    func(s *scene) { s.spec, s.shares = nil, map[string]int{"old": 90} },
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, plain)
			s.spec.Delay = "1m"
			s.settle(share(10))
			spoil(s)
			if got := s.traffic(); got.Wanted != (s.spec != nil) || got.Wanted != (got.Unusable != nil) || got.Weights["new"] != 10 || got.Delay != time.Minute {
				t.Errorf("got %+v", got)
			}
			s.pod("web", "third")
			s.settle(plan.Split{Weights: map[string]int{"old": 70, "third": 30}, Sides: []string{"old", "third"}})
			s.expect(root, "old 70, third 30")
			for range 2 {
				if _, err := s.do(s.observe().Route(plan.Split{})); err != nil {
					t.Fatal(err)
				}
			}
			if s.copy() != nil || len(s.sides()) > 0 {
				t.Errorf("left: %v, %v", s.copy(), s.sides())
			}
		})
	}
}

func TestASplitIsFoundWithoutMemoryOrOwner(t *testing.T) {
	s := newScene(t, plain)
	s.settle(share(10))
	simulator.Edit(s.World, simulator.Kubernetes, s.copy(), func(u *unstructured.Unstructured) { u.SetOwnerReferences(nil) })
	for _, side := range s.sides() {
		simulator.Edit(s.World, simulator.Kubernetes, side, func(side *corev1.Service) { side.OwnerReferences = nil })
	}
	s.owner.UID = "namesake"
	if _, err := s.do(s.observe().Route(share(10))); !apierrors.IsNotFound(err) || len(s.copy().GetOwnerReferences()) > 0 {
		t.Errorf("given to an owner that is gone: %v, %v", err, s.copy().GetOwnerReferences())
	}
	s.Load(&v1alpha1.PodSet{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web", UID: "namesake"}})
	s.settle(share(10))
	if s.copy().GetOwnerReferences()[0].UID != "namesake" || s.sides()[0].OwnerReferences[0].UID != "namesake" {
		t.Errorf("not adopted: %v, %v", s.copy(), s.sides())
	}
	s.owner.UID = "stranger"
	s.expectUnusable("the name of the route's copy is taken")
	var wait *plan.Wait
	s.owner.UID = "namesake"
	simulator.Edit(s.World, simulator.User, s.sides()[0], func(side *corev1.Service) { side.Labels = nil })
	if _, err := s.do(s.observe().Route(share(10))); !errors.As(err, &wait) || wait.Reason != plan.RouteUnusable {
		t.Errorf("with a Service's name taken: %v", err)
	}
}

func TestAWriteThatComesLateChangesNothing(t *testing.T) {
	s := newScene(t, plain)
	s.settle(share(10))
	late := s.observe().Route(share(50))
	s.settle(share(0))
	if _, err := s.do(late); !apierrors.IsConflict(err) {
		t.Errorf("got %v", err)
	}
	s.Run(time.Minute)
	s.expect(root, "old 100")
}

func TestPending(t *testing.T) {
	s := newScene(t, plain)
	s.route("web", "parentRefs: [{name: public}, {name: inner, sectionName: http}], rules: "+plain)
	s.settle(share(10))
	s.Gateway.Down = true
	s.settle(share(20))
	expect := func(want string) {
		t.Helper()
		if got := s.traffic().Pending; !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("pending: %q, want %q", got, want)
		}
	}
	expect("Gateway public has yet to report Accepted for generation 2")
	const public = "{parentRef: {name: public, kind: Gateway, namespace: shop}, conditions: [{type: Accepted, status: 'True', observedGeneration: 2}, {type: ResolvedRefs, status: 'True', observedGeneration: 2}]}"
	inner := strings.Replace(public, "public", "inner, sectionName: http", 1)
	for second, want := range map[string]string{
		inner: "",
		inner + ", {parentRef: {name: public}, conditions: [{type: kuadrant.io/AuthPolicyAffected, status: 'True'}]}": "",
		public: "Gateway inner has yet to report Accepted",
		strings.Replace(inner, "http", "https", 1):                                                   "Gateway inner has yet to report Accepted",
		strings.Replace(inner, "2}]", "1}]", 1):                                                      "Gateway inner has yet to report ResolvedRefs",
		strings.Replace(inner, "Refs, status: 'True'", "Refs, status: 'False', message: no port", 1): "Gateway inner reports ResolvedRefs=False for HTTPRoute " + s.copy().GetName() + ": no port",
	} {
		simulator.Edit(s.World, simulator.Kubernetes, s.copy(), func(u *unstructured.Unstructured) {
			var status map[string]any
			if err := yaml.Unmarshal([]byte("parents: ["+public+", "+second+"]"), &status); err != nil {
				t.Fatal(err)
			}
			u.Object["status"] = status
		})
		expect(want)
	}
	s.Gateway.Down = false
	simulator.Edit(s.World, simulator.User, s.copy(), func(u *unstructured.Unstructured) { u.Object["spec"] = s.original().Object["spec"] })
	s.Run(time.Minute)
	expect("someone else has edited")
	s.settle(share(20))
	expect("")
}

func TestReachable(t *testing.T) {
	s := newScene(t, plain)
	s.settle(plan.Split{Sides: []string{"absent", "old"}})
	if got := s.traffic().Reachable; !slices.Equal(got, []string{"old"}) {
		t.Errorf("got %v", got)
	}
	for name, spoil := range map[string]func(*discoveryv1.EndpointSlice){
		"unready":                func(e *discoveryv1.EndpointSlice) { e.Endpoints[0].Conditions.Ready = new(false) },
		"published, but unready": func(e *discoveryv1.EndpointSlice) { e.Endpoints[0].Conditions.Serving = new(false) },
		"terminating":            func(e *discoveryv1.EndpointSlice) { e.Endpoints[0].Conditions.Terminating = new(true) },
		"of an earlier Service":  func(e *discoveryv1.EndpointSlice) { e.OwnerReferences[0].UID = "earlier" },
	} {
		s.React()
		for _, slice := range simulator.All[*discoveryv1.EndpointSlice](s.Server) {
			if strings.HasPrefix(slice.Name, "web-") && len(slice.Endpoints) > 0 {
				simulator.Edit(s.World, simulator.Kubernetes, slice, spoil)
			}
		}
		if got := s.traffic().Reachable; len(got) > 0 {
			t.Errorf("%s: got %v", name, got)
		}
		for _, slice := range simulator.All[*discoveryv1.EndpointSlice](s.Server) {
			s.Delete(simulator.Kubernetes, slice)
		}
	}
}

func refusing[T any](err error) func(any) error {
	return func(into any) error {
		if _, is := into.(T); is {
			return err
		}
		return nil
	}
}

var errForbidden = apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("no role"))

func TestUnusable(t *testing.T) {
	rules := func(rules string) func(*scene) { return func(s *scene) { s.route("web", "rules: ["+rules+"]") } }
	many := func(count int, format string) string {
		var items []string
		for i := range count {
			items = append(items, fmt.Sprintf(format, i))
		}
		return strings.Join(items, ", ")
	}
	for _, c := range []struct {
		want  string
		spoil func(*scene)
	}{
		{"install Gateway API's CRDs", func(s *scene) { s.refuse = refusing[*unstructured.UnstructuredList](&meta.NoKindMatchError{}) }},
		{"not allowed to list HTTPRoutes", func(s *scene) { s.refuse = refusing[*unstructured.UnstructuredList](errForbidden) }},
		{"not allowed to list EndpointSlices", func(s *scene) { s.refuse = refusing[*discoveryv1.EndpointSliceList](errForbidden) }},
		{"there is no HTTPRoute wbe in namespace shop", func(s *scene) { s.spec.HTTPRoute = "wbe" }},
		{"sends to no Service of this namespace that selects the pods of web", rules("{" + toOther + "}")},
		{"sends to no Service", rules("{backendRefs: [{name: web, namespace: else}, {name: web, kind: Bucket}, {name: web, weight: 0}, {name: a/b}]}")},
		{"rule 2 of HTTPRoute web (GET /a) matches on a method", rules("{" + toOther + "}, {matches: [{path: {value: /a}, method: GET}], " + toWeb + "}")},
		{"other rules take all requests of rule 2", rules("{" + toOther + "}, {" + toWeb + "}")},
		{"needs 3 rules and 133 matches", rules("{matches: [" + many(19, "{path: {value: /p%d}}") + "], " + toWeb + "}")},
		{"needs 21 rules", rules(many(3, "{matches: [{path: {value: /p%d}}], backendRefs: [{name: web, filters: [{urlRewrite: {path: {type: ReplacePrefixMatch}}}]}]}"))},
		{"needs 17 backends", rules("{backendRefs: [{name: web}, " + many(15, "{name: b%d}") + "]}")},
		{"Service web selects one revision", func(s *scene) { s.service("web", "{selector: {app: web, revision: old}}") }},
		{"Service web also selects pod other-other", func(s *scene) {
			for _, pod := range simulator.All[*corev1.Pod](s.Server) {
				simulator.Edit(s.World, simulator.User, pod, func(p *corev1.Pod) { p.Labels["tier"] = "front" })
			}
			s.service("web", "{selector: {tier: front}}")
		}},
		{"BackendTLSPolicy tls names Service web", func(s *scene) {
			s.apply(&unstructured.Unstructured{}, "{apiVersion: gateway.networking.k8s.io/v1, kind: BackendTLSPolicy, metadata: {name: tls}, spec: {targetRefs: [{kind: Service, name: web}]}}")
		}},
	} {
		t.Run(c.want, func(t *testing.T) {
			s := newScene(t, plain)
			c.spoil(s)
			s.expectUnusable(c.want)
			if chores := s.observe().Route(share(10)); len(chores) > 0 {
				t.Errorf("it would %s", chores[0].Name)
			}
		})
	}
}

func TestARouteThatCannotBeReadIsNotTakenForNone(t *testing.T) {
	s := newScene(t, plain)
	s.settle(share(10))
	s.refuse = refusing[*unstructured.UnstructuredList](errForbidden)
	if w := s.observe(); w.Snapshot.Traffic.Pending == "" || len(w.Route(plan.Split{})) > 0 {
		t.Errorf("got %+v", w.Snapshot.Traffic)
	}
	s.refuse = refusing[*unstructured.UnstructuredList](apierrors.NewServiceUnavailable("later"))
	if err := traffic.Observe(t.Context(), engine.NewDirectReader(s, s.Now()), s.workload(), s.owner, s.spec, revisionLabel); !apierrors.IsServiceUnavailable(err) {
		t.Errorf("got %v", err)
	}
}
