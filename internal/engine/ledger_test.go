package engine

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

func version(uid types.UID, resourceVersion string) metav1.Object {
	return &metav1.ObjectMeta{UID: uid, ResourceVersion: resourceVersion}
}

func TestTheLedgerSettlesByLookingAtTheCache(t *testing.T) {
	terminating := &metav1.ObjectMeta{UID: "a", ResourceVersion: "12", DeletionTimestamp: &metav1.Time{}}
	written := func(l *ledger, find lookup) { l.expectVersion(find, version("a", "10")) }
	deleted := func(l *ledger, find lookup) { l.expectDeleted(find, "a") }
	liveRead := func(live ...metav1.Object) func(*ledger, lookup) {
		return func(l *ledger, find lookup) {
			expectDifferences(l, []metav1.Object{find()}, live, func(metav1.Object) lookup { return find })
		}
	}
	for name, c := range map[string]struct {
		before, after metav1.Object
		expect        func(*ledger, lookup)
		owed          bool
	}{
		"a create that has not arrived":      {nil, nil, written, true},
		"a create behind its predecessor":    {version("z", "9"), nil, written, true},
		"a create that has arrived":          {nil, version("a", "10"), written, false},
		"a patch that has not":               {version("a", "9"), version("a", "9"), written, true},
		"a patch that has been overtaken":    {version("a", "9"), version("a", "100"), written, false},
		"a patched object that is gone":      {version("a", "9"), nil, written, false},
		"a delete that has not arrived":      {version("a", "9"), version("a", "11"), deleted, true},
		"a delete that shows as terminating": {version("a", "9"), terminating, deleted, false},
		"a delete with a successor":          {version("a", "9"), version("b", "13"), deleted, false},
		"a live read that agrees":            {version("a", "9"), version("a", "9"), liveRead(version("a", "9")), false},
		"a live read that is ahead":          {version("a", "9"), version("a", "9"), liveRead(version("a", "10")), true},
		"a live read without a cached pod":   {version("a", "9"), version("a", "9"), liveRead(), true},
		"that pod leaving the cache":         {version("a", "9"), nil, liveRead(), false},
	} {
		l, cached := &ledger{now: time.Now}, c.before
		c.expect(l, func() metav1.Object { return cached })
		cached = c.after
		if owed, _ := l.owed(); owed != c.owed {
			t.Errorf("%s: owed is %v, want %v", name, owed, c.owed)
		}
	}
}
