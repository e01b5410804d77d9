package simulator

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"changeover.dev/changeover/api/v1alpha1"
)

const kueueSeat = "kueue.x-k8s.io/role-hash"

// gangs holds the gang scheduler that the spec names, and whether the cluster lacks it.
type gangs struct {
	gang        string
	uninstalled bool
}

type gangNotes struct {
	// admitted holds, by gang, how many pods of each kind Kueue has admitted.
	admitted map[string]map[string]int
	// disbanded holds the gangs whose last pod has gone.
	disbanded []string
}

func (g *gangs) set(key, value string) bool {
	switch key {
	case "gang":
		g.gang = strings.TrimPrefix(value, "none")
	case "installed":
		g.uninstalled = value == "false"
	default:
		return false
	}
	return true
}

func (t *trial) lacks(group string) bool {
	return t.uninstalled && (strings.HasPrefix(group, "scheduling.") || strings.HasPrefix(group, "kueue."))
}

func (s *settings) addGang(object client.Object) {
	var scheduling **v1alpha1.Scheduling
	switch o := object.(type) {
	case *v1alpha1.PodSet:
		scheduling = &o.Spec.Scheduling
	case *v1alpha1.GroupSet:
		scheduling = &o.Spec.Scheduling
	}
	if s.gang != "" {
		*scheduling = cmp.Or(*scheduling, &v1alpha1.Scheduling{})
		(*scheduling).Gang = &v1alpha1.Gang{Scheduler: v1alpha1.GangScheduler(s.gang), Queue: when(s.gang == "Kueue", "main")}
	}
}

// gangs gives some scripts a gang scheduler from the start, and has some change it on the way.
func (a *author) gangs(lines []string) []string {
	if !a.has("workers") && !a.grouped() || a.has("placementTimeout") || !a.rarely(3) {
		return lines
	}
	schedulers := []string{"gang=Volcano", "gang=Coscheduling", "gang=Native"}
	if !a.has("inPlace") {
		schedulers = append(schedulers, "gang=Kueue", "gang=Kueue")
	}
	if !a.rarely(6) {
		a.maybe(1, schedulers...)
	}
	if a.rarely(3) {
		lines = slices.Insert(lines, 1+a.below(len(lines)), "set "+a.oneOf(append(schedulers, "gang=none")...))
	}
	return lines
}

// gangOf reads a pod as the schedulers do.
func gangOf(pod *corev1.Pod) string {
	if pod.Spec.SchedulingGroup != nil {
		return *pod.Spec.SchedulingGroup.PodGroupName
	}
	return cmp.Or(pod.Annotations["scheduling.k8s.io/group-name"], pod.Labels["scheduling.x-k8s.io/pod-group"], pod.Labels["kueue.x-k8s.io/pod-group-name"])
}

func (t *trial) podGroups() []*unstructured.Unstructured {
	return slices.DeleteFunc(All[*unstructured.Unstructured](t.Server), func(u *unstructured.Unstructured) bool { return u.GetKind() != "PodGroup" })
}

func (t *trial) losePodGroups() {
	for _, group := range t.podGroups() {
		t.Delete(User, group)
	}
}

// gangSize is 0 where the PodGroup is missing.
func (t *trial) gangSize(pod *corev1.Pod) int {
	if total := pod.Annotations["kueue.x-k8s.io/pod-group-total-count"]; total != "" {
		return number(total)
	}
	group := Find[*unstructured.Unstructured](t.Server, gangOf(pod))
	if group == nil {
		return 0
	}
	members, _, _ := unstructured.NestedInt64(group.Object, "spec", "minMember")
	count, _, _ := unstructured.NestedInt64(group.Object, "spec", "schedulingPolicy", "gang", "minCount")
	return int(members + count)
}

func (t *trial) gangMembers(name string) []*corev1.Pod {
	return slices.DeleteFunc(All[*corev1.Pod](t.Server), func(pod *corev1.Pod) bool {
		return gangOf(pod) != name || pod.DeletionTimestamp != nil || finished(pod)
	})
}

// gangFills reports whether a pod's scheduler would try to place it, given room.
func (t *trial) gangFills(pod *corev1.Pod) bool {
	members, size := t.gangMembers(gangOf(pod)), t.gangSize(pod)
	if seats, seat := t.admitted[gangOf(pod)], pod.Annotations[kueueSeat]; seats != nil {
		return count(members, func(p *corev1.Pod) bool { return p.Annotations[kueueSeat] == seat }) <= seats[seat]
	}
	return size > 0 && len(members) >= size
}

// gangFits is the gang schedulers: they place a pod only where its gang fills, and all of that fits. taken includes the pod.
func (t *trial) gangFits(pod *corev1.Pod, taken int64) bool {
	name := gangOf(pod)
	if name == "" {
		return true
	} else if !t.gangFills(pod) || t.admitted[name] != nil {
		return t.gangFills(pod)
	}
	seats := map[string]int{}
	for _, other := range t.gangMembers(name) {
		seats[other.Annotations[kueueSeat]]++
		if needs := usage(other, gpu); other.Spec.NodeName == "" && other.UID != pod.UID {
			if taken += needs.Value(); is(imageOf(other), "huge") {
				return false
			}
		}
	}
	// A gang of a higher priority is left to the preemption of single pods.
	if t.room > 0 && taken > int64(t.room) && *pod.Spec.Priority == 0 {
		return false
	}
	if pod.Annotations[kueueSeat] != "" {
		if t.admitted == nil {
			t.admitted = map[string]map[string]int{}
		}
		t.admitted[name] = seats
	}
	return true
}

// witnessGang judges each write to a gang, and wakes the scheduler for it.
func (t *trial) witnessGang(c Change) {
	switch object := c.Object().(type) {
	case *unstructured.Unstructured:
		if object.GetKind() != "PodGroup" {
			return
		}
		if t.Reschedule(); c.After == nil && c.By == Operator && len(t.gangMembers(object.GetName())) > 0 {
			t.fail("gangs", "PodGroup %s is deleted under its pods", object.GetName())
		}
	case *corev1.Pod:
		name := gangOf(object)
		switch {
		case c.Before == nil && t.gang != "" && name == "" && !IsPuller(object) && !t.blind() && t.Planned != nil:
			t.fail("gangs", "%s is made in no gang", object.Name)
		case name == "":
		case c.After == nil && !slices.ContainsFunc(All[*corev1.Pod](t.Server), func(p *corev1.Pod) bool { return gangOf(p) == name }):
			delete(t.admitted, name)
			// A name holds the time, which only here can stand still for a pod's whole life.
			if object.Spec.NodeName != "" && !t.blind() && t.now.Sub(object.CreationTimestamp.Time) >= time.Second {
				t.disbanded = append(t.disbanded, name)
			}
		case c.Before != nil:
		case slices.Contains(t.disbanded, name) && !t.blind():
			t.fail("gangs", "%s joins the gang of its predecessor", object.Name)
		case len(t.gangMembers(name)) > t.gangSize(object) && !t.blind():
			t.fail("gangs", "%s is made for a gang of %d, which has no seat for it", object.Name, t.gangSize(object))
		default:
			t.Reschedule()
		}
	}
}

// witnessGangsSettled demands that each gang has the size of its pods, unless the API server refuses some, and that each PodGroup has pods.
func (t *trial) witnessGangsSettled() {
	if t.halted || !t.Up() || t.uninstalled {
		return
	}
	_, status := t.object()
	if slices.ContainsFunc(status.Waiting, func(n v1alpha1.Note) bool {
		return slices.Contains([]string{"QuotaExceeded", "CreateRefused", "TemplateRejected"}, n.Reason)
	}) {
		return
	}
	for _, pod := range t.pods {
		if gangOf(pod) == "" || pod.DeletionTimestamp != nil || finished(pod) {
			continue
		}
		if members := len(t.gangMembers(gangOf(pod))); !t.gangFills(pod) || pod.Annotations[kueueSeat] == "" && members != t.gangSize(pod) {
			t.fail("gangs", "%s is one of %d in a gang of %d", pod.Name, members, t.gangSize(pod))
		}
	}
	for _, group := range t.podGroups() {
		if !slices.ContainsFunc(t.pods, func(pod *corev1.Pod) bool { return gangOf(pod) == group.GetName() }) || len(group.GetOwnerReferences()) != 1 {
			t.fail("gangs", "PodGroup %s is left behind", group.GetName())
		}
	}
}

// dissolves reports whether a replica may be stopped for waiting in a gang that has no pod on a node.
func (t *trial) dissolves(r *replica) bool {
	return slices.ContainsFunc(r.pods, func(pod *corev1.Pod) bool {
		return gangOf(pod) != "" && !slices.ContainsFunc(t.gangMembers(gangOf(pod)), func(p *corev1.Pod) bool { return p.Spec.NodeName != "" })
	})
}

// printGangs leaves out the gangs' names, which hash the time. A pod that has no node is in brackets.
func (t *trial) printGangs() {
	printed := map[string]bool{}
	for _, pod := range t.pods {
		if name := gangOf(pod); name != "" && !printed[name] {
			var names []string
			for _, member := range t.gangMembers(name) {
				names = append(names, cmp.Or(when(member.Spec.NodeName == "", "("+member.Name+")"), member.Name))
			}
			printed[name] = true
			t.print("gang of %d: %s", t.gangSize(pod), strings.Join(names, " "))
		}
	}
	t.print("%d gangs, %d PodGroups", len(printed), len(t.podGroups()))
}
