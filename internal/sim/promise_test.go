package sim

import (
	"slices"

	"changeover.dev/changeover/internal/plan"
)

// witnessDisruption checks the write that has made an available replica unavailable.
func (t *trial) witnessDisruption(w *workload, r *replica) {
	l := t.ledger(w)
	if !slices.ContainsFunc(l.view, func(seen plan.Replica) bool { return seen.ID == r.ID && seen.Ready && seen.Since.Equal(r.Since) }) {
		return // it has recovered unseen
	}
	least := t.floorFor(w, r)
	if left := countOf(w, available); left < least-l.unseen {
		t.fail("floor: taking %s leaves %d available, and %d must be", r.Name, left, least)
	}
	if w.spec.Rollout.Ungranted && countOf(w, available) < w.spec.Wanted-l.unseen {
		t.fail("grant: %s is taken without one", r.Name)
	}
	if l.unseen > 0 || w.spec.Control == plan.Borrowing && (!w.spec.Stable && moveOf(w, r) == nil || !live(w, r) && !r.Terminating) {
		return // the planner could not know better, or has only given a temporary replica back
	}
	t.witnessChecks(w, r)
	t.witnessDomain(w, r)
	if interval := w.spec.Rollout.StepInterval; interval > 0 && moveOf(w, r) == nil {
		if since := t.now.Sub(l.lastBatch); since > 0 && since < interval {
			t.fail("step interval: %s is taken %s after the last batch", r.Name, since)
		}
		l.lastBatch = t.now
	}
	l.disrupted = l.plans
}

// floorFor lets a drain that does not surge, or no longer does, take one replica whatever the budget.
func (t *trial) floorFor(w *workload, r *replica) int {
	move, drain := moveOf(w, r), w.spec.Drain
	if move == nil || drain == nil {
		if w.spec.Rollout.SurgeFirst && w.status.memory.Current != w.spec.Update {
			return w.spec.Wanted
		}
		return floor(w)
	}
	fallsBack := t.cannotSurge || move.Overruled || !t.now.Before(move.Since.Add(drain.Timeout))
	if drain.Surge && (drain.Hold || !fallsBack) {
		return floor(w)
	}
	return min(floor(w), w.spec.Wanted-1)
}

func (t *trial) skipped(w *workload, name string) bool {
	return t.now.Before(w.spec.Application.Skips[name])
}

// witnessChecks demands a pass that was asked for after the last plan that took a replica.
func (t *trial) witnessChecks(w *workload, r *replica) {
	l := t.ledger(w)
	for _, check := range w.spec.Application.Checks {
		if l.disrupted != l.plans && check.When != plan.BeforeDomain && !t.skipped(w, check.Name) && l.passed[check.Name] <= l.disrupted {
			t.fail("checks: %s is taken with no pass of %s since the last disruption", r.Name, check.Name)
		}
	}
}

func (t *trial) witnessDomain(w *workload, r *replica) {
	if w.spec.Rollout.TopologyKey == "" {
		return
	}
	l := t.ledger(w)
	l.forget(w)
	for ordinal, domain := range l.domains {
		// A surplus replica may go to make room for one that is missing.
		if domain != r.Domain && (needed(w, r) || w.at(ordinal) != nil) {
			t.fail("domains: %s of %q is taken while ordinal %d of %q is not back", r.Name, r.Domain, ordinal, domain)
		}
	}
	for _, other := range w.replicas {
		_, recorded := l.domains[other.Ordinal]
		down := live(w, other) && (other.Eviction.Cleared || !other.Ready && !other.NeverReady)
		if down && !recorded && other.Domain != r.Domain && !t.drift && (w.spec.Stable && rankOf(w, other.Ordinal) >= 0 || other.Eviction.Cleared) {
			t.fail("domains: %s of %q is taken while %s of %q is down", r.Name, r.Domain, other.Name, other.Domain)
		}
	}
	if w.spec.Stable && rankOf(w, r.Ordinal) >= 0 {
		if l.domains == nil {
			l.domains = map[int]string{}
		}
		l.domains[r.Ordinal] = r.Domain
	}
}

// witnessTarget checks a step against the replica that it is about to reach.
func (t *trial) witnessTarget(w *workload, r *replica, action plan.Action) {
	l := t.ledger(w)
	if action == plan.Remove && !w.spec.Stable {
		l.removed = append(l.removed, r.Name)
	}
	if l.unseen > 0 {
		return
	}
	if action == plan.Permit && available(w, r) && !r.Grant.Held {
		idle := w.count(func(other *replica) bool { return other != r && available(w, other) && !other.Grant.Held })
		if idle < floor(w) {
			t.fail("floor: a grant for %s leaves %d groups alone, and %d must be", r.Name, idle, floor(w))
		}
	}
	if action == plan.Evict && !r.Eviction.Cleared {
		t.fail("drain: %s is evicted without a clearance", r.Name)
	}
	updates := action == plan.Remove || action == plan.Leave
	if updates && !r.Failed && r.InPlace.Phase == plan.NotInPlace && !r.Eviction.Cleared && needed(w, r) {
		t.witnessUpdate(w, r)
	}
	if (updates || action == plan.Clear && !r.Eviction.Cleared) && r.Ready && !r.Failed {
		t.witnessStop(w, r)
	}
}

// witnessUpdate checks that a replica that the workload needs may be replaced at all.
func (t *trial) witnessUpdate(w *workload, r *replica) {
	rollout := &w.spec.Rollout
	switch {
	case r.Revision == w.spec.Update:
		t.fail("unasked: %s runs the wanted revision and is replaced", r.Name)
	case !rollout.Steer || rollout.Paused || rollout.Ungranted:
		t.fail("hold: %s is replaced while updates are not allowed", r.Name)
	case r.Ready && rollout.After != nil && !t.skipped(w, plan.SkipAfter):
		t.fail("hold: %s is replaced before the workload that it comes after", r.Name)
	case r.Ready && is(w.spec.Update, "rejected") && w.spec.Control == plan.Own:
		t.fail("template: %s is replaced although its replacement would be refused", r.Name)
	case w.spec.Stable && (r.Revision == w.status.memory.Current || serving(w, r)) && rankOf(w, r.Ordinal) < protected(w):
		t.fail("partition: %s is protected and is replaced", r.Name)
	}
}

// witnessStop checks the last moment before a Ready replica stops.
func (t *trial) witnessStop(w *workload, r *replica) {
	l, app := t.ledger(w), &w.spec.Application
	if least := t.floorFor(w, r); serving(w, r) && countOf(w, serving)-1 < least {
		t.fail("floor: stopping %s leaves %d serving, and %d must be", r.Name, countOf(w, serving)-1, least)
	}
	for _, hook := range app.BeforeStop {
		shed := l.shed[r.Name]
		if !hook.Continue && !l.waived && (shed == nil || shed.id != r.ID || !slices.Contains(shed.passed, hook.Name)) {
			t.fail("hooks: %s stops before %s has passed", r.Name, hook.Name)
		}
	}
	if !app.Leader || t.skipped(w, plan.SkipLeader) || w.spec.Wanted == 0 || l.crowd() < 2 {
		return
	}
	claims := slices.DeleteFunc(slices.Clone(l.view), func(seen plan.Replica) bool { return seen.Terminating || !slices.Contains(l.told, seen.Name) })
	switch {
	case len(claims) != 1:
		t.fail("leader: %s stops while %d replicas are known to lead", r.Name, len(claims))
	case claims[0].ID != r.ID || w.leader != r:
	case app.HandOff:
		t.fail("leader: %s stops without a hand-off", r.Name)
	default:
		t.witnessLeaderLast(w, r)
	}
}

// crowd counts the replicas that the planner saw alive.
func (l *ledger) crowd() (n int) {
	for i := range l.view {
		if !l.view[i].Terminating {
			n++
		}
	}
	return n
}

func (t *trial) witnessLeaderLast(w *workload, leader *replica) {
	if moveOf(w, leader) != nil || !needed(w, leader) || len(w.status.memory.Moves) > 0 || protected(w) > 0 {
		return
	}
	for _, r := range w.replicas {
		if r != leader && available(w, r) && r.Revision != w.spec.Update && needed(w, r) {
			t.fail("leader: %s goes before %s", leader.Name, r.Name)
		}
	}
}

// witnessGrowth checks a step that adds a replica, or has another controller add one.
func (t *trial) witnessGrowth(w *workload, step plan.Step, before int) {
	l := t.ledger(w)
	most, after := t.ceiling(w)+l.unseen, footprint(w)
	if d := w.spec.Drain; d != nil && d.Surge && len(w.status.memory.Moves) > 0 {
		most++
	}
	switch step.Action {
	case plan.Create:
		if slices.Contains(l.removed, step.Name) {
			t.fail("names: %s was removed and is used again", step.Name)
		}
	case plan.Remove:
		if step.Renewal != "" && (w.spec.Rollout.IgnoreTerminating || after > most || rankOf(w, step.Ordinal) < 0) {
			t.fail("renewal: %s is told to return on %s, with a footprint of %d of %d", step.Name, step.Renewal, after, most)
		}
	case plan.Ungate:
		if w.spec.Control == plan.Detaching && !w.spec.Owner.Counted {
			return
		}
	case plan.Return:
		return
	case plan.Borrow:
		after++
	case plan.Detach:
		// Behind gates, the replacement takes no room until it is let in.
		if piled := w.count(func(r *replica) bool { return !r.Terminating && !r.Finished && r.Eviction.Detached }); w.spec.Wanted+piled > most {
			t.fail("pile-up: %d replicas are detached", piled)
		}
		if !w.spec.Owner.Counted {
			after++
		}
	}
	if after > before && after > most {
		t.fail("ceiling: %s of %s takes the footprint to %d, and %d are allowed", step.Action, step.Name, after, most)
	}
}

func (t *trial) witnessQuestion(w *workload, q plan.Question, answer plan.Answer) {
	l := t.ledger(w)
	switch q.Kind {
	case plan.RunCheck:
		if l.passed == nil {
			l.passed = map[string]int{}
		}
		if answer.Failure == "" {
			l.passed[q.Name] = l.plans
		}
	case plan.FindLeader:
		t.after(t.latency, func() { l.told = answer.Leaders })
	case plan.HandOff:
		t.trace("hand-off", q.Replica, "to", q.Targets[0], answer.Failure)
		t.witnessHandOff(w, q)
	case plan.RunHook:
		t.trace("hook", q.Name, q.Replica, answer.Failure)
		t.witnessHook(w, q, answer)
	}
}

func (t *trial) witnessHandOff(w *workload, q plan.Question) {
	leader := w.named(q.Replica)
	if t.ledger(w).unseen > 0 || leader == nil {
		return
	}
	t.witnessLeaderLast(w, leader)
	for _, name := range q.Targets {
		if successor := w.named(name); successor == nil || !available(w, successor) {
			t.fail("leader: %s may succeed %s and is not available", name, q.Replica)
		}
	}
}

func (t *trial) witnessHook(w *workload, q plan.Question, answer plan.Answer) {
	l, r := t.ledger(w), w.named(q.Replica)
	if !slices.ContainsFunc(w.status.memory.Stops, func(s *plan.Stop) bool { return s.Name == q.Replica && s.After == q.AfterReady }) {
		t.fail("hooks: %s runs for %s, and a new process would not know", q.Name, q.Replica)
	}
	if q.AfterReady {
		if hooks := w.spec.Application.AfterReady; l.shed[q.Replica] != nil && q.Name != hooks[len(hooks)-1].Name {
			l.shed[q.Replica].passed = nil
		} else {
			delete(l.shed, q.Replica)
		}
		return
	}
	if r == nil || !slices.ContainsFunc(l.view, func(seen plan.Replica) bool { return seen.ID == r.ID }) {
		return // the replica that it was meant for has gone unseen
	}
	if l.shed == nil {
		l.shed = map[string]*shedding{}
	}
	if l.shed[r.Name] == nil || l.shed[r.Name].id != r.ID {
		l.shed[r.Name] = &shedding{id: r.ID, ordinal: r.Ordinal}
	}
	if answer.Failure == "" {
		l.shed[r.Name].passed = append(l.shed[r.Name].passed, q.Name)
	}
}

// witnessAbandoning checks that no stop is undone while nothing stands in its way.
func (t *trial) witnessAbandoning(w *workload, old *plan.Memory) {
	rollout := &w.spec.Rollout
	if !rollout.Steer || rollout.Paused || rollout.After != nil || rollout.Ungranted || protected(w) > 0 || is(w.spec.Update, "rejected") {
		return
	}
	for _, was := range old.Stops {
		r := w.named(was.Name)
		if was.After || r == nil || r.ID != was.ID || !live(w, r) || r.Revision == w.spec.Update || !needed(w, r) || t.ledger(w).unseen > 0 {
			continue
		}
		if stop := stopOf(w, r); (stop == nil || stop.After) && !w.spec.Application.Leader && len(old.Moves) == 0 {
			t.fail("hooks: the stop of %s is undone although it still has to go", r.Name)
		}
	}
}
