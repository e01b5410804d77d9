package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"changeover.dev/changeover/test/workloads"
)

// The scenarios of this file have pods that take a set time, and so a floor.

func podSet(replicas, maxSurge, maxUnavailable int, start, stop time.Duration) *rollout {
	return &rollout{label: "PodSet", maxSurge: maxSurge, maxUnavailable: maxUnavailable, Workload: workloads.Workload{
		Kind: "PodSet", Replicas: replicas, Start: start, Stop: stop,
		Spec: []string{fmt.Sprintf("rollout: {maxSurge: %d, maxUnavailable: %d}", maxSurge, maxUnavailable)},
	}}
}

// deployment does the same work as a PodSet.
func deployment(like *rollout) *rollout {
	r := *like
	r.label, r.Kind = "Deployment alone", "Deployment"
	r.Spec = []string{fmt.Sprintf("strategy: {rollingUpdate: {maxSurge: %d, maxUnavailable: %d}}", r.maxSurge, r.maxUnavailable)}
	return &r
}

func gatedDeployment(like *rollout) *rollout {
	r := deployment(like)
	r.label, r.Policy = "Deployment with a policy", []string{"rollout: {terminatingPods: Count}"}
	return r
}

func sideBySide[T any](ctx context.Context, all []T, do func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, one := range all {
		group.Go(func() error { return do(ctx, one) })
	}
	return group.Wait()
}

// race rolls each turn's workloads side by side, one turn after another. Only those too small to load
// the control plane share a turn.
func (b *bench) race(ctx context.Context, turns ...[]*rollout) (all []*rollout, err error) {
	for _, turn := range turns {
		all = append(all, turn...)
	}
	return all, b.onSite(ctx, func(s *site) error {
		// The witnesses outlive this step, and so its context.
		err := sideBySide(ctx, all, func(_ context.Context, r *rollout) error { return r.create(ctx, s) })
		if err != nil {
			return err
		}
		err = sideBySide(ctx, all, func(ctx context.Context, r *rollout) error {
			if !r.Governed() {
				return nil
			} else if err := r.warm(ctx); err != nil {
				return err
			}
			return r.plan(ctx)
		})
		for i := 0; err == nil && i < len(turns); i++ {
			err = sideBySide(ctx, turns[i], func(ctx context.Context, r *rollout) error { return r.roll(ctx) })
		}
		return err
	})
}

func (b *bench) raceAndReport(ctx context.Context, turns ...[]*rollout) error {
	all, err := b.race(ctx, turns...)
	if err == nil {
		b.reportAgainstFloor(all)
	}
	return err
}

func batch(ctx context.Context, b *bench) error {
	set := podSet(100, 0, 20, 2*time.Second, time.Second)
	return b.raceAndReport(ctx, []*rollout{set}, []*rollout{bare(set)}, []*rollout{deployment(set)})
}

func surge(ctx context.Context, b *bench) error {
	set := podSet(35, 7, 0, time.Second, 3*time.Second)
	return b.raceAndReport(ctx, []*rollout{set}, []*rollout{gatedDeployment(set)}, []*rollout{bare(set)}, []*rollout{deployment(set)})
}

func quota(ctx context.Context, b *bench) error {
	set := podSet(3, 1, 0, time.Second, 12*time.Second)
	set.beside = workloads.Object("v1", "ResourceQuota", "pods", "hard: {pods: 4}")
	return b.raceAndReport(ctx, []*rollout{set, gatedDeployment(set), deployment(set)})
}

func stateful(ctx context.Context, b *bench) error {
	stock := podSet(30, 0, 6, time.Second, time.Second)
	stock.label, stock.Kind, stock.Spec = "StatefulSet alone", "StatefulSet", []string{"podManagementPolicy: Parallel"}
	steered := *stock
	steered.label, steered.Policy = "StatefulSet with a policy", []string{"rollout: {maxUnavailable: 6}"}
	steered.Spec = []string{"podManagementPolicy: Parallel", "updateStrategy: {type: OnDelete}"}
	return b.raceAndReport(ctx, []*rollout{&steered}, []*rollout{bareDeletes(&steered)}, []*rollout{stock})
}

func checks(ctx context.Context, b *bench) error {
	plain, checked := podSet(30, 0, 6, time.Second, time.Second), podSet(30, 0, 6, time.Second, time.Second)
	checked.label = "PodSet with a check of every pod"
	checked.Spec = append(checked.Spec, "checks: [{name: healthy, http: {port: 8080}}]")
	var asked atomic.Int64
	checked.runtime = workloads.Serve(8080, func(http.ResponseWriter, *http.Request, string) { asked.Add(1) })
	all, err := b.race(ctx, []*rollout{plain}, []*rollout{checked}, []*rollout{bare(plain)})
	if err != nil {
		return err
	} else if asked.Load() == 0 {
		return errors.New("no pod was asked")
	}
	b.reportAgainstFloor(all, against("Against no check", plain, timeOf))
	return nil
}

func workers(ctx context.Context, b *bench) error {
	set, groups := podSet(8, 0, 2, time.Second, time.Second), podSet(8, 0, 2, time.Second, time.Second)
	set.label, set.size, set.Spec = "PodSet with 3 workers", 4, append(set.Spec, "workers: {count: 3}")
	groups.label, groups.size, groups.Kind = "GroupSet of 2 roles", 4, "GroupSet"
	groups.Roles = []string{"name: prefill, replicas: 1, workers: {count: 1}", "name: decode, replicas: 1, workers: {count: 1}"}
	return b.raceAndReport(ctx, []*rollout{set}, []*rollout{groups}, []*rollout{bare(set)})
}
