package groupset

import (
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/engine"
	"changeover.dev/changeover/internal/plan"
	"changeover.dev/changeover/internal/revision"
	"changeover.dev/changeover/test/inmemory"
)

// halfRenewed is a group whose pods are gone, and whose renewal has reached prefill and not decode.
func halfRenewed(decodeAfter ...v1alpha1.RoleName) (o *observation, prefill, decode *v1alpha1.PodSet) {
	set := &v1alpha1.GroupSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "llm", UID: "llm"},
		Spec:       v1alpha1.GroupSetSpec{Roles: []v1alpha1.Role{{Name: "prefill"}, {Name: "decode", StartAfter: decodeAfter}}},
	}
	o = &observation{set: set, Workload: &engine.Workload{}, owner: engine.Set{Object: set, Kind: v1alpha1.KindGroupSet}}
	roles := revision.OfGroup(set.Spec.Roles)
	at := func(role v1alpha1.RoleName, incarnation int64) *v1alpha1.PodSet {
		made := o.podSet(&group{incarnation: incarnation, revision: revision.Name(set.Name, roles)}, roles.Role(role), nil)
		made.UID = types.UID(role)
		return made
	}
	return o, at("prefill", 1), at("decode", 0)
}

func TestARoleThatARenewalMissedIsStoppedOrStartedButNotBoth(t *testing.T) {
	for name, c := range map[string]struct {
		after            []v1alpha1.RoleName
		stopped, started bool
	}{
		"it must wait for prefill, and would meanwhile make old pods": {after: []v1alpha1.RoleName{"prefill"}, stopped: true},
		"it may start, and a stop would race that":                    {started: true},
	} {
		o, prefill, decode := halfRenewed(c.after...)
		view, err := Adapter{}.Observe(t.Context(), engine.NewDirectReader(inmemory.Client(prefill, decode), time.Now()), o.set)
		if err != nil {
			t.Fatal(err)
		}
		w := view.Workloads[0]
		next := plan.Next(&w.Snapshot, time.Now())
		_, chores := w.Chores(&next)
		stopped := slices.ContainsFunc(chores, func(chore engine.Chore) bool { return chore.Name == "stop PodSet "+decode.Name })
		started := slices.ContainsFunc(next.Steps, func(step plan.Step) bool { return step.Action == plan.Complete })
		if stopped != c.stopped || started != c.started {
			t.Errorf("%s: stopped %t and started %t, want %t and %t", name, stopped, started, c.stopped, c.started)
		}
	}
}

func TestALateStopSparesTheNextIncarnation(t *testing.T) {
	for incarnation, wantStopped := range map[string]bool{"0": true, "1": false} {
		_, _, seen := halfRenewed()
		stored := seen.DeepCopy()
		stored.Annotations[v1alpha1.AnnotationIncarnation] = incarnation
		p := &part{PodSet: seen}
		patch, err := guardedPatch(p, p.halted(0))
		if err != nil {
			t.Fatal(err)
		}
		err = inmemory.Client(stored).Patch(t.Context(), stored, patch)
		if stopped := stored.Directions().Stopped; stopped != wantStopped {
			t.Errorf("at incarnation %s it is stopped: %t, with error %v; want %t", incarnation, stopped, err, wantStopped)
		}
	}
}

func TestARoleThatIsGoneRestartsItsOwnReplicas(t *testing.T) {
	o, _, gone := halfRenewed()
	gone.Spec.Rollout.Paused, gone.Annotations[v1alpha1.AnnotationGroupRestart] = true, "0s"
	if o.freeze(&part{PodSet: gone}) || len(o.upkeep) != 1 {
		t.Error("it still leaves its failures to a group that no longer listens")
	}
}

func TestARoleThatIsGoneGetsNoGrantBeforeItIsPaused(t *testing.T) {
	for _, paused := range []bool{false, true} {
		o, _, _ := halfRenewed()
		o.byRole, o.Snapshot.Rollout.Paused = true, true
		gone := &part{PodSet: &v1alpha1.PodSet{}, role: "router"} // and between two pods
		gone.Spec.Rollout = &v1alpha1.PodSetRollout{Pace: v1alpha1.Pace{Paused: paused}}
		gone.Status.Acknowledged, gone.Status.Waiting = &gone.told, []v1alpha1.Note{{Reason: string(plan.DrainGrant)}}
		var r plan.Replica
		if o.observeParts(&group{parts: []*part{gone}}, revision.Group{}, &r); r.Grant.Wanted != paused {
			t.Errorf("paused %t: its group asks for a grant: %t", paused, r.Grant.Wanted)
		}
	}
}
