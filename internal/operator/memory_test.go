package operator

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestMemoryIsGivenBackOnceInEachLull(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		mebibytes, began := []uint64{50, 90, 90, 90, 200, 200, 200}, time.Now()
		look := func() int { return int(time.Since(began)/lull) - 1 }
		returns := make(chan int, len(mebibytes))
		go func() {
			_ = thrift{allocated: func() uint64 { return mebibytes[look()] << 20 }, giveBack: func() { returns <- look() }}.Start(t.Context())
		}()
		time.Sleep(time.Duration(len(mebibytes))*lull + lull/2)
		var got []int
		for len(returns) > 0 {
			got = append(got, <-returns)
		}
		if want := []int{2, 5}; !slices.Equal(got, want) {
			t.Errorf("memory was given back at looks %v, want %v", got, want)
		}
	})
}
