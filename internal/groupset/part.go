package groupset

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/ptr"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/engine"
	"changeover.dev/changeover/internal/plan"
	"changeover.dev/changeover/internal/pods"
	"changeover.dev/changeover/internal/revision"
)

// group is the PodSets of one ordinal. They outlive its restarts and updates, and so do their Services,
// their claims and any count that an autoscaler has set.
type group struct {
	ordinal int
	// parts are in role order.
	parts []*part
	// incarnation is the highest among the parts. A part with a lower one has yet to be started.
	incarnation int64
	// startable lists the roles that may be started now, at revision.
	startable []revision.Role
	revision  string
	// previous is the revision that a renewal leaves behind.
	previous string
}

// part is one role of one group.
type part struct {
	*v1alpha1.PodSet
	role v1alpha1.RoleName
	told v1alpha1.Directions
	pods []*pods.Pod
}

func (g *group) add(p *part) {
	at, _ := slices.BinarySearchFunc(g.parts, p, func(a, b *part) int { return cmp.Compare(a.role, b.role) })
	g.parts, g.incarnation = slices.Insert(g.parts, at, p), max(g.incarnation, p.told.Incarnation)
}

func (g *group) part(role v1alpha1.RoleName) *part {
	if i := slices.IndexFunc(g.parts, func(p *part) bool { return p.role == role }); i >= 0 {
		return g.parts[i]
	}
	return nil
}

// annotation returns what the parts of the latest incarnation have been told, or "".
func (g *group) annotation(key string) string {
	for _, p := range g.parts {
		if value := p.Annotations[key]; value != "" && p.told.Incarnation == g.incarnation {
			return value
		}
	}
	return ""
}

// started reports whether a part, which may be nil, belongs to the running group.
func (g *group) started(p *part) bool {
	return p != nil && !p.told.Stopped && p.told.Incarnation == g.incarnation && p.DeletionTimestamp == nil
}

// stopping is true from the first of the writes that stop a group, so a crash between them loses nothing.
func (g *group) stopping() bool {
	return slices.ContainsFunc(g.parts, func(p *part) bool { return p.told.Stopped && p.told.Incarnation == g.incarnation })
}

// heard reports whether the part's status reflects its spec and its directions.
func (p *part) heard() bool {
	return p.Status.ObservedGeneration == p.Generation && p.Status.Acknowledged != nil && *p.Status.Acknowledged == p.told
}

// idle reports whether a stopped part has no pods and will create none.
func (p *part) idle() bool { return p.told.Stopped && len(p.pods) == 0 && p.heard() }

func (p *part) atRest() bool {
	return p.heard() && meta.IsStatusConditionFalse(p.Status.Conditions, v1alpha1.ConditionReconciling) &&
		meta.IsStatusConditionFalse(p.Status.Conditions, v1alpha1.ConditionStalled)
}

func (p *part) waitsFor(reason plan.Reason) bool {
	return p.heard() && engine.WaitsFor(&p.Status.Status, reason)
}

// starved looks at the pods too, since status may lag behind them for seconds.
func (p *part) starved() bool {
	size := 1
	if p.Spec.Workers != nil {
		size += int(p.Spec.Workers.Count)
	}
	return p.waitsFor(plan.QuotaExceeded) && len(p.pods) < size*int(ptr.Deref(p.Spec.Replicas, 1))
}

// busy reports whether the part has work that it can do. A cordon alone may last for days, and must not hold a grant.
func (p *part) busy() bool {
	working := meta.FindStatusCondition(p.Status.Conditions, v1alpha1.ConditionReconciling)
	return !p.atRest() && (!p.heard() || working == nil || working.Reason != string(plan.Cordoned))
}

func (p *part) wantsGrant() bool {
	return !p.told.Granted && (p.waitsFor(plan.GrantPending) || p.waitsFor(plan.DrainGrant))
}

// noteGrant adds what the part does under its grant to its group's standing.
func (p *part) noteGrant(g *plan.Grant, inLine bool) {
	held := p.told.Granted || p.Status.Acknowledged != nil && p.Status.Acknowledged.Granted
	g.Held = g.Held || held
	g.Busy = g.Busy || held && (!p.told.Granted || p.busy() || !inLine)
}

func (p *part) noteAsk(g *plan.Grant) {
	g.Wanted = g.Wanted || p.wantsGrant()
	g.Urgent = g.Urgent || p.waitsFor(plan.DrainGrant)
}

// runs reports whether the part's spec has the given templates.
func (p *part) runs(wanted revision.Replica) bool {
	own := revision.OfReplica(&p.Spec.ReplicaSpec)
	return equality.Semantic.DeepEqual(own, wanted) || own.Same(wanted)
}

// fits reports whether the part can serve a role, which may be nil. A PodSet's identity cannot change.
func (p *part) fits(role *revision.Role) bool {
	return role != nil && (role.Identity == v1alpha1.IdentityStable) == (p.Spec.Identity == v1alpha1.IdentityStable)
}

// waits passes on what holds the part back. Waiting for a grant is the GroupSet's own story.
func (p *part) waits() []plan.Wait {
	var waits []plan.Wait
	for _, note := range p.Status.Waiting {
		if reason := plan.Reason(note.Reason); p.heard() && reason != plan.GrantPending && len(waits) < 2 {
			cause := engine.WithoutSkipCommand(note.Message) // the GroupSet's status ends it with its own command
			waits = append(waits, plan.Wait{Replica: note.Replica, Reason: reason, Message: p.Name + ": " + cause, Skip: note.Skip})
		}
	}
	if len(waits) == 0 && !p.wantsGrant() {
		state := "its status does not show its latest change yet"
		if ready := meta.FindStatusCondition(p.Status.Conditions, v1alpha1.ConditionReady); ready != nil && p.heard() {
			state = ready.Message
		}
		waits = append(waits, plan.Wait{Reason: plan.Scaling, Message: p.Name + ": " + state})
	}
	return waits
}
