package simulator

import "slices"

// refusedTemplate reports whether the API server would refuse the pods of a level's wanted revision.
func (t *trial) refusedTemplate(l *level) bool {
	if t.grouped() && (!t.byRole || l.group == nil) {
		return slices.ContainsFunc(t.roles[:], func(r role) bool { return r.present && is(r.image, "rejected") })
	}
	return t.steer && is(l.role.image, "rejected") && !t.skipped("template")
}

// held reports whether something other than a partition keeps a level from updating.
func (t *trial) held(l *level) bool {
	return t.paused || t.follows() || t.refusedTemplate(l) || t.halts() || t.freezes(l)
}

// follows reports whether the workload waits for the one that it comes after, as a rollback does not.
func (t *trial) follows() bool {
	return t.after && !t.skipped("after") && t.settings.version() == t.spec.version()
}

// halts reports whether the wanted revision has failed and is not rolled back.
func (t *trial) halts() bool { return t.failed() && t.settings.version() == t.spec.version() }

// witnessUpdate checks that a replica that the workload needs may be replaced at all.
func (t *trial) witnessUpdate(r *replica) {
	l := r.level
	if t.blind() {
		return
	}
	if l.group != nil {
		t.witnessShrunkShape(r)
	}
	// A protected replica that is lost keeps its place, and an interchangeable one that fills that place is then surplus.
	crowded := !l.stable && (l.partition != "" || t.stepping() || t.held(l) || t.drained || t.checked()) && (l.partition != "" || count(l.replicas, func(r *replica) bool { return r.live }) > 1) &&
		t.largestCount > l.wanted
	if !r.needed() || crowded || l.group != nil && (!l.role.present || !l.group.needed()) {
		return
	}
	// A group that was never whole gives up its pods so that another can have the quota.
	if r.roles != nil && t.quota > 0 && !t.anyPod(r, func(n *podNotes) bool { return n.wasSurelyWhole }) {
		return
	}
	sound := r.ready && (r.roles == nil || r.complete)
	switch {
	case r.updated && !t.paused && (!t.frozen || t.hooked(r)) && t.dueToRemount(r):
	case r.updated && !r.ready && !l.stable && (t.unlisted || t.drained) && t.held(l): // it was to succeed a replica that stays after all
	case r.updated && t.drained && t.beyondShare(r): // it stood in for a drain that was called off
	case r.updated && t.kind == "Deployment" && t.stepping() && !t.interrupted.IsZero() && r.others(t.holdsPlace) >= t.given(l.wanted): // it got past the gate while the operator was down
	case r.updated && r.roles != nil && !r.complete && t.scope == "Group" && t.byRole: // it restarts for a role that it has lost, whose revision no pod shows
	case r.updated && r.roles != nil && t.unitChanged && !t.byRole && !t.history(l).current[t.settings.version()]: // a replica that was away is due back on the older revision
	case r.updated && (r.roles == nil || t.recast == [3]bool{} && !slices.ContainsFunc(r.leaves(), func(leaf *replica) bool { return !leaf.updated })):
		t.fail("unasked", "%s runs the wanted revision and is replaced", r.name)
	case !t.steer || t.paused || t.halts():
		t.fail("hold", "%s is replaced while updates are not allowed", r.name)
	case t.freezes(l) && !t.begun(r):
		t.fail("schedule", "%s is replaced in a freeze", r.name)
	case sound && t.follows():
		t.fail("hold", "%s is replaced before the workload that it comes after", r.name)
	case sound && t.refusedTemplate(l):
		t.fail("template", "%s is replaced although its replacement would be refused", r.name)
	case sound && r.serving && l.stable && r.rank() < l.protected(l.wanted) && t.partitioned(l):
		t.fail("partition", "%s is protected and is replaced", r.name)
	case sound && l.group != nil:
		t.witnessTurn(l.group)
	}
}

// partitioned reports whether a partition is in force. It is not in a rollback, or on the way back to the last revision that all replicas ran.
func (t *trial) partitioned(l *level) bool {
	return !t.history(l).current[t.wantedVersion(l)] && !t.forgetful && t.settings.version() == t.spec.version()
}
