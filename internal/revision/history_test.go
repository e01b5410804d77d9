package revision

import (
	"errors"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/plan"
)

const (
	first  = `{"template":{"spec":{"containers":[{"name":"app","image":"app:v1","resources":{"limits":{"cpu":"1"}}}]}}}`
	second = `{"template":{"spec":{"containers":[{"name":"app","image":"app:v2"}]}}}`
	// reworded is first as another library might write it.
	reworded = `{"template":{"metadata":{"labels":{}},"spec":{"volumes":null,"containers":[{"resources":{"limits":{"cpu":"1000m"}},"image":"app:v1","name":"app"}]}}}`
)

func stored(name string, number int64, data string) appsv1.ControllerRevision {
	return appsv1.ControllerRevision{ObjectMeta: metav1.ObjectMeta{Name: name}, Revision: number, Data: runtime.RawExtension{Raw: []byte(data)}}
}

func replica(t *testing.T, data string) Replica {
	t.Helper()
	content, err := Decode[Replica](new(stored("", 0, data)))
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func pending[T Content[T]](h *History[T]) *appsv1.ControllerRevision {
	return h.Pending(metav1.OwnerReference{Name: "web"}, "default", v1alpha1.LabelPodSet)
}

func TestTheSamePodsKeepTheirRevision(t *testing.T) {
	h := NewHistory("web", replica(t, reworded), []appsv1.ControllerRevision{stored("web-a", 1, first)}, "web-a")
	if h.Update != "web-a" || pending(h) != nil {
		t.Errorf("wants %s, and would store %v", h.Update, pending(h))
	}
}

func TestARevertMakesTheOldRevisionTheNewest(t *testing.T) {
	h := NewHistory("web", replica(t, first), []appsv1.ControllerRevision{stored("web-b", 2, second), stored("web-a", 1, first)}, "web-b")
	if next := pending(h); next == nil || next.Name != "web-a" || next.Revision != 3 {
		t.Errorf("would store %v", next)
	}
}

func TestWhatMakesANewRevision(t *testing.T) {
	base := replica(t, first)
	for name, edit := range map[string]func(*Replica){
		"workers": func(r *Replica) { r.Workers = &v1alpha1.Workers{Count: 1} },
		"a claim": func(r *Replica) { r.ClaimNames = []string{"data"} },
		"a label": func(r *Replica) { r.Template.Metadata.Labels = map[string]string{"tier": "hot"} },
	} {
		edited := base
		edit(&edited)
		old := pending(NewHistory("web", base, nil, ""))
		if h := NewHistory("web", edited, []appsv1.ControllerRevision{*old}, old.Name); h.Update == old.Name {
			t.Errorf("%s: still wants %s", name, h.Update)
		}
	}
}

func TestRolesInAnotherOrderAreTheSameGroup(t *testing.T) {
	spec := v1alpha1.ReplicaSpec{Template: replica(t, first).Template}
	prefill, decode := v1alpha1.Role{Name: "prefill", ReplicaSpec: spec}, v1alpha1.Role{Name: "decode", ReplicaSpec: spec}
	before := OfGroup([]v1alpha1.Role{prefill, decode})
	decode.Replicas, decode.Identity = new(int32(5)), v1alpha1.IdentityInterchangeable
	if !before.Same(OfGroup([]v1alpha1.Role{decode, prefill})) || before.Same(OfGroup([]v1alpha1.Role{prefill})) {
		t.Error("a group is its roles, whatever their order and counts")
	}
}

func TestARevisionThatIsGoneOrGarbledIsAWait(t *testing.T) {
	h := NewHistory("web", replica(t, first), []appsv1.ControllerRevision{stored("web-garbled", 1, `[]`)}, "")
	for _, name := range []string{"web-gone", "web-garbled"} {
		_, err := h.Content(name)
		if wait, is := errors.AsType[*plan.Wait](err); !is || wait.Reason != plan.RevisionMissing {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestOnlyUnusedRevisionsExpire(t *testing.T) {
	all := []appsv1.ControllerRevision{stored("wanted", 0, first)}
	for i, name := range []string{"current", "oldest", "running", "older", "newest"} {
		all = append(all, stored(name, int64(i+1), second))
	}
	snapshot := &plan.Snapshot{Memory: plan.Memory{Current: "current"}, Replicas: []plan.Replica{{Revision: "running"}}}
	var names []string
	for _, expired := range NewHistory("web", replica(t, first), all, "").Expired(1, snapshot.Revisions()) {
		names = append(names, expired.Name)
	}
	if want := []string{"oldest", "older"}; !slices.Equal(names, want) {
		t.Errorf("%v expire, want %v", names, want)
	}
}

// Whatever a stored revision holds, storing it again and reading it back must not look like an edit.
func FuzzStoredRevision(f *testing.F) {
	for _, seed := range []string{
		first, reworded, `null`, `{"template":{"spec":{"containers":7}}}`, `{"template":{"spec":{}},"workers":{"count":2,"template":{"spec":{"x":1}}}}`,
		`{"roles":[{"name":"decode","identity":"Stable","template":{"spec":{}},"claimNames":["data"]}]}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data string) {
		survivesStorage[Replica](t, data)
		survivesStorage[Group](t, data)
		if content, err := Decode[Replica](new(stored("web-a", 1, data))); err == nil {
			if templates, err := content.Decode(); err == nil && (!templates.InPlaceTo(templates) || !templates.SameResources(templates)) {
				t.Error("the templates differ from themselves")
			}
		}
	})
}

func survivesStorage[T Content[T]](t *testing.T, data string) {
	t.Helper()
	content, err := Decode[T](new(stored("web-a", 1, data)))
	if err != nil {
		return
	}
	written := pending(NewHistory("web", content, nil, ""))
	back, err := Decode[T](written)
	if err != nil {
		t.Fatal(err)
	}
	if h := NewHistory("web", back, []appsv1.ControllerRevision{*written}, written.Name); h.Update != written.Name {
		t.Errorf("%s reads back as %s", written.Name, h.Update)
	}
}
