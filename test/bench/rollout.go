package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/test/cluster"
	"changeover.dev/changeover/test/witness"
	"changeover.dev/changeover/test/workloads"
)

// patience bounds one rollout.
const patience = 15 * time.Minute

// A rollout is a workload that goes from one image to the next, and what was seen of it.
type rollout struct {
	label string
	workloads.Workload
	// maxSurge and maxUnavailable repeat the budget that the spec gives.
	maxSurge, maxUnavailable int
	// size is the pods in a replica or group, and copies the workloads that roll at once. Both are 1 by default.
	size, copies int
	// beside is applied before the workload, and runtime plays its pods.
	beside  string
	runtime cluster.Runtime
	// bare has a bareLoop do the operator's work.
	bare bool
	// rounds is how often rollMedian rolls it, 1 by default.
	rounds int

	site      *site
	namespace string
	pods      *witness.Witness
	version   int
	// begin sets the workload on its way to its version.
	begin func(context.Context) error

	outcome
	forecast *forecast
}

// outcome is what was seen of one round.
type outcome struct {
	took   time.Duration
	seen   witness.Report
	writes writes
	cost   cost
}

// forecast is what kubectl changeover plan said beforehand.
type forecast struct {
	FewestAvailable, LargestFootprint int
	Seconds                           float64
	took                              time.Duration
}

func (r *rollout) replicas() int { return r.Replicas * max(r.copies, 1) }

func (r *rollout) podCount() int { return r.replicas() * max(r.size, 1) }

func (r *rollout) floor() time.Duration {
	return workloads.Floor(r.Replicas, r.maxSurge+r.maxUnavailable, r.Start, r.Stop)
}

func (r *rollout) manifest(version int) (manifest string) {
	w := r.Workload
	for i := range max(r.copies, 1) {
		w.Name = fmt.Sprintf("app%d", i)
		manifest += w.Manifest(fmt.Sprintf("v%d", version))
	}
	return manifest
}

func imageOf(version int) string { return workloads.Image(fmt.Sprintf("v%d", version)) }

func (r *rollout) apply(ctx context.Context) error {
	return r.site.Apply(ctx, r.namespace, r.manifest(r.version))
}

// create brings the workload up in a namespace of its own.
func (r *rollout) create(ctx context.Context, s *site) (err error) {
	r.site = s
	if r.namespace, err = s.Namespace(ctx, r.Kind); err != nil {
		return err
	}
	s.SetRuntime(r.namespace, r.runtime)
	options := witness.Options{Size: r.size}
	if key := map[string]string{"PodSet": v1alpha1.LabelOrdinal, "GroupSet": v1alpha1.LabelGroup, "Pod": bareReplicaLabel}[r.Kind]; r.size > 1 {
		options.Replica = func(pod *corev1.Pod) string { return pod.Labels[key] }
	}
	if r.pods, err = witness.Start(ctx, s.Client, r.namespace, options); err != nil {
		return err
	}
	if r.begin = r.apply; r.bare {
		loop, err := newBareLoop(r)
		if err != nil {
			return err
		}
		r.begin = loop.run
	}
	if err := s.Apply(ctx, r.namespace, r.beside); err != nil {
		return err
	}
	if err := r.begin(ctx); err != nil {
		return err
	}
	return r.settle(ctx)
}

func (r *rollout) settle(ctx context.Context, tests ...func(*corev1.Pod) bool) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	image := witness.Image(imageOf(r.version))
	if err := r.pods.Settle(ctx, r.replicas(), append(tests, image)...); err != nil {
		return fmt.Errorf("%s: %w", r.label, err)
	}
	return r.site.AwaitReady(ctx, r.namespace, r.manifest(r.version))
}

// warm replaces one pod, so that the operator has seen how long a stop takes.
func (r *rollout) warm(ctx context.Context) error {
	first := r.pods.Pods()[0]
	if err := r.site.Client.CoreV1().Pods(r.namespace).Delete(ctx, first.Name, metav1.DeleteOptions{}); err != nil {
		return err
	}
	return r.settle(ctx, func(pod *corev1.Pod) bool { return pod.UID != first.UID })
}

func (r *rollout) plan(ctx context.Context) error {
	answer, took, err := r.site.ask(ctx, r.namespace, r.manifest(r.version+1), "plan", "-f", "-", "-o", "json")
	if err != nil {
		return err
	}
	var list struct{ Items []*forecast }
	if err := json.Unmarshal(answer, &list); err != nil || len(list.Items) == 0 {
		return fmt.Errorf("kubectl changeover plan gave no forecast: %s", answer)
	}
	r.forecast = list.Items[0]
	r.forecast.took = took
	return nil
}

// roll times from just before the write of the spec until the last old pod is gone and the last new one Ready.
func (r *rollout) roll(ctx context.Context) error {
	before, err := r.site.costSince(cost{})
	if err != nil {
		return err
	}
	r.version++
	r.pods.Reset()
	if err := r.begin(ctx); err != nil {
		return err
	}
	if err := r.settle(ctx); err != nil {
		return err
	}
	if r.cost, err = r.site.costSince(before); err != nil {
		return err
	}
	time.Sleep(200 * time.Millisecond) // the last event follows the last status
	r.seen = r.pods.Report()
	r.took = r.seen.LastEvent.Sub(r.seen.Since)
	r.writes, err = r.site.audit.since(r.namespace, r.seen.Since)
	return err
}

// rollMedian keeps the round that took the median time, with the bounds and the memory of the worst.
func (r *rollout) rollMedian(ctx context.Context) error {
	var rounds []outcome
	for range max(r.rounds, 1) {
		if err := r.roll(ctx); err != nil {
			return err
		}
		rounds = append(rounds, r.outcome)
	}
	slices.SortFunc(rounds, func(a, b outcome) int { return cmp.Compare(a.took, b.took) })
	r.outcome = rounds[len(rounds)/2]
	for _, round := range rounds {
		r.seen.FewestAvailable = min(r.seen.FewestAvailable, round.seen.FewestAvailable)
		r.seen.LargestFootprint = max(r.seen.LargestFootprint, round.seen.LargestFootprint)
		r.cost.peakRSS = max(r.cost.peakRSS, round.cost.peakRSS)
	}
	return nil
}

// reactions are known only where the operator or the bare loop lets in each of one workload's single pods.
func (r *rollout) reactions() []time.Duration {
	gated := r.Kind == "Deployment" && r.Governed()
	if r.Kind != "PodSet" && r.Kind != "Pod" && !gated || r.podCount() != r.Replicas {
		return nil
	}
	return r.writes.reactions(r.maxSurge, r.maxUnavailable)
}
