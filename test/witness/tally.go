package witness

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Counts describe one moment.
type Counts struct {
	// Available counts replicas whose pods are Ready and not Terminating.
	Available int
	// Footprint counts replicas with a pod that holds capacity or asks for it.
	// A Terminating pod does; a finished one, or one behind a scheduling gate, does not.
	Footprint int
	// Pods counts every pod, Terminating those that are being deleted, and Finished those whose containers have ended for good.
	Pods, Terminating, Finished int
}

// Ready tells whether the pod's Ready condition is true. It may be on a Terminating pod.
func Ready(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

// Serving tells whether a Service would send the pod traffic: it is Ready and not Terminating.
func Serving(pod *corev1.Pod) bool {
	return Ready(pod) && pod.DeletionTimestamp == nil && !finished(pod)
}

func finished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded
}

// A tally keeps the counts up to date pod by pod, so an event costs the same
// among 10,000 pods as among ten.
type tally struct {
	options            Options
	total              Counts
	shares             map[types.UID]share
	warming            map[types.UID]time.Time // serving, and available from this time
	available, holding map[string]int          // pods by replica
}

// A share is what one pod adds to the counts.
type share struct {
	replica                                 string
	available, holds, terminating, finished bool
}

func newTally(options Options) *tally {
	return &tally{
		options: options, shares: map[types.UID]share{}, warming: map[types.UID]time.Time{},
		available: map[string]int{}, holding: map[string]int{},
	}
}

func (t *tally) set(pod *corev1.Pod, now time.Time) {
	s := share{
		replica:     string(pod.UID),
		holds:       !finished(pod) && len(pod.Spec.SchedulingGates) == 0,
		terminating: pod.DeletionTimestamp != nil,
		finished:    finished(pod),
	}
	if t.options.Replica != nil {
		s.replica = t.options.Replica(pod)
	}
	t.remove(pod.UID)
	if Serving(pod) {
		from := readySince(pod).Add(t.options.MinReady)
		s.available = t.options.MinReady == 0 || !now.Before(from)
		if !s.available {
			t.warming[pod.UID] = from
		}
	}
	t.shares[pod.UID] = s
	t.add(s, 1)
}

func readySince(pod *corev1.Pod) time.Time {
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodReady {
			return c.LastTransitionTime.Time
		}
	}
	return time.Time{}
}

func (t *tally) remove(uid types.UID) {
	if s, ok := t.shares[uid]; ok {
		t.add(s, -1)
		delete(t.shares, uid)
		delete(t.warming, uid)
	}
}

func (t *tally) add(s share, sign int) {
	t.total.Pods += sign
	if s.terminating {
		t.total.Terminating += sign
	}
	if s.finished {
		t.total.Finished += sign
	}
	if s.available {
		t.total.Available += crossing(t.available, s.replica, sign, max(t.options.Size, 1))
	}
	if s.holds {
		t.total.Footprint += crossing(t.holding, s.replica, sign, 1)
	}
}

// crossing moves a replica's count of pods by one. It returns 1 if the count
// thereby reaches the threshold, and -1 if it falls below.
func crossing(pods map[string]int, replica string, sign, threshold int) int {
	before := pods[replica]
	pods[replica] += sign
	if max(before, before+sign) == threshold {
		return sign
	}
	return 0
}

func (t *tally) counts(now time.Time) Counts {
	for uid, from := range t.warming {
		if !now.Before(from) {
			s := t.shares[uid]
			t.remove(uid)
			s.available = true
			t.shares[uid] = s
			t.add(s, 1)
		}
	}
	return t.total
}
