package plan

// work is the fourth stage: the steps that move each admitted change on by one phase, and that fill free slots.
type work struct {
	*admission
	set *work
	// footprint follows the plan's own creates.
	footprint int
	// opened holds the empty groups that this plan gives their place, so that their roles may create.
	opened map[int]bool
	// inPlace counts the interchangeable replicas that this plan begins to update in place, and so keeps.
	inPlace int
	// idle says that the level is a role that may take no step.
	idle bool
}

func advance(admissions []*admission) []*work {
	levels := make([]*work, len(admissions))
	for i, a := range admissions {
		w := &work{admission: a, footprint: a.tally.Footprint}
		levels[i] = w
		w.set = levels[0]
		w.undoDrains()
		if w.idle = w.role != nil && w.waitsForGroup(); w.idle {
			continue
		}
		w.stopAdmitted()
		w.surgeThroughOwner()
		w.continueInPlace()
		w.prePull()
		w.growClaims()
		w.complete()
		w.create()
		w.resizeSets()
		w.askHandOff()
		w.askHooks()
		w.askAnalysis()
	}
	return levels
}

// waitsForGroup reports whether a role waits for its group to stop, to get a place, to give it its count, or to start another role.
func (w *work) waitsForGroup() bool {
	if w.suspended() || w.role.Unstarted || len(w.replicas) == 0 && w.reshapes() || w.group == nil && !w.set.opened[w.role.Group] {
		return true
	}
	wait := w.startAfter()
	if wait != nil {
		w.wait(*wait)
	}
	return wait != nil
}

func (w *work) stopAdmitted() {
	// An interchangeable replica that the surge has already replaced has nothing to be updated in place for.
	room := w.budget.Wanted - w.count(w.keeper) - w.vacancies()
	for _, c := range w.admitted {
		r := c.replica
		if r.taken && r.slot != nil && r.slot.occupant == r && (c.cause == forUpdate || c.cause == forScaleIn) {
			r.slot.pin, r.slot.protected = "", false // this is how the rollout moves a slot
		}
		switch {
		case !r.taken:
			w.passHooks(r, w.Application.BeforeStop)
		case c.cause == forDrain:
			w.evict(r)
		case c.cause == forUpdate && c.moment != mend && r.InPlace.Possible && !r.updated && (w.Stable || w.inPlace < room):
			w.inPlace++
			w.step(Leave, r)
		case w.sheds(r):
			w.holdingOf(r.Revision).shed++
		default:
			w.remove(r)
		}
	}
}

func (w *work) remove(r *replica) {
	step := Step{Action: Remove, Name: r.Name, ID: r.ID, Ordinal: r.Ordinal, Member: r.Member}
	if !r.temporary {
		step.Revision = w.revisionOf(r.slot)
	}
	if w.add(step); w.creates() && !w.Stable && r.Ordinal >= w.memory.Next {
		w.retireOrdinals()
		w.out.Record = true // or its name could be used again
	}
}

// complete adds missing parts to replicas that stay. They are in the footprint already, unless all the pods that they have are finished.
func (w *work) complete() {
	for _, r := range w.marked {
		if r.Incomplete && r.live() && !r.Failed && r.health != failed && !r.taken && r.cause != forScaleIn && (r.holds || w.claim(r.Name, w.tally.Surges > 0)) {
			w.step(Complete, r)
		}
	}
}

func (w *work) step(action Action, r *replica) {
	w.add(Step{Action: action, Name: r.Name, ID: r.ID, Ordinal: r.Ordinal, Revision: r.Revision, Member: r.Member})
}

func (w *work) add(step Step) { w.out.Steps = append(w.out.Steps, step) }
