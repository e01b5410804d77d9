package engine

import (
	"errors"
	"strconv"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"changeover.dev/changeover/internal/plan"
)

func creates(count int) []*write {
	writes := make([]*write, count)
	for i := range writes {
		name := "web-" + strconv.Itoa(i)
		writes[i] = &write{class: "web/create/v2", key: "web/create/v2/" + name, action: plan.Create, replica: name}
	}
	return writes
}

func TestSlowStartSpendsOneRequestOnARefusal(t *testing.T) {
	var sent atomic.Int32
	slowStart(RealProcess{}, creates(100), 1, func() int { return 8 }, func(*write) bool { sent.Add(1); return false })
	if sent.Load() != 1 {
		t.Errorf("sent %d requests, want 1", sent.Load())
	}
}

func TestSlowStartWidensToItsBoundAndSendsAll(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		perRound := make([]atomic.Int32, 12)
		began := time.Now()
		slowStart(RealProcess{}, creates(50), 1, func() int { return 8 }, func(*write) bool {
			perRound[time.Since(began)/time.Second].Add(1)
			time.Sleep(time.Second)
			return true
		})
		for i, want := range []int32{1, 2, 4, 8, 8, 8, 8, 8, 3, 0} {
			if got := perRound[i].Load(); got != want {
				t.Errorf("round trip %d had %d requests, want %d", i, got, want)
			}
		}
	})
}

func fixedCluster(now time.Time) *Cluster {
	return &Cluster{Now: func() time.Time { return now }, RetryBase: time.Second, RetryMax: 4 * time.Second}
}

func TestAQuotaHoldsEveryCreateUntilItChanges(t *testing.T) {
	now, writes, rs := time.Now(), creates(3), &retries{}
	full := apierrors.NewForbidden(corev1.Resource("pods"), "web-0", errors.New("exceeded quota: pods"))
	for _, want := range []time.Duration{time.Second, 2 * time.Second, 4 * time.Second, 4 * time.Second} {
		rs.note(writes[0], full, fixedCluster(now))
		if got := rs.next(writes[2]).Sub(now); got != want {
			t.Errorf("retries after %s, want %s", got, want)
		}
	}
	if waits := rs.standing(&Workload{Name: "web"}); len(waits) != 1 || waits[0].Reason != plan.QuotaExceeded || len(rs.due(writes, now)) != 0 {
		t.Errorf("waits %v with %d writes due", waits, len(rs.due(writes, now)))
	}
	if !rs.hasten(plan.QuotaExceeded) || len(rs.due(writes, now)) != 3 {
		t.Error("a changed quota did not make the creates due")
	}
}

func TestATakenNameHoldsOnlyItsOwnReplica(t *testing.T) {
	now, writes, rs := time.Now(), creates(3), &retries{}
	rs.note(writes[0], &plan.Wait{Reason: plan.NameTaken}, fixedCluster(now))
	if due := rs.due(writes, now); len(due) != 2 || due[0] != writes[1] {
		t.Errorf("%d writes are due, want the other two", len(due))
	}
	if due := rs.due(writes, now.Add(time.Second)); len(due) != 3 || due[2] != writes[0] {
		t.Error("the write that failed should be retried, and last")
	}
	rs.endRound()
	rs.endRound()
	if waits := rs.standing(&Workload{Name: "web"}); waits != nil {
		t.Errorf("a write that is no longer planned still reports %v", waits)
	}
}

func TestOnlyADoubtfulOrFailingClassStartsSlowly(t *testing.T) {
	rs, cluster := &retries{}, fixedCluster(time.Now())
	sure, doubtful := &write{class: "web/remove"}, &write{class: "web/create/v2", doubtful: true}
	want := func(when string, ofSure, ofDoubtful int) {
		if a, b := rs.window(sure), rs.window(doubtful); a != ofSure || b != ofDoubtful {
			t.Errorf("%s the windows are %d and %d, want %d and %d", when, a, b, ofSure, ofDoubtful)
		}
	}
	want("at first", maxWrites, 1)
	rs.note(sure, errors.New("refused"), cluster)
	rs.note(doubtful, nil, cluster)
	want("after a failure and a success", 1, maxWrites)
}
