package engine

import (
	"context"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"changeover.dev/changeover/internal/pods"
)

// ledger lists what the cache must show before the next plan may be made from it.
// Entries settle by a look at the cache, not by events, so a lost event strands nothing.
type ledger struct {
	cache client.Reader
	pods  PodCache
	now   func() time.Time

	mu      sync.Mutex
	entries []func() bool
	since   time.Time
	// trusted is false until a live read, and again after a write whose outcome is unknown.
	trusted atomic.Bool
}

// lookup returns what the cache holds under an object's name, or nil.
type lookup func() metav1.Object

func (l *ledger) find(object metav1.Object) lookup {
	key := client.ObjectKey{Namespace: object.GetNamespace(), Name: object.GetName()}
	switch object.(type) {
	case *pods.Pod, *corev1.Pod:
		return func() metav1.Object {
			if p := l.pods.Get(key.Namespace, key.Name); p != nil {
				return p
			}
			return nil
		}
	}
	kind := blank(object.(client.Object))
	return func() metav1.Object {
		if cached := blank(kind); l.cache.Get(context.Background(), key, cached, client.UnsafeDisableDeepCopy) == nil {
			return cached
		}
		return nil
	}
}

func blank(object client.Object) client.Object {
	return reflect.New(reflect.TypeOf(object).Elem()).Interface().(client.Object)
}

func (l *ledger) expect(shown func() bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.entries, l.since = append(l.entries, shown), l.now()
}

// expectVersion waits for a version of an object. Once the cache has known the object, its absence is later still.
func (l *ledger) expectVersion(find lookup, written metav1.Object) {
	uid, version := written.GetUID(), written.GetResourceVersion()
	before := find()
	known := before != nil && before.GetUID() == uid
	l.expect(func() bool {
		cached := find()
		if cached == nil {
			return known
		}
		order, err := resourceversion.CompareResourceVersion(cached.GetResourceVersion(), version)
		return err == nil && order >= 0
	})
}

func (l *ledger) expectDeleted(find lookup, uid types.UID) {
	l.expect(func() bool {
		cached := find()
		return cached == nil || cached.GetUID() != uid || cached.GetDeletionTimestamp() != nil
	})
}

func (l *ledger) expectChange(find lookup, from string) {
	l.expect(func() bool {
		cached := find()
		return cached == nil || cached.GetResourceVersion() != from
	})
}

// expectDifferences makes the cache catch up with a live read. The cache must have been read first.
func expectDifferences[T metav1.Object](l *ledger, cached, live []T, find func(metav1.Object) lookup) {
	stale := make(map[types.UID]T, len(cached))
	for _, object := range cached {
		stale[object.GetUID()] = object
	}
	for _, object := range live {
		if known, found := stale[object.GetUID()]; !found || known.GetResourceVersion() != object.GetResourceVersion() {
			l.expectVersion(find(object), object)
		}
		delete(stale, object.GetUID())
	}
	for _, object := range stale {
		l.expectChange(find(object), object.GetResourceVersion())
	}
}

// owed reports whether the cache is behind, and for how long it has been.
func (l *ledger) owed() (bool, time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.entries = slices.DeleteFunc(l.entries, func(shown func() bool) bool { return shown() })
	return len(l.entries) > 0, l.now().Sub(l.since)
}

// reset begins a live read, which replaces all that was expected.
func (l *ledger) reset() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.entries = nil
	l.trusted.Store(true)
}

func (l *ledger) doubt()        { l.trusted.Store(false) }
func (l *ledger) doubted() bool { return !l.trusted.Load() }
