package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"changeover.dev/changeover/test/chart"
	"changeover.dev/changeover/test/cluster"
	"changeover.dev/changeover/test/programs"
	"changeover.dev/changeover/test/witness"
)

const (
	idleRest  = 30 * time.Second
	idleWatch = time.Minute
	handOvers = 3
)

// succession is one way for the leader to end, with how long a rollout stood still each time.
type succession struct {
	name string
	end  func(*cluster.Operator) error
	gaps []time.Duration
	seen witness.Report
}

// installation is the operator as the chart runs it.
type installation struct {
	*rollout
	release *chart.Release
	leader  *cluster.Operator
}

func operator(ctx context.Context, b *bench) error {
	c, err := cluster.Start(ctx, cluster.Options{})
	if err != nil {
		return err
	}
	defer c.Stop()
	in := &installation{rollout: podSet(20, 1, 1, 200*time.Millisecond, 0)}
	if in.release, err = chart.Install(ctx, c); err != nil {
		return err
	}
	if in.release.Program, err = buildAsShipped(c.Dir); err != nil {
		return err
	}
	if in.leader, err = in.release.StartOperator("--metrics-bind-address=127.0.0.1:0", "--health-probe-bind-address=127.0.0.1:0"); err != nil {
		return err
	}
	time.Sleep(idleRest)
	var idle []float64
	for range idleWatch / time.Second {
		usage, err := in.leader.Usage()
		if err != nil {
			return fmt.Errorf("%w: %w", err, in.leader.Err())
		}
		idle = append(idle, float64(usage.RSS)/(1<<20))
		time.Sleep(time.Second)
	}
	b.facts([2]string{fmt.Sprintf("RSS of an idle leader, for %s from %s after its start", idleWatch, idleRest), fmt.Sprintf("%.1f to %.1f MiB", slices.Min(idle), slices.Max(idle))})

	if err := in.create(ctx, &site{Cluster: c}); err != nil {
		return err
	}
	ways := []*succession{
		{name: "stopped", end: (*cluster.Operator).Stop},
		{name: "killed", end: func(o *cluster.Operator) error { o.Kill(); return nil }},
	}
	for _, way := range ways {
		in.pods.Reset()
		for range handOvers {
			gap, err := in.handOver(ctx, way.end)
			if err != nil {
				return err
			}
			way.gaps = append(way.gaps, gap)
		}
		slices.Sort(way.gaps)
		way.seen = in.pods.Report()
	}
	type wayColumn = column[*succession]
	table(b, ways,
		wayColumn{"The leader is", func(s *succession) string { return s.name }},
		wayColumn{"Next pod: median", func(s *succession) string { return seconds(percentile(s.gaps, 50)) }},
		wayColumn{"Longest", func(s *succession) string { return seconds(percentile(s.gaps, 100)) }},
		wayColumn{fewest.heading, func(s *succession) string { return fmt.Sprint(s.seen.FewestAvailable, " of ", in.Replicas) }},
		wayColumn{largest.heading, func(s *succession) string { return fmt.Sprint(s.seen.LargestFootprint) }})
	return nil
}

// buildAsShipped builds without cgo, as for the image, and returns a copy, as a node unpacks one.
// Linux maps the file that the linker has just written in larger pieces, which adds 3 MiB to the RSS.
func buildAsShipped(dir string) (string, error) {
	linked, unpacked := filepath.Join(dir, "linked"), filepath.Join(dir, "changeover")
	build := exec.Command("go", "build", "-C", programs.Root(), "-ldflags=-s -w", "-o", linked, "./cmd/changeover")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", err, output)
	}
	return unpacked, exec.Command("cp", linked, unpacked).Run()
}

// handOver ends the leader in mid-rollout, and returns the time from the signal to the next leader's first pod.
func (in *installation) handOver(ctx context.Context, end func(*cluster.Operator) error) (time.Duration, error) {
	follower, err := in.release.StartOperator()
	if err != nil {
		return 0, err
	}
	time.Sleep(3 * time.Second) // a standby has long been running
	in.version++
	if err := in.begin(ctx); err != nil {
		return 0, err
	}
	time.Sleep(500 * time.Millisecond)

	signalledAt := time.Now()
	if err := end(in.leader); err != nil {
		return 0, err
	}
	in.leader = follower
	// The old leader's last pod may still be on its way to the witness.
	time.Sleep(100 * time.Millisecond)
	var (
		first sync.Once
		gap   = make(chan time.Duration, 1)
	)
	in.pods.Observe(func(event witness.Event, _ witness.Counts) {
		if event.Kind == witness.Created {
			first.Do(func() { gap <- time.Since(signalledAt) })
		}
	})
	if err := in.settle(ctx); err != nil {
		return 0, err
	}
	select {
	case took := <-gap:
		return took, nil
	default:
		return 0, fmt.Errorf("the rollout ended before the leader did: %s", in.pods)
	}
}
