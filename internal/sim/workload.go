package sim

import (
	"slices"
	"sort"
	"strconv"
	"time"

	"changeover.dev/changeover/internal/plan"
)

// Timing says how long replicas take.
type Timing struct {
	// Start runs from creation to Ready, and Stop from deletion until the replica is gone.
	Start, Stop time.Duration
	// Leave is how long a replica stays out of its Services before an in-place update, and InPlace how long that takes.
	Leave, InPlace time.Duration
}

// workload is what the cluster holds for the replicas under one budget.
type workload struct {
	*world
	// spec holds the settings. Its replicas, answers and memory are not used.
	spec   plan.Snapshot
	timing Timing
	// replicas are in ordinal order.
	replicas []*replica
	status   status
	leader   *replica
	operator

	// stale says that the operator has to plan, and unattended that the other controller has to look.
	stale, unattended bool
	// seats remembers the names on a StatefulSet's ordinals, and sets holds a Deployment's ReplicaSets.
	seats    map[int]seat
	sets     []*replicaSet
	onDelete bool

	// roles are what each group of a GroupSet is made of. A PodSet in such a group has a role and a parent.
	roles  []Part
	role   string
	parent *workload
	// withdrawn is the generation in which the PodSet last lost its grant.
	withdrawn int64
}

type replica struct {
	plan.Replica
	// readySince is Since before rounding.
	readySince time.Time
	// running says that the containers are ready, whatever the readiness gate says.
	running bool
	// turn rises with each change that voids what the node was about to do.
	turn  int
	parts []*workload
}

func (d *world) addWorkload(s plan.Snapshot, timing Timing) *workload {
	w := &workload{world: d, spec: s, timing: timing, status: status{memory: s.Memory}}
	w.spec.Replicas, w.spec.Answers = nil, nil
	for _, seen := range s.Replicas {
		w.insert(&replica{Replica: seen, readySince: seen.Since, running: seen.Ready || seen.InPlace.Phase != plan.NotInPlace})
	}
	d.workloads = append(d.workloads, w)
	w.touch()
	return w
}

// touch tells the controllers of a change.
func (w *workload) touch() {
	w.stale, w.unattended = true, true
	if w.parent != nil {
		w.parent.touch()
	}
}

func (w *workload) position(ordinal int) int {
	return sort.Search(len(w.replicas), func(i int) bool { return w.replicas[i].Ordinal >= ordinal })
}

func (w *workload) insert(r *replica) {
	w.replicas = slices.Insert(w.replicas, w.position(r.Ordinal+1), r)
	if w.spec.Control == plan.Borrowing && w.spec.Stable {
		w.seat(r.Ordinal, seat{r.Name, r.Member})
	}
}

// at returns the replica on an ordinal, or nil.
func (w *workload) at(ordinal int) *replica {
	if i := w.position(ordinal); i < len(w.replicas) && w.replicas[i].Ordinal == ordinal {
		return w.replicas[i]
	}
	return nil
}

// named returns the replica of a name, or nil.
func (w *workload) named(name string) *replica {
	if i := slices.IndexFunc(w.replicas, func(r *replica) bool { return r.Name == name }); i >= 0 {
		return w.replicas[i]
	}
	return nil
}

func (w *workload) count(holds func(*replica) bool) int {
	n := 0
	for _, r := range w.replicas {
		if holds(r) {
			n++
		}
	}
	return n
}

func (w *workload) nameOf(ordinal int) string { return w.spec.Name + "-" + strconv.Itoa(ordinal) }

// attend is the turn of whatever else looks after the workload.
func (w *workload) attend() {
	switch {
	case w.spec.Control == plan.Detaching:
		w.runDeployment()
	case w.spec.Control == plan.Borrowing && w.spec.Stable:
		w.runStatefulSet()
	case w.spec.Control == plan.Borrowing:
		w.runReplicaSet()
	}
	w.elect()
}

// observe appends the replicas as an adapter would show them.
func (w *workload) observe(view []plan.Replica) []plan.Replica {
	for _, r := range w.replicas {
		if r.parts != nil {
			w.sumUp(r)
		}
		view = append(view, r.Replica)
		seen := &view[len(view)-1]
		if w.spec.Control != plan.Own && !w.spec.Stable {
			seen.Ordinal = -1 // a ReplicaSet's pods have none
		}
		if r.Terminating || w.spec.Control == plan.Borrowing && w.spec.Stable && !w.seated(r.Ordinal) {
			seen.Terminating, seen.InPlace, seen.Eviction = true, plan.InPlace{}, plan.Eviction{}
		}
	}
	return view
}
