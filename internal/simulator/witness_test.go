package simulator

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"changeover.dev/changeover/api/v1alpha1"
)

// witness judges the promises from the pods, the script's settings and the calls that the application has received.
// It reads no plan and no memory. This file finds out what each write means; each promise_*_test.go judges one family.
type witness struct {
	watching bool
	// pods and roleSets are one write behind the API server while that write is judged.
	pods     []*corev1.Pod
	roleSets []*v1alpha1.PodSet
	byPod    map[types.UID]*podNotes
	// counted is the latest census, and noted the last one that notes were taken of.
	counted, noted     *level
	countedAt, notedAt time.Time

	lastPodChange, lastEdit, lastReturn time.Time
	// lastRetirement is when a role last stopped a replica that the user has named.
	lastRetirement time.Time
	// These hold for the rest of the trial: a wait has been skipped, the memory spoiled, a revision deleted, or a borrowed count overruled.
	waived, forgetful, revisionLost, overruled bool
	// These hold until the next rest: a drain has been asked for, the highest count, and which roles have been added or removed.
	drained      bool
	largestCount int
	recast       [3]bool
	// unlisted says that an edit has taken an ordinal out of remove again.
	unlisted bool
	// had holds the count that each role of a running group last had Ready, and autoscaled what an autoscaler has set.
	had        map[string]int
	autoscaled map[types.UID]int
	// removed lists the interchangeable replicas that the operator has removed.
	removed []string

	guardNotes
	revisionNotes
	groupNotes
	progressNotes
	trialNotes
	trafficNotes
	gangNotes
}

// podNotes is a pod's past.
type podNotes struct {
	// doomed pods have had their replica or group stopped. A forfeit one may be restarted for a failure of its replica or group.
	doomed, forfeit bool
	forfeitAt       time.Time
	// culled pods were stopped for being broken, with no budget to pay for it.
	culled bool
	// preempts says that the scheduler has found no room for it, and makes some.
	preempts bool
	// wasWhole says that its group has been whole, and wasSurelyWhole that it has by any reading.
	wasReady, wasWhole, wasSurelyWhole bool
	// asked and lastAsked are when a drain first and last asked for the pod.
	asked, lastAsked time.Time
	// left is when it was taken out of its Services for an update in place.
	left time.Time
	// evictionAsked says that more than a cordon has.
	evictionAsked bool
	// hooked says that beforeStop hooks have been sent, and shed that they have not been undone. passed lists those that have passed.
	hooked, shed bool
	passed       []string
}

func newWitness() witness {
	return witness{
		byPod: map[types.UID]*podNotes{}, had: map[string]int{}, autoscaled: map[types.UID]int{},
		guardNotes: guardNotes{
			passedIn: map[string]int{}, roleDisruptedIn: map[string]int{}, told: map[string][]string{},
			lastHook: map[string]time.Time{}, zonesDown: map[string]takenFrom{}, owedUndo: map[string]bool{},
		},
		revisionNotes: revisionNotes{histories: map[string]*history{}, places: map[string]*place{}, shares: map[string]*updatedShare{}},
		groupNotes:    groupNotes{turns: map[string]bool{}, shapes: map[string]shape{}},
		trialNotes:    newTrialNotes(),
	}
}

func (t *trial) notes(pod *corev1.Pod) *podNotes {
	if t.byPod[pod.UID] == nil {
		t.byPod[pod.UID] = &podNotes{}
	}
	return t.byPod[pod.UID]
}

func (t *trial) anyPod(r *replica, holds func(*podNotes) bool) bool {
	return slices.ContainsFunc(r.pods, func(pod *corev1.Pod) bool { return pod.DeletionTimestamp == nil && holds(t.notes(pod)) })
}

func (t *trial) eachPod(r *replica, note func(*podNotes)) {
	for _, pod := range r.pods {
		note(t.notes(pod))
	}
}

func (t *trial) forfeit(r *replica) bool {
	return t.anyPod(r, func(n *podNotes) bool { return n.forfeit && !n.doomed })
}

// unseen counts the pods whose changes by others have yet to reach the operator's cache, and reports whether
// a change to anything else has. The operator's own writes are never an excuse.
func (t *trial) unseen() (pods int, others bool) {
	var names []string
	for _, c := range t.Unseen() {
		_, isPod := c.Object().(*corev1.Pod)
		_, isNode := c.Object().(*corev1.Node)
		_, isQuota := c.Object().(*corev1.ResourceQuota)
		switch {
		case c.By == Operator || isQuota || isNode && c.Before == nil:
		case !isPod:
			others = true
		case !slices.Contains(names, c.Object().GetName()):
			names = append(names, c.Object().GetName())
		}
	}
	return len(names), others
}

// blind reports whether the operator lacks any change of someone else's.
func (t *trial) blind() bool {
	pods, others := t.unseen()
	return pods > 0 || others
}

// lagging reports whether it does so for longer than an event takes.
func (t *trial) lagging() bool { return !t.Up() || t.now.Before(t.lagEnds) && t.blind() }

// shaken reports whether the operator may be finishing what it had decided and stored before it was interrupted.
func (t *trial) shaken() bool { return t.now.Sub(t.interrupted) <= retryMax+time.Second }

func track[T client.Object](sorted []T, c Change) []T {
	if after, exists := c.After.(T); exists {
		return put(sorted, after)
	}
	return drop(sorted, c.Before.GetName())
}

func (t *trial) witnessChange(c Change) {
	t.witnessWrite()
	if t.witnessPuller(c) {
		return
	}
	t.witnessAdoption(c)
	if c.By == Operator {
		t.witnessSpecUntouched(c)
	}
	t.witnessGang(c)
	t.witnessExpansion(c)
	if isTop := c.After != nil && c.After.GetName() == "web" && memoriesOf(c.After) != nil; isTop && c.By == Operator {
		if t.witnessClaims(); t.forgetful {
			t.witnessRollback() // a set that is applied anew may find its verdict, and act on it in the pass that stores it
		}
	} else if isTop && c.Before == nil && t.watching {
		t.noteRecreation()
	}
	switch object := c.Object().(type) {
	case *corev1.Pod:
		deed := deedOf(c)
		t.traceDeed(c, deed, object)
		t.noteLoss(c)
		if t.watching {
			t.witnessDeed(c, deed, object)
		}
		t.notes(object).wasReady = t.notes(object).wasReady || serves(object)
		t.pods, t.counted, t.lastPodChange = track(t.pods, c), nil, t.now
		t.witnessVersion(object)
	case *v1alpha1.PodSet:
		before, _ := c.Before.(*v1alpha1.PodSet)
		if !t.grouped() || c.After != nil && before != nil && before.Generation == object.Generation && same(before.Annotations, object.Annotations) {
			if t.byRole && !t.role(object.Labels[v1alpha1.LabelRole]).present && emptied(object) {
				t.roleSets, t.counted = track(t.roleSets, c), nil
			}
			return
		}
		if before != nil && t.watching {
			t.witnessDirections(before, object)
		}
		t.roleSets, t.counted = track(t.roleSets, c), nil
	default:
		if c.By == Operator && c.Before != nil {
			t.witnessLoan(c)
		}
	}
}

// witnessLoan follows the temporary replica of a StatefulSet or ReplicaSet.
func (t *trial) witnessLoan(c Change) {
	switch had, has := c.Before.GetAnnotations()[v1alpha1.AnnotationSurge] != "", c.Object().GetAnnotations()[v1alpha1.AnnotationSurge] != ""; {
	case has && !had:
		t.trace("borrow", c.After.GetName())
		t.witnessGrowth(t.census(), "a temporary replica")
	case had && !has:
		t.trace("return", c.After.GetName())
		t.lastReturn = when(c.Before.GetGeneration() != c.After.GetGeneration() && !t.blind(), t.now)
	}
}

// witnessDirections takes the write that tells a role's PodSet to stop its pods as the stop of those pods.
func (t *trial) witnessDirections(before, after *v1alpha1.PodSet) {
	stops := before.Annotations[v1alpha1.AnnotationStopped] == "" && (after.Annotations[v1alpha1.AnnotationStopped] != "" ||
		before.Annotations[v1alpha1.AnnotationIncarnation] != after.Annotations[v1alpha1.AnnotationIncarnation])
	for _, l := range t.census().withRoles() {
		if l.name == before.Name && stops && l.group.live {
			t.witnessStop(l.group, "remove")
		} else if l.name == before.Name && stops && t.scope != "Group" && slices.ContainsFunc(l.group.pods, finished) {
			delete(t.places, l.name) // only the rollout stops such a group, so this is no restart
		}
	}
}

func (t *trial) witnessDeed(c Change, deed string, pod *corev1.Pod) {
	top := t.census()
	r, ours := top.leafOf(pod), c.By == Operator
	if t.witnessNeighbours(c, deed, r); deed == "leave" {
		t.notes(pod).left = t.now
	}
	if ours && (deed == "create" || deed == "ungate" || deed == "patch") {
		t.witnessGain(top, pod)
	} else if ours && deed == "remove" && t.kind == "StatefulSet" && r != nil {
		t.witnessHandover(top, r)
	}
	switch {
	case deed == "ungate" && t.steer:
		t.witnessGrowth(top, pod.Name)
	case deed == "create" && ours:
		t.witnessCreate(top, r, pod)
	case deed == "stand-in":
		t.witnessStandIn(top, pod)
	case r == nil:
	case deed == "ungate" && (t.gates || t.kind == "ReplicaSet" && t.drain != ""):
		t.witnessGrowth(top, pod.Name)
	case deed == "detach":
		t.fail("neighbours", "%s is taken out of its ReplicaSet, so that its Deployment counts one fewer", r.name)
	case deed == "patch" && !r.has(v1alpha1.AnnotationInPlace):
		t.fail("unasked", "%s is changed in place without leaving its Services", r.name)
	case deed == "evict":
		t.witnessEviction(r, c.Before.(*corev1.Pod))
		t.witnessLoss(r, pod)
	case deed == "remove" && c.By == Kubernetes && t.lastReturn.Equal(t.now) && t.lastEdit.Before(t.now) && r.available && (t.steer || !t.main.stable):
		t.witnessFloor(r, min(top.floor(), top.wanted-1), isAvailable)
	case deed == "remove" && c.By == Kubernetes && t.kind == "Deployment" && t.steer && r.ready:
		t.witnessOwnersRemoval(r)
	case ours && (deed == "remove" || deed == "clear" || deed == "leave"):
		t.witnessStop(t.stoppedWith(r, pod, deed), deed)
	case deed == "remove" || !ours && c.After != nil && (finished(pod) || crashLoops(pod)):
		t.witnessLoss(r, pod)
	}
}

func crashLoops(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.ContainerStatuses, func(s corev1.ContainerStatus) bool {
		return s.State.Waiting != nil && s.State.Waiting.Reason == "CrashLoopBackOff"
	})
}

// stoppedWith returns what goes with a pod: its replica, or its whole group.
func (t *trial) stoppedWith(r *replica, pod *corev1.Pod, deed string) *replica {
	group := r.level.group
	switch {
	case group == nil || !r.live || finished(pod):
		return r
	case deed == "clear":
		return cmp.Or(when(t.byRole, r), group)
	case !r.complete || t.forfeit(r) || !r.needed() || t.dissolves(r):
		return r
	default:
		return cmp.Or(when(t.byRole, r), group)
	}
}

// witnessLoss notes what a pod that fails or is taken by others may take with it.
func (t *trial) witnessLoss(r *replica, pod *corev1.Pod) {
	if t.notes(pod).doomed {
		return
	}
	// A crash loop gives the place to the rollout, and an operator that was interrupted may have admitted its update already.
	if crashesAgain := finished(pod) && t.now.Sub(pod.CreationTimestamp.Time) < 10*time.Minute; !crashLoops(pod) && !crashesAgain && t.Up() && !t.shaken() {
		t.notePlaceLost(r)
	} else if _, _, name := t.unitOf(r.level, r.ordinal); crashesAgain && t.after {
		delete(t.places, name)
	}
	if group := r.level.group; group != nil {
		for _, role := range when(crashLoops(pod) && !t.byRole, group.roles) {
			if p := t.places[role.name]; p != nil {
				p.lostSound = false // the whole group is broken, also where another of its pods was lost first
			}
		}
		if delete(t.turns, group.name); t.scope == "Group" {
			r = group
		}
	}
	if r.roles != nil || r.level.role.workers > 0 && t.scope != "Pod" {
		t.eachPod(r, func(n *podNotes) { n.forfeit, n.forfeitAt = true, cmp.Or(n.forfeitAt, t.now) })
	}
}

func (t *trial) witnessAsking(pod *corev1.Pod) {
	if t.drained, t.notes(pod).lastAsked = true, t.now; t.notes(pod).asked.IsZero() {
		t.notes(pod).asked = t.now
	}
}

// witnessCreate judges a new pod. r is the replica that it joins, or nil.
func (t *trial) witnessCreate(top *level, r *replica, pod *corev1.Pod) {
	l := top.levelOf(pod)
	if l == nil {
		t.fail("unasked", "%s is made for a PodSet that does not exist", pod.Name)
		return
	}
	t.notes(pod).forfeit = r != nil && t.forfeit(r) || l.group != nil && t.scope == "Group" && t.forfeit(l.group)
	if r != nil {
		t.witnessRevisionOfPart(r, pod)
		t.eachPod(r, func(n *podNotes) { n.doomed = n.doomed && t.scope != "Pod" && l.group != nil }) // a stop that was cut short is given up
		return
	}
	if l.group != nil && !t.holdsRoom(l.group) {
		t.witnessGrowth(top, l.group.name)
	}
	t.witnessGrowth(l, pod.Name)
	t.witnessName(l, pod)
	t.witnessRevision(l, pod)
	t.witnessGrownShape(l, pod)
	t.witnessSurgeInOrder(l, pod)
}

// witnessStop judges the first write that removes a replica or a group, clears it, or takes it out of its Services.
func (t *trial) witnessStop(r *replica, deed string) {
	underWay := r.has(v1alpha1.AnnotationCleared) || r.has(v1alpha1.AnnotationInPlace)
	// A group may yet recover during its grace period, so until that is over only the budget can pay for its stop.
	inGrace := r.roles != nil && !underWay && !t.anyPod(r, func(n *podNotes) bool { return n.forfeit && t.now.Sub(n.forfeitAt) >= t.gracePeriod })
	failed := t.forfeit(r) && !inGrace || r.roles == nil && !r.complete
	// A StatefulSet is about to delete a pod outside its range anyway.
	outOfRange := t.kind == "StatefulSet" && deed == "clear" && !r.needed()
	if r.live && r.level.group != nil && (slices.Contains(r.level.listed, r.ordinal) || t.unlisted && !r.needed()) {
		t.lastRetirement, t.lastLoss = t.now, t.now
	}
	if r.live && !underWay && !failed && !outOfRange {
		if r.available && !t.hooked(r) {
			t.witnessBeginning(r, deed == "clear", len(t.beforeStop)+len(t.afterReady) > 0 && t.shaken())
		}
		t.witnessBudget(r, deed == "clear")
		if !t.blind() {
			t.witnessLastWords(r)
		}
		if deed != "clear" && !t.givesBack(r) && !t.dissolves(r) {
			t.witnessUpdate(r)
		}
	}
	if deed == "clear" && len(t.beforeStop)+len(t.afterReady) > 0 {
		t.eachPod(r, func(n *podNotes) { n.hooked = true }) // it has paid for its slot until its afterReady hooks have run
	}
	restarts := failed && t.scope != "Pod" && (!r.ready || r.level.group == nil) && (!t.after || !slices.ContainsFunc(r.pods, crashLoops)) // after lets an update take what is broken
	t.notePlaceStopped(r, deed == "clear" || restarts && !t.mendedByUpdate(r))
	// A replica that lacks a pod under scope Pod keeps its others.
	if deed == "remove" && (r.roles != nil || t.scope != "Pod" || !slices.ContainsFunc(r.pods, finished)) {
		if t.eachPod(r, func(n *podNotes) { n.doomed = true }); !r.level.stable && !failed && r.live && r.level.group == nil {
			t.removed = append(t.removed, r.name)
		}
	}
	t.counted = nil
}

// witnessEdit follows a change of the settings. was is the census under the former ones.
func (t *trial) witnessEdit(before *settings, was *level) {
	t.noteOvertaken(before, was)
	t.lastEdit, t.largestCount, t.counted = t.now, max(t.largestCount, before.main.replicas, t.main.replicas), nil
	for i := range t.roles {
		t.recast[i] = t.watching && (t.recast[i] || before.roles[i].present != t.roles[i].present)
		if t.roles[i].replicas != autoscaled && before.roles[i].replicas == autoscaled {
			clear(t.autoscaled)
		}
	}
	t.unlisted = t.unlisted || slices.ContainsFunc(before.listed, func(ordinal int) bool { return !slices.Contains(t.listed, ordinal) })
	clear(t.turns)
	if turns, _ := was.budget(was.wanted); t.watching {
		t.mostTurns = max(t.mostTurns, turns)
	}
	t.lingering = nil
	t.noteShapes(before, was)
	t.noteShares(before, was)
	t.noteRevisions(t.census())
}

// witnessMoment comes whenever all have done what they mean to do.
func (t *trial) witnessMoment() {
	if t.halted {
		return
	}
	t.takeNotes()
	t.witnessProgress(t.census())
	t.witnessTraffic(t.census())
}

// takeNotes also comes before each of the operator's passes, which may follow on a change within the moment.
func (t *trial) takeNotes() {
	if t.noted == t.census() && t.notedAt.Equal(t.now) {
		return
	}
	t.noteGroups(t.census())
	top := t.census()
	t.noteRevisions(top)
	t.noteReturns(top)
	t.noteTrial(top)
	t.measure(top)
	t.noted, t.notedAt = top, t.now
}
