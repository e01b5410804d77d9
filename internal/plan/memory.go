package plan

import (
	"slices"
	"time"
)

// Memory is what the planner must know and cannot see in the replicas.
// It is stored in status, so its JSON form only ever gains fields.
type Memory struct {
	// Current is the last revision that every replica ran. Unproven says that none has been Ready on it.
	Current  string `json:"current,omitempty"`
	Unproven bool   `json:"unproven,omitempty"`
	// Update and Size are the revision and count that the last plan worked towards, and Began is when Update changed.
	Update string    `json:"update,omitempty"`
	Size   int       `json:"size,omitempty"`
	Began  time.Time `json:"began,omitzero"`
	// Pins are the slots that keep an older revision. The last is the first to lose the partition's protection.
	Pins []Pin `json:"-"`
	// Listed is what spec.remove named when the pins of a stable workload, or Whole, were stored.
	Listed []int `json:"listed,omitempty"`
	// Refilling is since when any pinned slot that the rollout could move has been empty.
	Refilling time.Time `json:"refilling,omitzero"`
	// Turns lists the groups whose roles may update. Shapes and Common are the snapshot's.
	Turns  []int             `json:"turns,omitempty"`
	Shapes map[string]int    `json:"shapes,omitempty"`
	Common map[string]string `json:"common,omitempty"`
	// Lines names the cluster policies under whose maxConcurrent the rollout has its turn.
	Lines []string `json:"lines,omitempty"`
	// Turn is how many updated replicas are available while others are not, and since when that has not risen.
	Turn Progress `json:"turn,omitzero"`
	// Trial is nil unless the spec's revision is on trial or has failed. Obeyed holds the IDs of the commands that have been seen.
	Trial  *Trial   `json:"trial,omitempty"`
	Obeyed []uint32 `json:"obeyed,omitempty"`
	// Starting is how many of its replicas serve while others do not, and since when that has not risen.
	Starting Progress `json:"starting,omitzero"`
	// Shares holds the highest weight that a gateway may still be giving each revision, and Routed is since when it has accepted the latest.
	Shares map[string]int `json:"shares,omitempty"`
	Routed time.Time      `json:"routed,omitzero"`
	// Shedding is the revision whose weight is to spare one replica, which nothing else would let go.
	Shedding string `json:"shedding,omitempty"`
	// Spare is the surge that was in flight when updates were put on hold. It is nil while they are not.
	Spare *int `json:"spare,omitempty"`
	// Halted says that a hold lets no update through, not even that of a broken replica.
	Halted bool `json:"halted,omitempty"`
	// LastRemoval is kept only under a step interval.
	LastRemoval time.Time `json:"lastRemoval,omitzero"`
	// LastStop is when a replica's hooks last began. Older answers of the application are void.
	LastStop time.Time `json:"lastStop,omitzero"`
	// LastMend is when a broken replica that used to serve was last replaced.
	LastMend time.Time `json:"lastMend,omitzero"`
	// ShortSince is since when a role has had fewer Ready replicas than it last had.
	ShortSince time.Time `json:"shortSince,omitzero"`
	// Whole says that every replica has been available since the planner last disrupted one. Kept for Restart.ByParent.
	Whole bool `json:"whole,omitempty"`
	// WholeSince is when Whole was last set. A container that restarted before takes nothing with it.
	WholeSince time.Time `json:"wholeSince,omitzero"`

	HandOff Succession `json:"handOff,omitzero"`
	Domain  *Domain    `json:"domain,omitempty"`
	Moves   []*Move    `json:"moves,omitempty"`
	Stops   []*Stop    `json:"stops,omitempty"`

	// Failing holds when each failed replica, by ID, began its grace period.
	Failing map[string]time.Time `json:"failing,omitempty"`
	// Served is the most replicas that have been available at once, and Partial holds since when each, by ID, has been partly placed.
	// They are kept only under a placement time-out.
	Served  int                  `json:"served,omitempty"`
	Partial map[string]time.Time `json:"partial,omitempty"`
	Yield   Yield                `json:"yield,omitzero"`
	// Pulling says that pods which pull images may exist.
	Pulling bool `json:"pulling,omitempty"`
	// GrowsClaims says that the spec has been written since claims began to follow their templates.
	GrowsClaims bool `json:"growsClaims,omitempty"`
	// Gangs names the schedulers of which PodGroups may exist.
	Gangs []string `json:"gangs,omitempty"`
	// Restarts counts recent restarts of young replicas.
	Restarts    int       `json:"restarts,omitempty"`
	LastRestart time.Time `json:"lastRestart,omitzero"`

	// Next is the lowest ordinal that an interchangeable replica may take.
	Next     int      `json:"next,omitempty"`
	Progress Progress `json:"progress,omitzero"`
	// Rebuilt is the generation in which the stored memory could not be read. The engine keeps it, for its warning.
	Rebuilt int64 `json:"rebuilt,omitempty"`
}

// hadSlot tells a stable ordinal that has lost its replica from one that an edit has just added.
func (m *Memory) hadSlot(ordinal int) bool {
	return !slices.Contains(m.Listed, ordinal) && ordinal-countOf(m.Listed, func(listed int) bool { return listed < ordinal }) < m.Size
}

// Pin keeps a slot on a revision.
type Pin struct {
	Ordinal   int
	Revision  string
	Protected bool
}

// Progress is the least work that was left in this generation, and when that was reached.
type Progress struct {
	Generation int64     `json:"generation,omitempty"`
	Left       int       `json:"left,omitempty"`
	At         time.Time `json:"at,omitzero"`
}

// Succession is a hand-off that has been asked for and not yet seen to work.
type Succession struct {
	// From is the ID of the leader.
	From  string    `json:"from,omitempty"`
	Since time.Time `json:"since,omitzero"`
}

// Domain is the topology domain that is being disrupted.
type Domain struct {
	Name string `json:"name"`
	// Ordinals are the stable replicas that belong to it until they are available again, wherever they land.
	Ordinals []int `json:"ordinals,omitempty"`
	// From is the first ordinal of the interchangeable replicas that do.
	From int `json:"from,omitempty"`
}

// Move is a drain of one replica. It lasts until the replacement is available.
type Move struct {
	Name    string    `json:"name"`
	ID      string    `json:"id"`
	Ordinal int       `json:"ordinal"`
	Member  string    `json:"member,omitempty"`
	Since   time.Time `json:"since"`
	// Replacement is the ordinal of an interchangeable replica's replacement.
	Replacement *int `json:"heir,omitempty"`
	// Surged says that the replica was cleared on the strength of a surge.
	Surged bool `json:"surged,omitempty"`
	// Borrowed says that a temporary replica was seen, and Overruled that the owner has taken it away.
	Borrowed  bool `json:"borrowed,omitempty"`
	Overruled bool `json:"overruled,omitempty"`
	// FellBack says that the audit trail has been told that it goes without its surge.
	FellBack bool `json:"fellBack,omitempty"`
}

// Stop is a replica between its first beforeStop and its last afterReady hook.
type Stop struct {
	Name    string `json:"name"`
	ID      string `json:"id,omitempty"`
	Ordinal int    `json:"ordinal"`
	// Update says that it began for an update, which a schedule lets end.
	Update bool `json:"update,omitempty"`
	// After says that the afterReady hooks are next.
	After bool `json:"after,omitempty"`
	// Done names the hooks of this phase that have passed, and Since is when the next one began.
	Done  []string  `json:"done,omitempty"`
	Since time.Time `json:"since,omitzero"`
	// Saved holds JSON values by hook name.
	Saved map[string]string `json:"saved,omitempty"`
}
