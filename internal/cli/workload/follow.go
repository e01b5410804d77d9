package workload

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"changeover.dev/changeover/api/v1alpha1"
)

// Follower is told how a census changes. Its calls come one at a time.
type Follower struct {
	// Changed follows each change to a pod, or each batch of them in a storm. Where it is nil, they are observed only before a Tick.
	Changed func(at time.Time)
	// Tick comes at once and then ten times a second, until it returns true. The target has been read
	// again if it changed; trouble is why that failed.
	Tick func(now time.Time, trouble error) (stop bool, err error)
}

// Follow keeps the census current. It outlasts a lost connection, and ends if the target is deleted or a right is missing.
func (c *Census) Follow(ctx context.Context, cluster client.WithWatch, follower Follower) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	w := &watcher{cluster: cluster, namespace: c.Namespace, fail: cancel, stale: make(signal, 1)}
	stirred := make(signal, 1)
	f := &following{Census: c, watcher: w, changed: follower.Changed, log: &podLog{stirred: stirred}, pods: map[string]*corev1.Pod{}, owners: map[types.UID]bool{}}
	f.synced = w.start(ctx, KindPod, f.log, stirred, client.MatchingLabelsSelector{Selector: c.subject.podSelector()})
	w.watchTarget(ctx, c.subject)
	batches := stirred
	if follower.Changed == nil {
		batches = nil
	}
	ticker := time.NewTicker(100 * time.Millisecond)
	defer ticker.Stop()
	var trouble error
	for ticked := true; ; {
		if ticked {
			if stop, err := follower.Tick(time.Now(), trouble); stop || err != nil {
				return err
			}
		}
		reread := false
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-batches:
			ticked = false
		case <-ticker.C:
			// At rest, nothing changes by time alone.
			if ticked, reread = true, w.stale.take(); !stirred.take() && !reread && trouble == nil && c.atRest() {
				continue
			}
		}
		now := time.Now()
		if trouble = f.refresh(ctx, reread, now); isFinal(trouble) {
			return trouble
		}
		if follower.Changed != nil {
			// 2,000 pods take about 15 ms. A rest as long leaves half a core free in a storm of events.
			time.Sleep(min(time.Since(now), 50*time.Millisecond))
		}
	}
}

func (c *Census) atRest() bool {
	for _, replica := range c.Replicas {
		if replica.Phase != Available {
			return false
		}
	}
	return true
}

// following is a census with the watches that keep it current.
type following struct {
	*Census
	*watcher
	changed func(at time.Time)
	log     *podLog
	// synced reports whether the log has had the watch's first list. From then on, pods has each as of the events taken.
	synced func() bool
	pods   map[string]*corev1.Pod
	// owners are the controllers of the pods seen so far.
	owners map[types.UID]bool
}

// refresh observes what the watch has brought. Where the target cannot be read again, it goes by the last reading.
func (f *following) refresh(ctx context.Context, reread bool, now time.Time) (err error) {
	var events []podEvent
	synced := f.synced()
	if synced {
		events = f.log.take()
	}
	for _, event := range events {
		// A pod may come before the news of its ReplicaSet or PodSet, without which it would not be counted.
		if owner := metav1.GetControllerOfNoCopy(event.pod); owner != nil && !f.owners[owner.UID] {
			f.owners[owner.UID], reread = true, true
		}
	}
	if reread {
		var target *Target
		if target, err = Find(ctx, f.cluster, f.Ref); err == nil {
			err = f.retarget(ctx, target)
		}
	}
	batches := [][]podEvent{events}
	if f.changed != nil && len(events) > 0 {
		batches = inBatches(events, len(f.reader.pods))
	}
	for _, batch := range batches {
		all := f.reader.pods
		for _, event := range batch {
			if now, f.pods[event.pod.Name] = event.at, event.pod; event.gone {
				delete(f.pods, event.pod.Name)
			}
		}
		if synced {
			all = slices.Collect(maps.Values(f.pods))
		}
		if err = cmp.Or(err, f.observe(ctx, all, now)); f.changed != nil {
			f.changed(now)
		}
	}
	if err != nil {
		f.stale.raise()
	}
	return err
}

func isFinal(err error) bool {
	return apierrors.IsNotFound(err) || apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) || errors.As(err, &UngovernedError{})
}

type watcher struct {
	cluster   client.WithWatch
	namespace string
	fail      context.CancelCauseFunc
	// stale says that the target must be read again.
	stale signal
}

// signal merges all that happens before it is taken.
type signal chan struct{}

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// A signal is raised by any event of a watch that it handles.
func (s signal) OnAdd(any, bool)   { s.raise() }
func (s signal) OnUpdate(_, _ any) { s.raise() }
func (s signal) OnDelete(any)      { s.raise() }

func (s signal) take() bool {
	select {
	case <-s:
		return true
	default:
		return false
	}
}

func (w *watcher) watchTarget(ctx context.Context, target *Target) {
	w.start(ctx, RefOf(target.Owner).Kind, w.stale, w.stale, client.MatchingFields{metav1.ObjectNameField: target.Owner.GetName()})
	if policy := target.Policy(); policy != nil {
		w.start(ctx, policy.Spec.Target.Kind, w.stale, w.stale)
	} else if target.Settings().Kind.Grouped {
		w.start(ctx, v1alpha1.KindPodSet, w.stale, w.stale, client.MatchingLabels{v1alpha1.LabelGroupSet: target.Name})
	}
}

// start returns whether the handler has had the first list. It raises listed then too, since no event tells of what was deleted before.
func (w *watcher) start(ctx context.Context, kind string, handler cache.ResourceEventHandler, listed signal, filters ...client.ListOption) (synced func() bool) {
	options := func(raw metav1.ListOptions) *client.ListOptions {
		options := &client.ListOptions{Namespace: w.namespace, Raw: &raw, Limit: raw.Limit, Continue: raw.Continue}
		return options.ApplyOptions(filters)
	}
	informer := cache.NewSharedInformer(&cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, raw metav1.ListOptions) (runtime.Object, error) {
			list := kindNamed(kind).NewList()
			return list, w.cluster.List(ctx, list, options(raw))
		},
		WatchFuncWithContext: func(ctx context.Context, raw metav1.ListOptions) (watch.Interface, error) {
			watching, err := w.cluster.Watch(ctx, kindNamed(kind).NewList(), options(raw))
			if isFinal(err) {
				w.fail(err)
			} else if err != nil {
				w.stale.raise() // so that the next read tells the follower
			}
			return watching, err
		},
	}, New(kind), 0)
	registration, err := informer.AddEventHandler(handler)
	if err != nil {
		w.fail(err)
		return func() bool { return false }
	}
	go informer.RunWithContext(ctx)
	go func() {
		if cache.WaitForCacheSync(ctx.Done(), registration.HasSynced) {
			listed.raise()
		}
	}()
	return registration.HasSynced
}
