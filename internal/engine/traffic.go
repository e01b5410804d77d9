package engine

import (
	"sync"
	"time"
)

const (
	// A batch of more than maxWrites keeps a small API server busy for seconds. It drops watches when 100 pods are
	// made 8 or more at a time, and none at 4. A larger batch needs more width to keep it at work,
	// so each is spread over about bulkTrips round trips.
	bulkTrips  = 25
	bulkWrites = 16
	// Others queue behind such a batch, so it goes sharedWrites at a time while another object has written within trafficMemory.
	sharedWrites  = 4
	trafficMemory = 5 * time.Second
)

// traffic knows when the last two objects to write did so.
type traffic struct {
	mu               sync.Mutex
	latest           *tracker
	latestAt, prevAt time.Time
}

func (tr *traffic) note(t *tracker) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	if tr.latest != t {
		tr.latest, tr.prevAt = t, tr.latestAt
	}
	tr.latestAt = t.now()
}

// width is how many writes of a batch an object may have in flight now.
func (tr *traffic) width(t *tracker, batch int) int {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	other := tr.latestAt
	if tr.latest == t {
		other = tr.prevAt
	}
	switch {
	case batch <= maxWrites:
		return maxWrites
	case t.now().Sub(other) < trafficMemory:
		return sharedWrites
	default:
		return min(max(batch/bulkTrips, sharedWrites), bulkWrites)
	}
}
