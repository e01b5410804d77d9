package simulator

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"changeover.dev/changeover/api/v1alpha1"
)

// trialNotes follow a revision on trial. Status claims a step, a verdict and a last good revision. The witness accepts each claim
// only where the pods and the script bear it out, and then holds the operator to it.
type trialNotes struct {
	// spec is what the script has written. In a rollback the trial's own settings are those of the last good revision, so
	// that every other promise judges it as the edit that it stands for.
	spec settings
	// specs holds what was written by each generation and each hash of a template, and revisions the same by each name in status.
	specs, revisions map[string]settings
	good             string
	// formerCounts holds what each role had before an edit changed its count together with a template.
	formerCounts map[string]int
	attempt
	// promoted holds the last step that a promotion names, and aborted and retried the revisions of commands that have yet to take effect.
	promoted         map[string]int
	aborted, retried map[string]bool
	// peak is the most places that the spec's version has had in this attempt, and found how many it had as that began.
	peak, found int
	// strays is how many of those were groups in which an abandoned revision had left only some of its roles.
	strays int
	// opened is how many the rollout had given it, or made room for, when it failed.
	opened int
	// halting says that the last pass was under the hold of a failure.
	halting bool
}

// attempt is one try at one revision.
type attempt struct {
	revision string
	passed   int
	// reached is when the step first had its replicas, and scraped says that a new one has shown its metrics since.
	reached time.Time
	scraped bool
	failure *v1alpha1.Note
	// looped says that a new replica has crashed, and down is since when one has not served. longestDown is the most that has come to.
	looped      bool
	down        time.Time
	longestDown time.Duration
	// rationed says that a quota may have kept its pods from being made.
	rationed bool
}

func newTrialNotes() trialNotes {
	return trialNotes{
		specs: map[string]settings{}, revisions: map[string]settings{}, promoted: map[string]int{}, aborted: map[string]bool{}, retried: map[string]bool{},
		formerCounts: map[string]int{},
	}
}

func (s *settings) anyImage(behaviour string) bool {
	return is(s.main.image, behaviour) || slices.ContainsFunc(s.roles[:], func(r role) bool { return r.present && is(r.image, behaviour) })
}

func (s *settings) faulty() bool { return s.anyImage("faulty") }

func (t *trial) revisionOf(version string) string {
	for _, name := range slices.Sorted(maps.Keys(t.revisions)) {
		if s := t.revisions[name]; s.version() == version {
			return name
		}
	}
	return ""
}

func (t *trial) versionOf(revision string) string {
	s, known := t.revisions[revision]
	return when(known, s.version())
}

// noteSpec comes after the objects have been written.
func (t *trial) noteSpec(objects []client.Object) {
	another := t.spec.version() != t.settings.version()
	if t.settings.version() == t.versionOf(t.good) {
		clear(t.formerCounts)
	}
	seen := t.lastSeenSpec()
	for i, was := range seen.roles {
		_, known := t.formerCounts[was.name]
		if seen.version() != t.settings.version() && !known && t.settings.version() != t.versionOf(t.good) && was.replicas != t.roles[i].replicas && was.replicas > 0 {
			t.formerCounts[was.name] = was.replicas
		}
	}
	if t.spec, t.counted = t.settings, nil; another {
		t.found = count(t.census().replicas, t.holdsPlace)
		t.strays = count(t.census().replicas, func(r *replica) bool { return t.byRole && t.holdsPlace(r) && !r.updated })
		t.peak = t.found + count(t.census().replicas, func(r *replica) bool { // a place whose pod is stopping returns on what it ran
			return r.level.stable && r.needed() && !t.holdsPlace(r) && slices.ContainsFunc(r.pods, t.marksTrial)
		})
	}
	if t.ours() {
		t.noteGeneration()
	} else {
		t.specs[hashOf(new(field(objects[1], "Spec").FieldByName("Template").Interface().(corev1.PodTemplateSpec)))] = t.spec
	}
}

// lastSeenSpec is the one that the operator compares an edit with. To it, all edits since are one.
func (t *trial) lastSeenSpec() settings {
	if t.grouped() && len(t.specs) > 0 {
		_, status := t.object()
		if seen, known := t.specs[strconv.FormatInt(status.ObservedGeneration, 10)]; known {
			return seen
		}
	}
	return t.spec
}

func (t *trial) noteGeneration() {
	object, _ := t.object()
	t.specs[strconv.FormatInt(object.GetGeneration(), 10)] = t.spec
}

func (t *trial) witnessOrder(verb string, c v1alpha1.Command) {
	switch verb {
	case "promote":
		t.promoted[c.Revision] = max(t.promoted[c.Revision], c.Step, when(c.Step == 0, t.passed+1), when(c.Full, math.MaxInt))
	case "abort":
		t.aborted[c.Revision] = true
	default:
		t.retried[c.Revision] = true
	}
}

// witnessClaims judges a status that the operator has stored.
func (t *trial) witnessClaims() {
	_, status := t.object()
	p, key := t.progress(), strconv.FormatInt(status.ObservedGeneration, 10)
	if !t.ours() {
		first, _, _ := strings.Cut(p.UpdateRevision, ",")
		key = first[strings.LastIndex(first, "-")+1:]
	}
	if s, known := t.specs[key]; known && p.UpdateRevision != "" {
		t.revisions[p.UpdateRevision] = s
	}
	claim := cmp.Or(p.Canary, &v1alpha1.CanaryStatus{})
	// A retry comes first, since its steps may all end in the plan that obeys it.
	if t.failure != nil && cmp.Or(p.UpdateRevision, t.revision) == t.revision && (claim.Failure == nil || int(claim.Step) <= t.passed) {
		if !t.retried[t.revision] && !t.forgetful {
			t.fail("verdict", "%s has failed, and goes on without a retry", t.versionOf(t.revision))
		}
		t.beginAttempt(t.revision)
	}
	if p.CurrentRevision != t.good && p.CurrentRevision != "" {
		t.witnessGood(p.CurrentRevision)
	}
	if p.UpdateRevision != t.revision && p.UpdateRevision != "" {
		t.beginAttempt(p.UpdateRevision)
	}
	for t.passed < min(int(claim.Step)-1, len(t.stepsTaken())) {
		t.witnessPassedStep()
	}
	if t.passed >= int(claim.Step) && p.Canary != nil {
		if t.passed = int(claim.Step) - 1; !t.forgetful && !t.retried[t.revision] {
			t.fail("step", "%s goes back to step %d", t.versionOf(t.revision), claim.Step)
		}
	}
	if claim.Failure != nil && t.failure == nil {
		t.witnessVerdict(claim.Failure)
	}
	t.failure = claim.Failure
}

func (t *trial) beginAttempt(revision string) {
	t.attempt = attempt{revision: revision}
	t.noteTrial(t.census())
}

// witnessGood demands that the last good revision has passed its steps. One that never had a Ready replica is nothing to keep.
func (t *trial) witnessGood(revision string) {
	h := t.history(t.census())
	for revision == t.revision && t.failure == nil && t.passed < len(t.stepsTaken()) && h.proven[t.versionOf(t.good)] {
		t.witnessPassedStep() // the last steps may end with the rollout
	}
	passed := revision == t.revision && t.failure == nil && t.passed >= len(t.stepsTaken()) || t.promoted[revision] >= len(t.stepsTaken())
	if t.judged() && !passed && !t.forgetful && t.largestCount > 0 && h.proven[t.versionOf(t.good)] && t.versionOf(t.good) != t.versionOf(revision) {
		t.fail("good", "%s becomes the last good revision without having passed its steps", t.versionOf(revision))
	}
	if t.good = revision; t.main.replicas == 0 && t.judged() {
		clear(h.proven) // no replica has shown that it works, so it is nothing to keep
	}
	clear(t.formerCounts)
}

func (t *trial) witnessPassedStep() {
	s, version := t.stepsTaken()[t.passed], t.revisions[t.revision]
	switch name := "step " + strconv.Itoa(t.passed+1) + " of " + version.version(); {
	case t.promoted[t.revision] > t.passed || t.blind() || t.forgetful:
	case s.hold == "Manual":
		t.fail("step", "%s ends without a promotion", name)
	case t.reached.IsZero():
		t.fail("step", "%s ends without its replicas", name)
	case t.now.Sub(t.reached) < duration(cmp.Or(s.hold, "0s")):
		t.fail("step", "%s ends %s after it had its replicas", name, t.now.Sub(t.reached))
	case t.analysis && !t.scraped:
		t.fail("step", "%s ends without a reading of its metrics", name)
	case t.analysis && !t.grouped() && version.faulty() && !is(t.versionOf(t.good), "faulty"):
		t.fail("step", "%s passes its analysis", name)
	}
	t.passed, t.reached, t.scraped = t.passed+1, time.Time{}, false
	t.noteTrial(t.census())
}

// witnessVerdict demands a cause for each failure.
func (t *trial) witnessVerdict(failure *v1alpha1.Note) {
	top := t.census()
	t.opened = top.most - count(top.replicas, func(r *replica) bool {
		return r.available && !t.holdsPlace(r) && !t.leaving(r) && (!top.stable || r.needed())
	})
	version, deadline := t.revisions[t.revision], duration(cmp.Or(t.progressDeadline, "10m"))
	if !map[string]bool{
		"Aborted": t.aborted[t.revision], "AnalysisFailed": version.faulty(), "CrashLooping": t.looped,
		"ProgressDeadlineExceeded": t.longestDown >= deadline-time.Second || t.rationed || version.anyImage("rejected") || t.prePull && version.anyImage("absent"),
	}[failure.Reason] && !t.blind() {
		t.fail("verdict", "%s has done nothing wrong, and fails: %s", version.version(), failure.Message)
	}
}

func (t *trial) witnessScrape(pod *corev1.Pod) {
	t.scraped = t.scraped || !t.reached.IsZero() && t.isNew(pod)
}

// isNew reports whether a pod is one that the revision in status would make.
func (t *trial) isNew(pod *corev1.Pod) bool { return t.isOf(t.revision, pod) }

func (t *trial) isOf(revision string, pod *corev1.Pod) bool {
	s := t.revisions[revision]
	return pod.Labels[versionLabel] == cmp.Or(s.role(pod.Labels[v1alpha1.LabelRole]), &s.main).version()
}

// given is how many of so many places the steps so far give to the new revision.
func (t *trial) given(count int) (places int) {
	if t.passed >= len(t.stepsTaken()) && t.revision == t.revisionOf(t.spec.version()) || len(t.stepsTaken()) == 0 {
		return count
	}
	for _, s := range t.stepsTaken()[:1+when(t.revision == t.revisionOf(t.spec.version()), t.passed)] {
		places = max(places, share100(s.replicas, count, math.Ceil))
	}
	return min(places, count)
}

// needs is the fewest of those with which a step may begin its hold. Old replicas may have to stay, for traffic or to be compared with.
func (t *trial) needs(top *level) int {
	if t.traffic {
		return 1
	}
	return max(1, min(t.given(top.wanted), top.wanted-when(t.analysis, 1)))
}

func (t *trial) noteTrial(top *level) {
	if !t.judged() {
		return
	}
	wholly := func(r *replica) bool {
		return r.serving && !slices.ContainsFunc(r.pods, func(pod *corev1.Pod) bool { return serves(pod) && !t.isNew(pod) })
	}
	if t.reached.IsZero() && count(top.replicas, wholly) >= t.needs(top) {
		t.reached = t.now
	}
	t.rationed = t.rationed || t.quota > 0
	down := false
	for _, r := range top.leaves() {
		if slices.ContainsFunc(r.pods, t.isNew) {
			down, t.looped = down || !r.ready, t.looped || slices.ContainsFunc(r.pods, crashLoops) || slices.ContainsFunc(r.pods, finished)
		}
	}
	// The only one that was down may be between two pods.
	down = down || !t.down.IsZero() && !slices.ContainsFunc(t.pods, func(pod *corev1.Pod) bool { return t.isNew(pod) && t.marksTrial(pod) })
	since := cmp.Or(t.down, t.now)
	t.down, t.longestDown = when(down, since), max(t.longestDown, t.now.Sub(since))
	t.peak = max(t.peak, count(top.replicas, t.holdsPlace))
}

// onTrial reports whether the spec asks for another version than the last good one.
func (t *trial) onTrial() bool {
	return t.steer && t.versionOf(t.good) != t.spec.version() && t.history(t.census()).proven[t.versionOf(t.good)]
}

func (t *trial) failed() bool { return t.failure != nil && t.versionOf(t.revision) == t.spec.version() }

func (t *trial) stepping() bool {
	return len(t.stepsTaken()) > 0 && t.versionOf(t.good) != t.settings.version() && (t.passed < len(t.stepsTaken()) || t.versionOf(t.revision) != t.spec.version())
}

// marksTrial reports whether a pod is of the spec's version, and not one that the last good revision has too.
func (t *trial) marksTrial(pod *corev1.Pod) bool {
	name, good, version := pod.Labels[v1alpha1.LabelRole], t.revisions[t.good], pod.Labels[versionLabel]
	was, is := cmp.Or(good.role(name), &good.main), cmp.Or(t.spec.role(name), &t.spec.main)
	if name != "" && !was.present {
		return is.present && version == is.version() && !t.byRole // by role, one that is added starts in all groups at once
	}
	return version == is.version() && (name == "" || is.present) && version != was.version()
}

// holdsPlace leaves out a stable workload's temporary replicas, and an interchangeable one that a drain replaces.
func (t *trial) holdsPlace(r *replica) bool {
	stays := r.level.stable && r.needed() || !r.level.stable && !t.leaving(r) && !r.has(v1alpha1.AnnotationDetached)
	// An abandoned revision may have one role as the spec does.
	abandoned := r.roles != nil && !t.byRole && slices.ContainsFunc(r.pods, func(pod *corev1.Pod) bool {
		return pod.DeletionTimestamp == nil && pod.Labels[versionLabel] != t.spec.role(pod.Labels[v1alpha1.LabelRole]).version() && !t.isOf(t.good, pod)
	})
	return r.live && stays && !abandoned && slices.ContainsFunc(r.pods, func(pod *corev1.Pod) bool { return pod.DeletionTimestamp == nil && t.marksTrial(pod) })
}

// witnessGain judges the write by which the operator starts a pod, or updates one in place.
func (t *trial) witnessGain(top *level, pod *corev1.Pod) {
	// A paused Deployment can supply no other pods than those that it makes.
	if !t.onTrial() || !t.marksTrial(pod) || t.blind() || t.forgetful || t.kind == "Deployment" && t.paused && count(top.replicas, func(r *replica) bool { return r.live && len(r.pods[0].Spec.SchedulingGates) == 0 }) < top.wanted {
		return
	}
	if left := t.notes(pod).left; t.kind == "StatefulSet" && !left.IsZero() && !t.lastLoss.Before(left) {
		return // a lost pod has returned on the newest revision, beside the update in place that had begun
	}
	r, ordinal := top.leafOf(pod), ordinalOf(pod)
	if l := top.levelOf(pod); l != nil && l.group != nil {
		r, ordinal = l.group, l.group.ordinal
	}
	if r != nil && t.holdsPlace(r) || top.stable && top.rank(max(0, slices.Index(t.members(), pod.Labels["member"])), ordinal) < 0 {
		return
	}
	places, most := 1+count(top.replicas, t.holdsPlace), max(t.peak, t.given(top.wanted), t.given(top.most))
	if t.stepping() && places > most+t.strays {
		t.fail("share", "%s gives %s %d places, and step %d gives it %d", pod.Name, t.spec.version(), places, t.passed+1, most)
	}
	if t.failed() && places > max(t.peak, t.opened) {
		t.fail("failed", "%s gives %s %d places, although it has failed", pod.Name, t.spec.version(), places)
	}
}

// witnessHandover judges the removal of a StatefulSet's pod that serves, since Kubernetes makes the next one on the newest revision.
func (t *trial) witnessHandover(top *level, r *replica) {
	gone := top.wanted - count(top.replicas, func(r *replica) bool { return r.live && r.needed() })
	places := 1 + gone + count(top.replicas, t.holdsPlace)
	if t.onTrial() && t.stepping() && r.ready && r.needed() && !r.updated && !t.blind() && !t.forgetful && !t.drained && t.lastLoss.Before(epoch) && places > t.given(top.wanted) {
		t.fail("share", "taking %s gives %s %d places, and step %d gives it %d", r.name, t.spec.version(), places, t.passed+1, t.given(top.wanted))
	}
}

// followVerdict makes the settings those of the last good revision while the spec's is rolled back. It reports whether that changes them.
func (t *trial) followVerdict() bool {
	aim, version := t.spec, t.settings.version()
	if good, known := t.revisions[t.good]; known && t.failed() && t.progress().Canary != nil && t.progress().Canary.Phase == v1alpha1.CanaryRolledBack {
		aim.main.image, aim.main.size = good.main.image, good.main.size
		for i := range aim.roles {
			r, was := &aim.roles[i], good.roles[i]
			r.image, r.size, r.present = was.image, was.size, was.present
			if count, changed := t.formerCounts[r.name]; changed {
				r.replicas = count
			}
		}
	}
	t.settings = aim
	return version != aim.version()
}

// witnessTrialAtRest checks a trial that nothing but a person can move on.
func (t *trial) witnessTrialAtRest() {
	top := t.census()
	if t.halted || !t.Up() || !t.onTrial() || t.paused || t.frozen || t.forgetful || t.room+t.quota > 0 {
		return
	}
	places := count(top.replicas, t.holdsPlace)
	switch {
	case t.failed() && t.onFailure == "Rollback" && !t.revisionLost && !t.troubledForGood():
		if i := slices.IndexFunc(top.replicas, func(r *replica) bool { return r.live && !r.updated }); i >= 0 || count(top.replicas, isAvailable) != top.wanted {
			t.fail("rollback", "it rests with %d of %d available, and %d places on %s", count(top.replicas, isAvailable), top.wanted, places, t.spec.version())
		}
		t.witnessNoSplit()
	case t.state() == "PromotionPending" && !top.stable && places > t.given(top.wanted) && t.largestCount > t.main.replicas && places > t.found:
		t.fail("share", "after a scale-in %s rests with %d places, and its step gives %d", t.spec.version(), places, t.given(top.wanted))
	}
}

func (t *trial) troubledForGood() bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(t.troubles)), t.troubled)
}

// witnessSpecUntouched judges a write of the operator's. Only a drain may borrow a replica.
func (t *trial) witnessSpecUntouched(c Change) {
	_, isPod := c.Object().(*corev1.Pod)
	if !isPod && c.Before != nil && c.After != nil && slices.Contains(t.members(), c.After.GetName()) && c.Before.GetGeneration() != c.After.GetGeneration() &&
		c.Before.GetAnnotations()[v1alpha1.AnnotationSurge] == c.After.GetAnnotations()[v1alpha1.AnnotationSurge] && t.judged() {
		t.fail("rollback", "the operator edits the spec of %s %s", kindOf(c.After), c.After.GetName())
	}
}

// nothingToCompare reports whether no replica can serve on the last good revision beside a new one.
func (t *trial) nothingToCompare() bool {
	top := t.census()
	_, surge := top.budget(top.wanted)
	return top.wanted+surge == 1 && !t.surgeFirst || !slices.ContainsFunc(top.replicas, func(r *replica) bool {
		good := t.revisions[t.good]
		added := slices.ContainsFunc(r.roles, func(l *level) bool { return !good.role(l.role.name).present }) // by role, all groups gain it at once
		return r.serving && !r.updated && !added && !slices.ContainsFunc(r.pods, func(pod *corev1.Pod) bool { return !t.isOf(t.good, pod) })
	})
}

// witnessRollback comes before each pass, which is the first that can act on a verdict or a retry that has been stored.
func (t *trial) witnessRollback() {
	if t.failure == nil && !t.halting && t.settings.version() == t.spec.version() {
		return
	}
	before, was, halted := t.settings, t.census(), t.halting
	turned := t.followVerdict()
	if t.halting = t.halts(); turned || halted != t.halting {
		t.witnessEdit(&before, was)
	}
}

// noteRecreation follows a set that is applied anew. It has lost its trial with its status.
func (t *trial) noteRecreation() {
	t.noteGeneration()
	t.forgetful, t.failure = t.forgetful || t.judged(), nil
}

// witnessOwnersRemoval lets a steered Deployment's ReplicaSet stop a Ready pod only for a new count, or for a stand-in that joins it.
func (t *trial) witnessOwnersRemoval(r *replica) {
	if !t.lastEdit.Equal(t.now) && !t.drained && !t.blind() {
		t.fail("held", "%s serves, and its ReplicaSet stops it", r.name)
	}
	if r.available { // the Deployment rounds as it spreads a new count
		t.witnessFloor(r, r.level.floor()-when(t.lastEdit.Equal(t.now), 1), isAvailable)
	}
}

// partitionKeepsAbandoned reports whether a protected replica runs neither the last good revision nor the wanted one, or stands in a group
// that does not. The last good one may then have no replica to spare, and the rollout waits for a person.
func (t *trial) partitionKeepsAbandoned() bool {
	top := t.census()
	return slices.ContainsFunc(top.withRoles(), func(l *level) bool { return l.partition != "" }) && slices.ContainsFunc(top.replicas, func(r *replica) bool {
		return !r.updated && slices.ContainsFunc(r.pods, func(pod *corev1.Pod) bool { return !t.isOf(t.good, pod) })
	})
}
