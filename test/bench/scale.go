package main

import (
	"context"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/wait"

	"changeover.dev/changeover/test/workloads"
)

// The scenarios of this file have pods that start and stop at once, so the processor sets their pace.

func instant(replicas int) *rollout { return podSet(replicas, 0, max(replicas/5, 1), 0, 0) }

// alone rolls each workload on a cluster of its own. Before is called once it is up.
func (b *bench) alone(ctx context.Context, rollouts []*rollout, before func(*rollout) error) error {
	for _, r := range rollouts {
		err := b.onSite(ctx, func(s *site) error {
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			err := r.create(ctx, s)
			if err == nil && before != nil {
				err = before(r)
			}
			if err != nil {
				return err
			}
			return r.rollMedian(ctx)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func large(ctx context.Context, b *bench) error {
	set := instant(2000 / b.shrink)
	set.rounds = 5
	stock := deployment(set)
	all := []*rollout{set, bare(set), stock}
	var status time.Duration
	err := b.alone(ctx, all, func(r *rollout) (err error) {
		if r != set {
			return nil
		} else if _, status, err = r.site.ask(ctx, r.namespace, "", "status", "podset/app0"); err != nil {
			return err
		}
		return r.plan(ctx)
	})
	if err != nil {
		return err
	}
	table(b, all, label, podCount, took, against("Against the Deployment", stock, timeOf), fewest, largest, perPod, reaction, memory)
	b.reportCPU(all)
	b.facts([2]string{"`kubectl changeover status`", seconds(status)}, [2]string{"`kubectl changeover plan`", seconds(set.forecast.took)})
	return nil
}

func groups(ctx context.Context, b *bench) error {
	var both []*rollout
	for _, count := range []int{max(10/b.shrink, 2), max(100/b.shrink, 4)} {
		r := instant(count)
		r.label, r.Kind, r.size = fmt.Sprintf("GroupSet of %d groups", count), "GroupSet", 10
		r.Roles = []string{"name: prefill, replicas: 3, workers: {count: 1}", "name: decode, replicas: 2, workers: {count: 1}"}
		both = append(both, r)
	}
	if err := b.alone(ctx, both, nil); err != nil {
		return err
	}
	timePerPod := func(r *rollout) time.Duration { return r.took / time.Duration(r.podCount()) }
	table(b, both, label, podCount, took, against("Time per pod against the smaller", both[0], timePerPod), fewest, largest, perPod, memory)
	b.reportWrites(both)
	b.reportCPU(both)
	return nil
}

func many(ctx context.Context, b *bench) error {
	var both []*rollout
	for _, copies := range []int{50 / b.shrink, 500 / b.shrink} {
		r := instant(20)
		r.label, r.copies = fmt.Sprintf("%d PodSets", copies), copies
		both = append(both, r)
	}
	if err := b.alone(ctx, both, nil); err != nil {
		return err
	}
	table(b, both, label, podCount, took, fewest, largest, perPod, memory, cpuPerPod,
		against("Against the smaller", both[0], (*rollout).cpuPerPod))
	b.reportWrites(both)
	b.reportCPU(both)
	return nil
}

// neighbours tells the operator's part of a delay, which is in the free slots, from that of the
// scheduler, where the small rollout's pods queue behind the large one's.
func neighbours(ctx context.Context, b *bench) error {
	small, huge, hung := podSet(4, 0, 2, time.Second, 500*time.Millisecond), instant(2000/b.shrink), instant(max(200/b.shrink, 20))
	var asked atomic.Bool
	hung.Spec = append(hung.Spec, "checks: [{name: healthy, http: {port: 8080}}]")
	hung.runtime = workloads.Serve(8080, func(_ http.ResponseWriter, r *http.Request, _ string) { asked.Store(true); <-r.Context().Done() })

	var rows []*rollout
	err := b.onSite(ctx, func(s *site) error {
		rollSmall := func(label string, once func() bool) error {
			err := wait.PollUntilContextTimeout(ctx, 10*time.Millisecond, patience, true, func(context.Context) (bool, error) { return once(), nil })
			if err == nil {
				err = small.roll(ctx)
			}
			row := *small
			row.label, rows = label, append(rows, &row)
			return err
		}
		var group errgroup.Group
		for _, r := range []*rollout{small, huge, hung} {
			group.Go(func() error { return r.create(ctx, s) })
		}
		if err := group.Wait(); err != nil {
			return err
		}
		if err := rollSmall("Alone", func() bool { return true }); err != nil {
			return err
		}
		if err := s.Apply(ctx, hung.namespace, hung.manifest(1)); err != nil {
			return err
		}
		if err := rollSmall(fmt.Sprintf("Beside %d pods whose probes time out", hung.Replicas), asked.Load); err != nil {
			return err
		}
		if err := s.Apply(ctx, hung.namespace, hung.manifest(0)); err != nil {
			return err
		}
		time.Sleep(6 * time.Second) // so that the large rollout begins at full width
		if err := s.Apply(ctx, huge.namespace, huge.manifest(1)); err != nil {
			return err
		}
		return rollSmall(fmt.Sprintf("Beside a rollout of %d pods", huge.Replicas), func() bool { return huge.pods.Report().Available < huge.Replicas })
	})
	if err != nil {
		return err
	}
	table(b, rows, rolloutColumn{"4 pods, maxUnavailable 2, start 1 s, stop 0.5 s", label.cell}, took,
		rolloutColumn{"Delay", func(r *rollout) string { return seconds(r.took - rows[0].took) }}, reaction)
	return nil
}
