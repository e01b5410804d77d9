package operator

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	lull = 10 * time.Second
	// trifle is less than a rollout allocates in that time, and the least that is worth a collection.
	trifle = 1 << 20
	// heapGrowth is in percent of what is in use. At Go's 100, the garbage of a rollout of 10,000 pods is 35 MiB.
	heapGrowth = 40
)

// thrift gives memory back while the process has little to do. Left alone, Go keeps
// the peak of the start-up or of a rollout for minutes.
type thrift struct {
	allocated func() uint64
	giveBack  func()
}

func newThrift() thrift {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(heapGrowth)
	}
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	return thrift{giveBack: debug.FreeOSMemory, allocated: func() uint64 {
		metrics.Read(sample)
		return sample[0].Value.Uint64()
	}}
}

func (thrift) NeedLeaderElection() bool { return false }

func (t thrift) Start(ctx context.Context) error {
	var atLastLook, atLastReturn uint64
	for looks := time.Tick(lull); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-looks:
		}
		now := t.allocated()
		if now-atLastLook < trifle && now-atLastReturn > trifle {
			t.giveBack()
			atLastReturn = now
		}
		atLastLook = now
	}
}
