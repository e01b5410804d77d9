package engine

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestALargeBatchMakesWayWhileAnotherObjectWrites(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tr, large, small := &traffic{}, &tracker{now: time.Now}, &tracker{now: time.Now}
		want := func(when string, width int) {
			if got := tr.width(large, 400); got != width || tr.width(small, 2) != maxWrites {
				t.Errorf("%s the widths are %d and %d, want %d and %d", when, got, tr.width(small, 2), width, maxWrites)
			}
		}
		tr.note(large)
		want("alone", bulkWrites)
		if got := tr.width(large, 100); got != sharedWrites {
			t.Errorf("a batch of 100 goes %d wide, want %d", got, sharedWrites)
		}
		tr.note(small)
		want("once the other has written", sharedWrites)
		tr.note(large)
		tr.note(large)
		want("in its next batches", sharedWrites)
		time.Sleep(trafficMemory)
		want("once the other is quiet", bulkWrites)
	})
}
