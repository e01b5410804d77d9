package sim

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"changeover.dev/changeover/internal/plan"
)

// scene holds the settings of a script that are not the planner's.
type scene struct {
	kind string
	// pool is the number of StatefulSets under one budget, each with its own zone.
	pool, zones int
	// room is how many replicas the nodes can hold, and drift lets a replacement land in any zone.
	room                                 int
	drift, inPlace, cannotSurge, workers bool
	// podScope mends a replica by adding its lost pod, and reversed turns the order of each plan's steps round.
	podScope, reversed bool
	latency            time.Duration
}

// poolStride separates the ordinals of a pool's members.
const poolStride = 1 << 32

func (s *scene) zoneOf(ordinal int) string {
	switch {
	case s.pool > 1:
		return "abcdef"[ordinal/poolStride%s.pool:][:1]
	case s.zones > 0:
		return "abcdef"[ordinal%s.zones:][:1]
	default:
		return ""
	}
}

// defaults returns a kind's snapshot as its adapter would give it for an empty spec.
func (t *trial) defaults(kind string) plan.Snapshot {
	s := plan.Snapshot{Name: "web", Wanted: 1, Update: "v1", Generation: 1, Rollout: plan.Rollout{Steer: true, ProgressDeadline: 10 * time.Minute}}
	switch kind {
	case "PodSet":
	case "StablePodSet", "Groups":
		s.Stable = true
	case "Roles":
		s.Control, s.Stable, s.Rollout.Steer = plan.Granting, true, false
	case "StatefulSet":
		s.Control, s.Stable, s.Rollout.MaxSurge = plan.Borrowing, true, &plan.Amount{}
	case "Deployment":
		s.Control, s.Rollout.Steer = plan.Detaching, false
	case "ReplicaSet":
		s.Control, s.Rollout.Steer, s.Owner.Counted = plan.Borrowing, false, true
	default:
		t.fail("%w: no kind %q", errScript, kind)
	}
	if s.Stable {
		s.Rollout.BrokenAfter = 2 * time.Minute
	}
	return s
}

// begin makes a workload whose replicas have run for an hour.
func (t *trial) begin(c command) {
	*t = trial{quick: t.quick, output: t.output, ledgers: map[*workload]*ledger{}, troubles: map[string]time.Time{}}
	t.world = &world{around: t, now: epoch.Add(-time.Hour)}
	t.scene = scene{kind: cmp.Or(c.option("kind"), "PodSet"), pool: 1, latency: 10 * time.Millisecond}
	t.top = t.addWorkload(t.defaults(t.kind), Timing{Start: time.Second, Stop: time.Second, InPlace: time.Second})
	if t.kind == "Groups" || t.kind == "Roles" {
		for _, role := range []string{"prefill", "decode"} {
			t.top.roles = append(t.top.roles, Part{Role: role, Snapshot: t.defaults("StablePodSet")})
		}
	}
	t.set(c)
	t.run(time.Hour)
	t.now = epoch
	t.record = record{began: epoch, fewest: -1}
	t.measure()
}

// set edits the spec. Settings that begin with "role." are those of a GroupSet's first role.
func (t *trial) set(c command) {
	w := t.top
	before := w.spec
	for _, word := range c.words {
		key, value, _ := strings.Cut(word, "=")
		name, forRole := strings.CutPrefix(key, "role.")
		switch {
		case t.setScene(key, value):
		case t.kind == "Roles" && t.setRoles(key, value):
		case forRole && w.roles != nil:
			t.setSpec(&w.roles[0].Snapshot, name, value)
		default:
			t.setSpec(&w.spec, key, value)
		}
	}
	if t.kind == "StatefulSet" {
		t.setHomes(c.option("replicas") != "")
	}
	if c.option("replicas") != "" && w.spec.Owner.Borrowed {
		w.spec.Owner.Borrowed, w.spec.Owner.Overruled = false, true
	}
	w.spec.Generation++
	w.touch()
	t.witnessEdit(w, &before)
	t.passOn()
}

// setHomes shares the wanted count, which a script states for each member, among the pool.
func (t *trial) setHomes(scaled bool) {
	w := t.top
	each := w.spec.Wanted
	if !scaled && w.spec.Homes != nil {
		each /= t.pool
	}
	w.spec.Wanted, w.spec.Homes = each*t.pool, []int{}
	for member := range t.pool {
		for i := range each {
			ordinal := member*poolStride + i
			w.spec.Homes = append(w.spec.Homes, ordinal)
			if t.pool > 1 {
				zone := t.zoneOf(ordinal)
				w.seat(ordinal, seat{fmt.Sprintf("%s-%d", zone, i), zone})
				w.seat(ordinal+1, seat{fmt.Sprintf("%s-%d", zone, i+1), zone})
			}
		}
	}
}

// setRoles takes the settings that a GroupSet with unit Role hands to its PodSets.
func (t *trial) setRoles(key, value string) bool {
	roles := t.top.roles
	switch key {
	case "image":
		roles[0].Snapshot.Update = value
	case "decode":
		roles[1].Snapshot.Update = value
	case "paused", "drain", "drainTimeout", "onTimeout", "onCordon", "checks":
		for i := range roles {
			if t.setSpec(&roles[i].Snapshot, key, value); roles[i].Snapshot.Drain != nil {
				roles[i].Snapshot.Drain.Granted = true
			}
		}
		return key != "paused"
	default:
		return false
	}
	t.top.spec.Update = roles[0].Snapshot.Update + "+" + roles[1].Snapshot.Update
	return true
}

// passOn gives a GroupSet's PodSets their roles' new settings.
func (t *trial) passOn() {
	for i := range t.top.roles {
		role := &t.top.roles[i]
		role.Timing = t.top.timing
		for _, part := range t.workloads {
			if part.role != role.Role {
				continue
			}
			before := part.spec
			part.spec, part.timing = role.Snapshot, role.Timing
			part.spec.Name, part.spec.Generation, part.spec.Rollout.Ungranted = before.Name, before.Generation+1, before.Rollout.Ungranted
			if t.kind == "Groups" {
				part.spec.Update = before.Update
			}
			part.touch()
			t.witnessEdit(part, &before)
		}
	}
}

func (t *trial) setScene(key, value string) bool {
	timing := &t.top.timing
	switch key {
	case "kind":
	case "start":
		timing.Start = t.duration(value)
	case "stop":
		timing.Stop = t.duration(value)
	case "leave":
		timing.Leave = t.duration(value)
	case "latency":
		t.latency = t.duration(value)
	case "pool":
		t.pool = t.number(value)
	case "zones":
		t.zones = t.number(value)
	case "room":
		t.room = t.number(value)
	case "drift":
		t.drift = value != "false"
	case "inPlace":
		t.inPlace = value != "false"
	case "cannotSurge":
		t.cannotSurge = value != "false"
	case "workers":
		t.workers = value != "false"
	case "reversed":
		t.reversed = value != "false"
	case "scope":
		t.podScope = value == "Pod"
		for i := range t.top.roles {
			t.top.roles[i].Snapshot.Restart.ByParent = value == "Group"
		}
	default:
		return false
	}
	return true
}

func (t *trial) setSpec(s *plan.Snapshot, key, value string) {
	on := value != "false"
	switch key {
	case "image":
		s.Update = value
	case "replicas":
		s.Wanted = t.number(value)
	case "identity":
		s.Stable = value == "Stable"
	case "remove":
		s.Remove = nil
		for _, ordinal := range list(value) {
			s.Remove = append(s.Remove, t.number(ordinal))
		}
	case "gracePeriod":
		s.Restart.GracePeriod = t.duration(value)
	case "gates":
		s.Owner.Counted = on
	default:
		if !t.setRollout(&s.Rollout, key, value) && !t.setDrain(s, key, value) && !t.setApplication(&s.Application, key, value) {
			t.fail("%w: no setting %q", errScript, key)
		}
	}
}

var predecessor = &plan.Wait{Reason: plan.AfterPending, Skip: plan.SkipAfter, Message: "the workload before this one is not updated yet"}

func (t *trial) setRollout(r *plan.Rollout, key, value string) bool {
	on := value != "false"
	switch key {
	case "steer":
		r.Steer = on
	case "maxUnavailable":
		r.MaxUnavailable = t.amount(value)
	case "maxSurge":
		r.MaxSurge = t.amount(value)
	case "partition":
		r.Partition = t.amount(value)
	case "terminatingPods":
		r.IgnoreTerminating = value == "Ignore"
	case "paused":
		r.Paused = on
	case "minReady":
		r.MinReady = t.duration(value)
	case "stepInterval":
		r.StepInterval = t.duration(value)
	case "brokenAfter":
		r.BrokenAfter = t.duration(value)
	case "progressDeadline":
		r.ProgressDeadline = t.duration(value)
	case "surgeFirst":
		r.SurgeFirst = on
	case "holdScaleIn":
		r.HoldScaleIn = on
	case "topologyKey":
		r.TopologyKey = value
	case "missing":
		r.Missing = strings.Fields(value)
	case "after":
		if r.After = nil; on {
			r.After = predecessor
		}
	default:
		return false
	}
	return true
}

func (t *trial) setDrain(s *plan.Snapshot, key, value string) bool {
	d := plan.Drain{Surge: !s.Stable, Timeout: 10 * time.Minute}
	if s.Drain != nil {
		d = *s.Drain
	}
	switch key {
	case "drain":
		d.Surge = value == "Surge"
	case "drainTimeout":
		d.Timeout = t.duration(value)
	case "onTimeout":
		d.Hold = value == "Hold"
	case "onCordon":
		d.OnCordon = value != "false"
	default:
		return false
	}
	if s.Drain = new(d); value == "none" {
		s.Drain = nil
	}
	return true
}

// setApplication reads checks as name[:when] and hooks as name[:timeout[:Continue]][<needed].
func (t *trial) setApplication(a *plan.Application, key, value string) bool {
	switch key {
	case "leader":
		a.Leader, a.HandOff = value != "false", value == "handOff"
	case "checks":
		a.Checks = nil
		for _, item := range list(value) {
			name, when, _ := strings.Cut(item, ":")
			a.Checks = append(a.Checks, plan.Check{Name: name, FromLeader: when == "Leader",
				When: plan.When(1 + slices.Index([]string{"BeforeBatch", "BeforeDomain"}, when))})
		}
	case "beforeStop":
		a.BeforeStop = t.hooks(value)
	case "afterReady":
		a.AfterReady = t.hooks(value)
	default:
		return false
	}
	return true
}

func (t *trial) hooks(value string) (hooks []plan.Hook) {
	for _, item := range list(value) {
		item, needs, _ := strings.Cut(item, "<")
		name, rest, _ := strings.Cut(item, ":")
		timeout, onTimeout, _ := strings.Cut(rest, ":")
		hooks = append(hooks, plan.Hook{Name: name, Timeout: t.duration(cmp.Or(timeout, "10m")), Continue: onTimeout == "Continue", Needs: list(needs)})
	}
	return hooks
}

func list(value string) []string {
	return strings.FieldsFunc(value, func(r rune) bool { return r == ',' })
}

func (t *trial) amount(value string) *plan.Amount {
	digits, percent := strings.CutSuffix(value, "%")
	return &plan.Amount{Value: t.number(digits), Percent: percent}
}

func (t *trial) number(value string) int {
	n, err := strconv.Atoi(value)
	if err != nil {
		t.fail("%w: %w", errScript, err)
	}
	return n
}

func (t *trial) duration(value string) time.Duration {
	d, err := time.ParseDuration(value)
	if err != nil {
		t.fail("%w: %w", errScript, err)
	}
	return d
}
