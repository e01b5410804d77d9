package engine

import (
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestManyObjectsShareTheirLiveReads(t *testing.T) {
	for name, late := range map[string]bool{"a late cache": true, "work that stands still": false} {
		synctest.Test(t, func(t *testing.T) {
			ts, cluster := newTrackers(), &Cluster{Resync: time.Hour, Process: RealProcess{}}
			unread := map[*tracker]bool{}
			for i := range 100 {
				one := ts.of(client.ObjectKey{Name: strconv.Itoa(i)}, cluster)
				if unread[one] = true; late {
					one.ledger.expect(func() bool { return false })
				}
			}
			pass := func() {
				for one := range unread {
					if delay, afresh := one.readiness(); afresh {
						delete(unread, one)
					} else if late == (delay == 0) {
						t.Fatalf("%s: an object waits %s; it must wait for its own writes, and for nothing else", name, delay)
					}
				}
			}
			time.Sleep(firstAudit)
			if pass(); len(unread) != 100-rereadBurst {
				t.Errorf("%s: %d objects were read at once, want %d", name, 100-len(unread), rereadBurst)
			}
			for range 300 {
				time.Sleep(time.Second)
				pass()
			}
			if len(unread) > 0 {
				t.Errorf("%s: %d objects never had their turn", name, len(unread))
			}
		})
	}
}
