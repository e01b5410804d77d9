package workload

import (
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/cache"
)

// podEvent is one change to a pod, with the time at which it arrived.
type podEvent struct {
	pod *corev1.Pod
	at  time.Time
	// listed says that it is part of the watch's first list.
	listed, gone bool
}

// podLog holds a watch's events until they are taken. The watch's own store has only the latest of each pod,
// so a stop that lasts 5 ms would be missing from a timeline.
type podLog struct {
	stirred signal

	mu     sync.Mutex
	events []podEvent
}

func (l *podLog) OnAdd(object any, listed bool) { l.add(object, podEvent{listed: listed}) }
func (l *podLog) OnUpdate(_, object any)        { l.add(object, podEvent{}) }
func (l *podLog) OnDelete(object any) {
	if last, missed := object.(cache.DeletedFinalStateUnknown); missed {
		object = last.Obj
	}
	l.add(object, podEvent{gone: true})
}

func (l *podLog) add(object any, event podEvent) {
	l.mu.Lock()
	defer l.mu.Unlock()
	event.pod, event.at = object.(*corev1.Pod), time.Now()
	l.events = append(l.events, event)
	l.stirred.raise()
}

func (l *podLog) take() (events []podEvent) {
	l.mu.Lock()
	defer l.mu.Unlock()
	events, l.events = l.events, nil
	return events
}

// replayWork is how many pods may be looked at to catch up. Each observation looks at all,
// so among 20 pods 1,000 events are observed one by one, and among 2,000 pods in 10 batches.
const replayWork = 20_000

// inBatches splits events into those to observe together. The first list is one batch.
func inBatches(events []podEvent, pods int) (batches [][]podEvent) {
	listed := 0
	for listed < len(events) && events[listed].listed {
		listed++
	}
	if listed > 0 {
		batches, events = append(batches, events[:listed]), events[listed:]
	}
	most := max(1, replayWork/max(pods, 1))
	return slices.AppendSeq(batches, slices.Chunk(events, max(1, (len(events)+most-1)/most)))
}
