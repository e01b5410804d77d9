package simulator

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"changeover.dev/changeover/api/v1alpha1"
)

// schedules holds a freeze that lasts until it is taken out, and the cron line of a window of 10 minutes, with _ for its spaces.
type schedules struct {
	frozen bool
	window string
}

func (s *schedules) set(key, value string) bool {
	switch key {
	case "frozen":
		s.frozen = value != "false"
	case "window":
		s.window = strings.ReplaceAll(value, "_", " ")
	default:
		return false
	}
	return true
}

func (s *settings) addSchedule(owner client.Object) {
	schedule := when(s.steer && (s.frozen || s.window != ""), &v1alpha1.Schedule{
		Freezes: when(s.frozen, []v1alpha1.Freeze{{From: "2020-01-01T00:00:00Z", Until: "2040-01-01T00:00:00Z", Reason: "sales"}}),
		Windows: when(s.window != "", []v1alpha1.Window{{Cron: s.window, Duration: "10m"}}),
	})
	switch owner := owner.(type) {
	case *v1alpha1.PodSet:
		owner.Spec.Schedule = schedule
	case *v1alpha1.GroupSet:
		owner.Spec.Schedule = schedule
	case *v1alpha1.RolloutPolicy:
		owner.Spec.Schedule = schedule
	}
}

// schedules draws last, and so leaves the rest of each seed's workload as it is.
func (a *author) schedules(lines []string) []string {
	if !a.rarely(8) {
		return lines
	}
	from := 1 + a.below(len(lines))
	lines = slices.Insert(lines, from, "set frozen", "run "+a.oneOf("1ms", "2s", "30s"))
	return slices.Insert(lines, from+2+a.below(len(lines)-from-1), "set frozen=false")
}

// freezes reports whether a freeze holds a level. It does not hold the way back to the last revision that all ran.
func (t *trial) freezes(l *level) bool {
	if l.group != nil {
		l = l.group.level
	}
	return t.frozen && !t.skipped(v1alpha1.SkipSchedule) && t.settings.version() == t.spec.version() && t.partitioned(l)
}

// begun reports whether a replica's update may end in a freeze: its hooks have been sent, or its successor serves.
func (t *trial) begun(r *replica) bool {
	return t.hooked(r) || t.shaken() && len(t.beforeStop)+len(t.afterReady) > 0 || !r.level.stable && count(r.level.replicas, isAvailable) > r.level.wanted
}

// fleet is PodSets of two replicas under one cluster policy.
type fleet struct {
	*World
	t *testing.T
	// began lists the sets in the order of their first stop, and most is how many have been in mid-rollout at once.
	began []string
	most  int
}

func newFleet(t *testing.T, sets int, limit int32) *fleet {
	f := &fleet{World: New(epoch), t: t}
	t.Cleanup(f.Close)
	f.Behave = func(pod *corev1.Pod) Behavior {
		return Behavior{Start: 3 * time.Second, Stop: time.Second, Crashes: is(imageOf(pod), "crashing")}
	}
	f.Start()
	f.apply(&v1alpha1.ClusterRolloutPolicy{ObjectMeta: named("default"), Spec: v1alpha1.ClusterRolloutPolicySpec{
		Target: v1alpha1.ClusterTarget{Kinds: []string{v1alpha1.KindPodSet}}, Schedule: &v1alpha1.ClusterSchedule{MaxConcurrent: limit},
	}})
	for i := range sets {
		f.release(i, "image=v1")
	}
	f.Run(time.Minute)
	f.Changed = func(c Change) {
		pod, isPod := c.After.(*corev1.Pod)
		if isPod && pod.DeletionTimestamp != nil && !slices.Contains(f.began, pod.Labels[v1alpha1.LabelPodSet]) {
			f.began = append(f.began, pod.Labels[v1alpha1.LabelPodSet])
		}
		f.most = max(f.most, count(f.began, func(set string) bool { return f.updated(set) < 2 }))
	}
	return f
}

func (f *fleet) apply(object client.Object) {
	if err := f.Apply(object); err != nil {
		f.t.Fatal(err)
	}
}

func (f *fleet) release(i int, words ...string) {
	s := defaults("StablePodSet")
	for _, word := range append([]string{"replicas=2", "maxUnavailable=1"}, words...) {
		key, value, _ := strings.Cut(word, "=")
		s.set(key, value)
	}
	set := s.podSet()
	set.Name = fmt.Sprint("set", i)
	f.apply(set)
}

func (f *fleet) updated(set string) int {
	return count(All[*corev1.Pod](f.Server), func(pod *corev1.Pod) bool {
		return pod.Labels[v1alpha1.LabelPodSet] == set && serves(pod) && imageOf(pod) == "v2"
	})
}

func TestRolloutsTakeTurnsThroughCrashes(t *testing.T) {
	for seed := range 60 {
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		limit := 1 + seed%3
		f, order := newFleet(t, 7, int32(limit)), random.Perm(7)
		var edited []string
		for _, i := range order {
			f.release(i, "image=v2")
			f.Run(10 * time.Millisecond)
			edited = append(edited, fmt.Sprint("set", i))
		}
		for range seed % 4 {
			f.Run(time.Duration(random.IntN(9000)) * time.Millisecond)
			f.Crash()
			f.Start()
		}
		f.Run(5 * time.Minute)
		if f.most != limit || count(edited, func(set string) bool { return f.updated(set) == 2 }) != 7 || limit == 1 && !slices.Equal(f.began, edited) {
			t.Errorf("seed %d: %d rolled at once under a limit of %d, in the order %v after edits of %v", seed, f.most, limit, f.began, edited)
		}
	}
}

func TestARolloutThatWaitsForAPersonGivesUpItsTurn(t *testing.T) {
	for words, after := range map[string]time.Duration{
		"image=crashing": 10 * time.Minute, "image=v2 steps=1:Manual": 0, "image=v2 partition=1": 0, "image=v2 paused": 0, "image=crashing onFailure=Hold": 0,
	} {
		f := newFleet(t, 2, 1)
		f.release(0, strings.Fields(words)...)
		f.Run(time.Second)
		f.release(1, "image=v2")
		if f.Run(after - time.Minute*min(after, 1)); after > 0 && Find[*v1alpha1.PodSet](f.Server, "set1").Status.Waiting[0].Reason != "TurnPending" {
			t.Errorf("%s: the second did not wait for the first one's deadline", words)
		}
		if f.Run(3 * time.Minute); f.updated("set1") != 2 {
			t.Errorf("%s: the second still waits: %v", words, Find[*v1alpha1.PodSet](f.Server, "set1").Status.Waiting)
		}
	}
}

func TestARolloutThatACheckStallsGivesUpItsTurn(t *testing.T) {
	f := newFleet(t, 2, 1)
	f.Application.Called = func(call *Call) { call.Failure = errors.ErrUnsupported }
	f.release(0, "image=v2", "checks=healthy")
	f.Run(time.Second)
	f.release(1, "image=v2")
	if f.Run(9 * time.Minute); f.updated("set1") != 0 {
		t.Error("the second did not wait for the first one's deadline")
	}
	if f.Run(3 * time.Minute); f.updated("set1") != 2 {
		t.Errorf("the second still waits: %v", Find[*v1alpha1.PodSet](f.Server, "set1").Status.Waiting)
	}
}

func TestAnAutoscalerKeepsNoBrokenRolloutInItsTurn(t *testing.T) {
	f := newFleet(t, 2, 1)
	f.release(0, "image=crashing")
	f.Run(time.Second)
	f.release(1, "image=v2")
	for i := range 4 {
		f.Run(3 * time.Minute)
		f.release(0, "image=crashing", fmt.Sprint("replicas=", 3+i%2))
	}
	if f.Run(time.Minute); f.updated("set1") != 2 {
		t.Errorf("the second still waits: %v", Find[*v1alpha1.PodSet](f.Server, "set1").Status.Waiting)
	}
}

func TestADrainAtAPartitionTakesNoTurn(t *testing.T) {
	f := newFleet(t, 2, 1)
	f.release(0, "image=v2", "partition=1", "drain=Budget")
	f.Run(time.Minute)
	f.Behave = func(pod *corev1.Pod) Behavior {
		return Behavior{Start: 3 * time.Second, Stop: when(pod.Name == "set0-0", 5*time.Minute)}
	}
	_ = f.Evict(Find[*corev1.Pod](f.Server, "set0-0")) // whether it is let through at once or not, a drain is under way
	f.Run(time.Second)
	f.release(1, "image=v2")
	if f.Run(time.Minute); f.updated("set1") != 2 {
		t.Errorf("the second still waits: %v", Find[*v1alpha1.PodSet](f.Server, "set1").Status.Waiting)
	}
}
