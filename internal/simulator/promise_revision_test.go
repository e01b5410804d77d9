package simulator

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"changeover.dev/changeover/api/v1alpha1"
)

// revisionNotes let the witness judge that a place keeps its revision, and that only the rollout moves it.
type revisionNotes struct {
	// histories and shares are by level, and places by the name of a stable replica, or of a role's PodSet under unit Group.
	histories map[string]*history
	places    map[string]*place
	shares    map[string]*updatedShare
	// wentBack says that a version is wanted again. The replicas that a partition kept on it hold their places in that partition.
	wentBack bool
	// versionBefore is what was wanted until the last edit, and unitChanged says that an edit has changed the unit since the last rest.
	versionBefore string
	unitChanged   bool
	// notedPlaces is what note-places has counted.
	notedPlaces map[string]int
}

// history is which versions a level has run.
type history struct {
	// current holds those that may be the last that all replicas ran, and proven those that have had an available replica.
	current, proven map[string]bool
}

// place is what a stable replica ran when it was last seen.
type place struct {
	version string
	// lostSound says that others took it while it served, and scaledAway that it has been unwanted since.
	lostSound, scaledAway bool
}

// updatedShare bounds how many interchangeable replicas run the wanted version under the present settings.
type updatedShare struct{ least, most int }

func (t *trial) history(l *level) *history {
	if t.histories[l.name] == nil {
		t.histories[l.name] = &history{current: map[string]bool{}, proven: map[string]bool{}}
	}
	return t.histories[l.name]
}

func (t *trial) wantedVersion(l *level) string {
	if l.group == nil {
		return t.settings.version()
	}
	return l.role.version()
}

// unitOf returns what is replaced as a whole with a replica, and the name of its place, if it is a stable one.
func (t *trial) unitOf(l *level, ordinal int) (unit *level, rank int, name string) {
	if l.group != nil && !t.byRole {
		return l.group.level, l.group.rank(), l.name
	}
	return l, l.rank(0, ordinal), when(l.stable, l.name+"-"+strconv.Itoa(ordinal))
}

// keeps reports whether a place that is empty now must return as it was.
func (t *trial) keeps(l *level, ordinal int, p *place) bool {
	unit, rank, _ := t.unitOf(l, ordinal)
	switch {
	case p.version == l.role.version():
		return true
	case !t.history(l).proven[p.version] || !t.partitioned(unit):
		return false
	case t.held(unit) || rank >= 0 && rank < unit.protected(unit.wanted):
		return true
	default:
		return p.lostSound && rank >= 0 && (t.checked() || !t.provenAnywhere(unit))
	}
}

func (t *trial) provenAnywhere(l *level) bool {
	for name, h := range t.histories {
		if h.proven[t.wantedVersion(l)] && (name == l.name || l.group != nil && strings.HasSuffix(name, l.role.name)) {
			return true
		}
	}
	return false
}

func (t *trial) noteRevisions(top *level) {
	for _, l := range top.withRoles() {
		t.noteHistory(l)
		if !t.ours() || l == top && t.grouped() {
			continue
		}
		if share := t.shares[l.name]; share != nil && t.lagging() {
			share.most, share.least = max(share.most, t.givenToUpdate(l, l.role.version())), 0
		}
		t.notePlaces(l)
	}
}

func (t *trial) noteHistory(l *level) {
	h, wanted := t.history(l), t.wantedVersion(l)
	for _, r := range l.replicas {
		if r.serving && (r.roles == nil || r.updated) {
			h.proven[when(r.roles == nil, r.version)+when(r.roles != nil, wanted)] = true
		}
	}
	// What has never served is nothing to keep, so the next revision takes its place as the one that all ran.
	if t.watching && len(h.proven) == 0 {
		h.current[wanted] = true
	}
	live := count(l.replicas, func(r *replica) bool { return r.live })
	outdated := slices.ContainsFunc(l.replicas, func(r *replica) bool { return r.live && !r.updated })
	if outdated || live == 0 && (t.held(l) || l.partition != "") && len(h.current) > 0 {
		return
	}
	if !h.current[wanted] || len(h.current) > 1 {
		if object, status := t.object(); live > 0 && t.state() == "Complete" && status.ObservedGeneration == object.GetGeneration() && t.lastEdit.Before(t.now) && !t.blind() {
			clear(h.current)
		}
		h.current[wanted] = true
	}
}

// notePlaces notes what each place runs, and forgets an empty one at the first moment at which nothing keeps it.
func (t *trial) notePlaces(l *level) {
	if l.group != nil && !t.byRole && slices.ContainsFunc(l.replicas, func(r *replica) bool { return r.version != l.replicas[0].version }) {
		delete(t.places, l.name) // a change of unit has left it on no one revision
		return
	}
	seen := map[string]bool{}
	for _, r := range l.replicas {
		_, rank, name := t.unitOf(l, r.ordinal)
		known := t.places[name] != nil || l.group == nil || t.byRole || len(l.replicas) >= l.wanted // a missing replica may run another revision
		if undisturbed := r.live && !t.disturbed(r) && known; name != "" && rank >= 0 && undisturbed {
			if seen[name] = true; t.places[name] == nil {
				t.places[name] = &place{}
			}
			*t.places[name] = place{version: r.version}
		}
	}
	for name, p := range t.places {
		suffix, its := strings.CutPrefix(name, l.name)
		if !its || seen[name] {
			continue
		}
		ordinal, _ := strconv.Atoi(strings.TrimPrefix(suffix, "-"))
		if _, rank, _ := t.unitOf(l, ordinal); rank < 0 || l.group != nil && (!l.group.needed() || l.wanted == 0) {
			p.scaledAway = true
		}
		if !t.keeps(l, ordinal, p) || t.lagging() && t.Up() {
			delete(t.places, name)
		}
	}
}

// noteOvertaken lets a lost place that a rollout had moved follow the edit that overtakes that rollout.
func (t *trial) noteOvertaken(before *settings, was *level) {
	for _, l := range was.withRoles() {
		unit, _, _ := t.unitOf(l, 0)
		current := t.history(unit).current
		rolling := len(current) != 1 || !current[before.version()] && !current[l.role.version()]
		trusted := !t.checked() && t.history(l).proven[l.role.version()]
		for name, p := range t.places {
			// The operator sees two edits of one moment as one, which overtakes the rollout from before both.
			moved := p.version == l.role.version() || t.lastEdit.Equal(t.now) && !current[p.version]
			if strings.HasPrefix(name, l.name) && (moved && (rolling || p.version != l.role.version()) || !moved && trusted) {
				p.lostSound = false
			}
			// No replica is left to show that the overtaken version works.
			shows := func(r *replica) bool { return r.version == p.version && (r.available || r.name == name && r.live) }
			unshown := strings.HasPrefix(name, l.name+"-") && unit == l && !slices.ContainsFunc(l.replicas, shows)
			if name == l.name && l.group != nil {
				unshown = !l.group.live && !slices.ContainsFunc(was.replicas, func(g *replica) bool { return g.available && g.updated })
			}
			if unshown && p.version == l.role.version() && !current[p.version] && before.version() != t.settings.version() {
				delete(t.places, name)
			}
		}
	}
}

// disturbed reports whether a replica may be on its way out.
func (t *trial) disturbed(r *replica) bool {
	return !r.complete || r.has(v1alpha1.AnnotationCleared) || r.has(v1alpha1.AnnotationInPlace) ||
		t.anyPod(r, func(n *podNotes) bool { return n.shed || n.forfeit })
}

func (t *trial) notePlaceLost(r *replica) {
	if _, _, name := t.unitOf(r.level, r.ordinal); t.places[name] != nil && r.serving && !t.disturbed(r) {
		// In the moment of an edit that overtakes a rollout, the operator cannot tell this from a place that the rollout has emptied.
		unit, _, _ := t.unitOf(r.level, r.ordinal)
		overtaken := t.lastEdit.Equal(t.now) && !t.history(unit).current[cmp.Or(when(unit == r.level, r.version), t.versionBefore)]
		t.places[name].lostSound = !overtaken && (t.byRole || r.level.group == nil || r.level.group.complete)
	}
}

// mendedByUpdate reports whether an outdated group crash-loops on a version that never served. No partition protects it,
// so its stop is its update, also for the roles that ran well.
func (t *trial) mendedByUpdate(r *replica) bool {
	return r.roles != nil && !t.byRole && !r.updated && !t.held(r.level) && slices.ContainsFunc(r.leaves(), func(leaf *replica) bool {
		return slices.ContainsFunc(leaf.pods, crashLoops) && !t.history(leaf.level).proven[leaf.version]
	})
}

// notePlaceStopped lets the rollout move a place. A drain, a restart and a scale-in do not.
func (t *trial) notePlaceStopped(r *replica, keepsPlace bool) {
	if share := t.shares[r.level.name]; share != nil && t.after && !r.ready {
		share.most++
	}
	if keepsPlace || !r.live || !r.needed() || r.level.group != nil && !r.level.group.needed() {
		return
	}
	for _, l := range append([]*level{r.level}, r.roles...) {
		_, _, name := t.unitOf(l, r.ordinal)
		delete(t.places, name)
	}
	if share := t.shares[r.level.name]; share != nil && !r.ready {
		share.most = max(share.most, t.givenToUpdate(r.level, r.level.role.version()))
	}
}

// witnessRevision judges the revision of a new replica.
func (t *trial) witnessRevision(l *level, pod *corev1.Pod) {
	version, ordinal := pod.Labels[versionLabel], ordinalOf(pod)
	unit, rank, name := t.unitOf(l, ordinal)
	if t.blind() || t.forgetful {
		delete(t.places, name)
		return
	}
	switch p := t.places[name]; {
	case name == "":
		t.witnessShare(l, pod)
	case rank < 0 || l.group != nil && !l.group.needed():
	case p != nil && p.scaledAway && t.refusedTemplate(unit) && !t.paused: // at zero replicas, nothing tries the template
	case p != nil && t.stepping() && (p.version != l.role.version() || t.byRole && t.versionBefore != t.versionOf(t.good) && !t.runsWholly(l.group)) && l.partition == "" && t.isOf(t.good, pod):
		// an abandoned revision loses the place
	case p != nil && p.version != version && t.keeps(l, ordinal, p) && (!p.scaledAway || version == l.role.version() && t.partitioned(unit)):
		t.fail("revision", "%s ran %s and returns on %s", replicaNameOf(pod), p.version, version)
	}
}

// runsWholly reports whether every role of a group shows the wanted version, so that the group is no leftover of an abandoned one.
func (t *trial) runsWholly(g *replica) bool {
	return !slices.ContainsFunc(g.roles, func(l *level) bool {
		return len(l.replicas) == 0 || slices.ContainsFunc(l.replicas, func(r *replica) bool { return !r.updated })
	})
}

// witnessRevisionOfPart demands that a pod joins a replica on that replica's revision.
func (t *trial) witnessRevisionOfPart(r *replica, pod *corev1.Pod) {
	runsIt := func(other *corev1.Pod) bool { return other.Labels[versionLabel] == pod.Labels[versionLabel] }
	if r.live && !slices.ContainsFunc(r.pods, runsIt) && !r.has(v1alpha1.AnnotationInPlace) && !t.blind() {
		t.fail("revision", "%s joins %s, which runs %s, on %s", pod.Name, r.name, r.version, pod.Labels[versionLabel])
	}
}

// givenToUpdate counts the places that run a version, or may return on it since nothing sound holds them.
func (t *trial) givenToUpdate(l *level, version string) int {
	running := count(l.replicas, func(r *replica) bool { return r.live && r.version == version })
	sound := count(l.replicas, func(r *replica) bool {
		return r.available && r.version != version && !t.leaving(r) && (!t.frozen || !t.hooked(r))
	})
	return max(running, l.most-sound)
}

func (t *trial) leaving(r *replica) bool {
	return t.disturbed(r) || slices.Contains(r.level.listed, r.ordinal) || t.anyPod(r, func(n *podNotes) bool { return !n.asked.IsZero() })
}

// noteShares works out at each edit what the holds and the partition leave to the wanted version.
func (t *trial) noteShares(before *settings, was *level) {
	if t.versionBefore = before.version(); before.byRole != t.byRole {
		t.unitChanged = t.watching
		clear(t.places)
	}
	clear(t.shares)
	levels := was.withRoles()
	for _, l := range t.census().withRoles() {
		i := slices.IndexFunc(levels, func(old *level) bool { return old.name == l.name })
		if l.stable || i < 0 || !t.ours() || l.group != nil && !t.byRole || !t.watching {
			continue
		}
		version, old := l.role.version(), levels[i]
		t.wentBack = t.wentBack || old.role.version() != version && slices.ContainsFunc(l.replicas, func(r *replica) bool { return r.updated })
		share := &updatedShare{most: t.givenToUpdate(old, version)}
		if !t.held(l) || t.waived {
			free := max(l.wanted-l.protected(l.wanted), l.most-l.protected(l.most))
			share.most = max(share.most, free+when(t.wentBack, share.most))
		}
		if count(l.replicas, func(r *replica) bool { return r.live }) <= l.wanted && len(l.listed) == 0 && l.wanted >= old.most && l.group == nil {
			share.least = count(l.replicas, func(r *replica) bool { return r.available && r.updated && !t.leaving(r) })
			// A protected replica that has just been lost keeps its place, also through a scale-in that is still under way.
			share.least = min(share.least, l.wanted-min(l.protected(l.wanted), count(l.replicas, func(r *replica) bool { return !r.updated })))
		}
		t.shares[l.name] = share
	}
}

func (t *trial) witnessShare(l *level, pod *corev1.Pod) {
	share := t.shares[l.name]
	if share == nil || pod.Labels[versionLabel] != l.role.version() || !t.partitioned(l) || !t.held(l) && l.partition == "" {
		return
	}
	if !t.held(l) { // a retry ends a hold without an edit
		share.most = max(share.most, l.wanted-l.protected(l.wanted))
	}
	broken := when(t.after && !t.paused, count(l.replicas, func(r *replica) bool { return !r.updated && !r.ready })) // after does not hold those
	if updated := 1 + count(l.replicas, func(r *replica) bool { return r.live && r.updated && !t.leaving(r) }); updated > share.most+broken {
		t.fail("revision", "%s makes %d replicas of %s updated, and the holds and the partition allow %d", pod.Name, updated, l.name, share.most)
	}
}

// beyondShare reports whether the other updated replicas are all that the holds and the partition allow.
func (t *trial) beyondShare(r *replica) bool {
	share := t.shares[r.level.name]
	return share != nil && r.others(func(other *replica) bool { return other.live && other.updated }) >= share.most
}

// witnessSharesAtRest demands that updated replicas have come back updated.
func (t *trial) witnessSharesAtRest(l *level) {
	updated := count(l.replicas, func(r *replica) bool { return r.live && r.updated })
	if share := t.shares[l.name]; share != nil && updated < share.least && !t.forgetful {
		t.fail("revision", "%s had %d updated replicas and rests with %d", l.name, share.least, updated)
	}
}
