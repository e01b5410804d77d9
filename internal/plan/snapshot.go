package plan

import (
	"slices"
	"time"
)

// Control says who creates a workload's replicas, and so how it surges.
type Control uint8

const (
	// Own means that the planner creates and removes replicas itself.
	Own Control = iota
	// Detaching means that another controller does, and takes over a stand-in that was started detached from it.
	Detaching
	// Borrowing means that another controller does, and can be asked for one temporary replica.
	Borrowing
	// ByRole is Own for groups that are updated by replacing the replicas of their roles.
	ByRole
)

// Snapshot is all that the planner knows of the replicas under one budget.
type Snapshot struct {
	// Name is the prefix of the names of replicas that the planner creates.
	Name string
	// Generation changes with every edit of the spec, and restarts the progress deadline.
	Generation int64
	Control    Control
	// Stable replicas keep their ordinals; interchangeable ones are replaced under fresh, higher ordinals.
	Stable bool
	Wanted int
	// Update is the wanted revision.
	Update string
	// Remove lists ordinals that must go.
	Remove []int
	// Ordinals lists those of a stable workload that another controller fills, in ascending order.
	Ordinals []int
	Replicas []Replica
	// Roles are the parts of the replicas, where those are groups.
	Roles []Role
	// Shapes holds the count that a role has in groups that are yet to be updated, where it changed together with a template.
	Shapes map[string]int
	// Common holds, during a rollout by role, the hash of the last revision that each role ran in every group.
	Common map[string]string

	Rollout  Rollout
	Canary   Canary
	Schedule Schedule
	// Traffic is nil where no route is named and none is left over.
	Traffic *Traffic
	// Drain is nil where evictions are left alone.
	Drain       *Drain
	Restart     Restart
	Placement   Placement
	Application Application
	Owner       Owner

	Answers map[string]Answer
	Memory  Memory
	// Pullers says that pods which pull images exist.
	Pullers bool
	// Gangs and GrowsClaims are what the memory's are to be.
	Gangs       []string
	GrowsClaims bool
	// Elsewhere counts the records that other workloads keep in the same status.
	Elsewhere Records
}

// creates reports whether the planner, not another controller, makes the replicas.
func (s *Snapshot) creates() bool { return s.Control == Own || s.Control == ByRole }

// Revisions returns each revision that a replica runs or may have to return on, in no order.
func (s *Snapshot) Revisions() (revisions []string) {
	add := func(revision string) {
		if revision != "" && !slices.Contains(revisions, revision) {
			revisions = append(revisions, revision)
		}
	}
	add(s.Memory.Current)
	for _, pin := range s.Memory.Pins {
		add(pin.Revision)
	}
	for i := range s.Replicas {
		add(s.Replicas[i].Revision)
	}
	return revisions
}

// Role is the replicas of one role in one group. Its set's pause and step interval stand for its own, and its set's checks hold beside its own.
type Role struct {
	// Group is the ordinal of the group.
	Group    int
	Name     string
	Snapshot *Snapshot
	// StartAfter names the roles that must be available before this one starts.
	StartAfter []string
	// UpdateAfter names all the roles that are updated before this one, also by way of another.
	UpdateAfter []string
	// Reached is the count that it last had available since its group was started, or nil. A scale-out counts as far as it has come.
	Reached *int
	// NextCount is the count that it takes in its group's turn, or nil.
	NextCount *int
	// Retired says that it has left the spec, Unstarted that its group has yet to complete it, and Starved that a quota refuses its pods.
	Retired, Unstarted, Starved bool
	// Changed says that, under ByRole, its templates differ between the current and the wanted revision, and Added that only the latter has it.
	Changed, Added bool
	// InCurrent says that the current revision has it, and MayReturn that a rollback could bring it back.
	// If it retires, its empty PodSet then stays, since nothing else holds its settings.
	InCurrent, MayReturn bool
}

// Replica is what is replaced as a whole: a pod, an entry pod with its workers, or a group.
type Replica struct {
	Name string
	// ID tells one incarnation of a name from the next.
	ID       string
	Ordinal  int
	Revision string
	// Side is the revision by which Services select it, where that is not Revision.
	Side string
	// Strayed says that a group under ByRole runs other templates than the current revision's, in whole or in part.
	Strayed bool
	// Member names the replica's workload within a pool.
	Member string
	Domain string
	// Spread holds where it runs, from the widest domain down to its node. It is empty until it is scheduled, and where no scale-in is due.
	Spread []string
	// Cordoned says that one of its nodes is marked for drain, so that it will probably have to move.
	Cordoned bool
	// DeletionCost is what its owner says that losing it costs, and Restarts counts those of its containers.
	DeletionCost, Restarts int

	// Renewed is when its newest pod was made.
	Created, Renewed time.Time
	Ready            bool
	// Since is when Ready last changed.
	Since        time.Time
	NeverReady   bool
	CrashLooping bool
	// Trouble is the cluster's own reason why the replica does not start.
	Trouble *Wait

	Terminating bool
	// Finished and Gated replicas hold no capacity.
	Finished bool
	Gated    bool
	// Abandoned is when a terminating replica on a lost node stops counting in the footprint.
	Abandoned time.Time

	// Failed replicas must restart as a whole. Crashed says that this is for a container that ended, and not for a lost pod.
	Failed, Crashed bool
	// Incomplete replicas lack parts that can be added.
	Incomplete bool
	// Starved replicas were never whole, and lack parts for want of quota.
	Starved bool

	// Placed says that one of its pods has a node, and Unplaced that the scheduler has found none for one.
	Placed, Unplaced bool
	// Empty groups have no pods, and need a place in the footprint before their roles make any.
	Empty bool
	// servingParts counts a group's Ready replicas. The planner takes a group's health from its roles.
	servingParts int
	readyRoles   service
	// growing says that a group lacks only the replicas of a scale-out, roleDown that a role of it has none that is Ready,
	// partCleared that it is whole only until a stop that has been paid for, and neverWhole that it has at best served in part.
	growing, roleDown, partCleared, neverWhole bool
	// roleIdle says that one of its roles is scaled to zero.
	roleIdle bool
	// downForQuota says that a role of it is down while a quota refuses its pods. One that has served is not Starved, and keeps the rest.
	downForQuota bool
	// refills says that a role has lost a replica whose successor is yet to be made.
	refills bool

	// Pull is nil unless it waits for images.
	Pull *Pull
	// Growth is nil unless a claim of it has yet to grow.
	Growth   *Growth
	InPlace  InPlace
	Eviction Eviction
}

// InPlacePhase is how far an in-place update has come.
type InPlacePhase uint8

// The phases of an in-place update, in order.
const (
	NotInPlace InPlacePhase = iota
	// Leaving replicas are on their way out of their Services, and still unchanged.
	Leaving
	// Resizing replicas have their new images and lack their new resources.
	Resizing
	// Applying replicas wait for their node.
	Applying
	// Applied replicas run the change and may serve again.
	Applied
	// Refused replicas need a new pod after all.
	Refused
)

// InPlace is a replica's standing towards in-place updates.
type InPlace struct {
	// Possible says that the replica can reach the wanted revision in place.
	Possible bool
	Phase    InPlacePhase
	// Due is when a Leaving replica has been out of its Services long enough; zero until all of it has left.
	Due time.Time
	// Began is when an Applied replica began to run the change. It is zero where rejoining will turn it Ready, and so start minReady.
	Began time.Time
	// Closed says that a readiness gate of ours keeps the replica unready although no update runs.
	Closed bool
	// Partial says that one of the pods is terminating. No write reaches it, so the update waits for its successor.
	Partial bool
}

// Eviction is a replica's standing towards drains.
type Eviction struct {
	// Requested and Retried are the first and last time that an eviction was refused.
	Requested, Retried time.Time
	// Background says that whoever asked will not ask again, and leaves the eviction to us even if the name returns.
	Background bool
	// NodeDraining says that one of its nodes is cordoned or tainted for a drain.
	NodeDraining bool
	Cleared      bool
	// Partly says that a pod of a cleared replica lacks the clearance.
	Partly bool
	// Used is when an eviction was last admitted on the clearance.
	Used     time.Time
	Detached bool
	// CannotSurge says why no replacement can run beside this replica.
	CannotSurge string
	// BarredBy names a PDB that allows no eviction now.
	BarredBy string
}

// Rollout holds the settings for updates. Unset amounts are nil.
type Rollout struct {
	// Steer says that the planner replaces outdated replicas.
	Steer                               bool
	MaxUnavailable, MaxSurge, Partition *Amount
	IgnoreTerminating                   bool
	Paused                              bool
	MinReady, StepInterval              time.Duration
	BrokenAfter, ProgressDeadline       time.Duration
	SurgeFirst, HoldScaleIn             bool
	PrePull                             bool
	// MaxSkew is a percent, and holds between the roles of a group.
	MaxSkew *Amount
	// Preempts says that the scheduler may evict outdated replicas to make room for an updated one.
	Preempts bool
	// TopologyKey is empty where domains do not matter.
	TopologyKey string
	// After says why another workload holds this one back.
	After *Wait
	// Missing lists those of Snapshot.Revisions whose template is no longer stored.
	Missing []string
}

// Drain holds the settings for evictions.
type Drain struct {
	Surge, OnCordon bool
	Timeout         time.Duration
	// Hold keeps a late surge waiting. Otherwise it falls back to the budget.
	Hold bool
}

// Restart holds the settings for failed replicas.
type Restart struct {
	GracePeriod time.Duration
	// ByParent has a role's failure restart its group, once the role has been whole.
	ByParent bool
}

// Placement holds the settings for replicas that are only partly placed.
type Placement struct {
	// Timeout is 0 where they keep their places.
	Timeout time.Duration
	// Owner tells this workload from all others, and Rivals are the first waiters of those.
	Owner  string
	Rivals []Waiter
}

// Owner describes the other controller under Detaching and Borrowing control.
type Owner struct {
	// Rolling says that it runs a rollout of its own.
	Rolling bool
	// Counted says that its new replicas wait for the planner to let them in.
	Counted bool
	// Borrowed says that it runs a temporary replica, for the pool member Lender.
	Borrowed bool
	Lender   string
	// Overruled says that someone else has set the count since.
	Overruled bool
	// Paused says that its own rollout is.
	Paused bool
	// Lacks holds how many replicas of each revision it is about to create, or below 0 to delete.
	Lacks map[string]int
	// Sets holds its ReplicaSets by revision, where the planner steers it.
	Sets map[string]OwnerSet
}

// Application holds what the application has a say in.
type Application struct {
	Leader, HandOff        bool
	Checks                 []Check
	BeforeStop, AfterReady []Hook
	// Skips holds when the waiver of each named wait ends.
	Skips map[string]time.Time
}

// HasSay reports whether the application is asked before a replica goes.
func (a *Application) HasSay() bool { return a.Leader || len(a.Checks) > 0 || len(a.BeforeStop) > 0 }

// names reports whether a waiver is that of its leader, or of one of its checks or hooks.
func (a *Application) names(skip string) bool {
	hook := func(h Hook) bool { return h.Name == skip }
	return a.Leader && skip == SkipLeader || slices.ContainsFunc(a.Checks, func(c Check) bool { return c.Name == skip }) ||
		slices.ContainsFunc(a.BeforeStop, hook) || slices.ContainsFunc(a.AfterReady, hook)
}

// When says at which moments a check is asked.
type When uint8

// The moments of a check.
const (
	EachStep When = iota
	BeforeBatch
	BeforeDomain
)

// Check asks the application whether it can lose another replica.
type Check struct {
	Name       string
	When       When
	FromLeader bool
}

// Hook is one step around a replica's stop.
type Hook struct {
	Name    string
	Timeout time.Duration
	// Continue gives up on a late hook. Otherwise it holds.
	Continue bool
	// Saves says that it keeps a value.
	Saves bool
	// Needs names the hooks whose saved values this one reads.
	Needs []string
}
