package workload

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"changeover.dev/changeover/api/v1alpha1"
)

// Follower is told how a census changes. Its calls come one at a time.
type Follower struct {
	// Changed follows each change to a pod of the named replica. It may be nil.
	Changed func(replica string, at time.Time)
	// Tick comes at once and then ten times a second, until it returns true. The target has been read
	// again if it changed; trouble is why that failed.
	Tick func(now time.Time, trouble error) (stop bool, err error)
}

type podEvent struct {
	pod  *corev1.Pod
	gone bool
	at   time.Time
}

// Follow keeps the census current. It outlasts a lost connection, and ends if the target is deleted or a right is missing.
func (c *Census) Follow(ctx context.Context, cluster client.WithWatch, follower Follower) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	w := &watcher{cluster: cluster, namespace: c.Namespace, fail: cancel, stale: make(chan struct{}, 1)}
	// Room for a whole batch, so that each event is timed when it arrives and not when its turn comes.
	events := make(chan podEvent, 1<<14)
	pods := w.start(ctx, KindPod, func(object any, gone bool) {
		if pod, ok := object.(*corev1.Pod); ok {
			select {
			case events <- podEvent{pod, gone, time.Now()}:
			case <-ctx.Done():
			}
		}
	}, client.MatchingLabelsSelector{Selector: c.podSelector()})
	w.watchTarget(ctx, c.Target)

	apply := func(event podEvent) {
		if name := c.put(event.pod, event.gone, event.at); follower.Changed != nil {
			follower.Changed(name, event.at)
		}
	}
	ticker := time.NewTicker(100 * time.Millisecond)
	defer ticker.Stop()
	var trouble error
	for swept := false; ; {
		if stop, err := follower.Tick(time.Now(), trouble); stop || err != nil {
			return err
		}
		for due := false; !due; {
			select {
			case <-ctx.Done():
				return context.Cause(ctx)
			case event := <-events:
				apply(event)
			case <-ticker.C:
				due = true
			}
		}
		known := len(c.parents)
		if trouble = c.refresh(ctx, w); isFinal(trouble) {
			return trouble
		}
		for len(events) > 0 {
			apply(<-events)
		}
		if pods.HasSynced() && (!swept || len(c.parents) != known && c.Policy() != nil) {
			swept = true
			c.sweep(pods.GetStore(), apply)
		}
	}
}

// sweep catches what no event tells: pods that went before the watch began, and those of a workload that joined a policy.
func (c *Census) sweep(store cache.Store, apply func(podEvent)) {
	var missed []podEvent
	for _, replica := range c.Replicas {
		for _, pod := range replica.Pods {
			if _, exists, _ := store.Get(pod); !exists || c.parentOf(pod) == "" {
				missed = append(missed, podEvent{pod, true, time.Now()})
			}
		}
	}
	for _, object := range store.List() {
		if pod, ok := object.(*corev1.Pod); ok && c.Replicas[ReplicaName(pod)] == nil && c.parentOf(pod) != "" {
			missed = append(missed, podEvent{pod, false, time.Now()})
		}
	}
	for _, event := range missed {
		apply(event)
	}
}

// refresh reads the target again if it changed, and lets minReadySeconds and grace periods run.
func (c *Census) refresh(ctx context.Context, w *watcher) error {
	now := time.Now()
	for _, replica := range c.Replicas {
		if replica.Phase != Available {
			c.judge(replica, now)
		}
	}
	select {
	case <-w.stale:
	default:
		return nil
	}
	target, err := Find(ctx, w.cluster, c.Ref)
	if err == nil {
		err = c.retarget(ctx, w.cluster, target)
	}
	if err != nil {
		w.markStale()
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
	stale     chan struct{}
}

func (w *watcher) markStale() {
	select {
	case w.stale <- struct{}{}:
	default:
	}
}

func (w *watcher) watchTarget(ctx context.Context, target *Target) {
	changed := func(any, bool) { w.markStale() }
	w.start(ctx, RefOf(target.Owner).Kind, changed, client.MatchingFields{metav1.ObjectNameField: target.Owner.GetName()})
	if policy := target.Policy(); policy != nil {
		w.start(ctx, policy.Spec.Target.Kind, changed)
	} else if target.Settings().Kind.Grouped {
		w.start(ctx, v1alpha1.KindPodSet, changed, client.MatchingLabels{v1alpha1.LabelGroupSet: target.Name})
	}
}

func (w *watcher) start(ctx context.Context, kind string, changed func(object any, gone bool), filters ...client.ListOption) cache.SharedInformer {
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
				w.markStale() // so that the next read tells the follower
			}
			return watching, err
		},
	}, New(kind), 0)
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(object any) { changed(object, false) },
		UpdateFunc: func(_, object any) { changed(object, false) },
		DeleteFunc: func(object any) {
			if last, ok := object.(cache.DeletedFinalStateUnknown); ok {
				object = last.Obj
			}
			changed(object, true)
		},
	})
	if err != nil {
		w.fail(err)
	}
	go informer.RunWithContext(ctx)
	go func() {
		if cache.WaitForCacheSync(ctx.Done(), informer.HasSynced) {
			w.markStale() // no event tells of what was deleted before the watch began
		}
	}()
	return informer
}
