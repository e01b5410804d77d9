// Command bench measures rollouts and drains beside the stock controllers, and prints Markdown tables.
// It is behind "make bench".
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"

	"changeover.dev/changeover/test/databases"
	"changeover.dev/changeover/test/programs"
)

type scenario struct {
	name, title string
	run         func(context.Context, *bench) error
}

var scenarios = []scenario{
	{"batch", "100 pods, maxUnavailable 20%, start 2 s, stop 1 s", batch},
	{"surge", "35 pods, maxSurge 7, start 1 s, stop 3 s", surge},
	{"quota", "3 pods under a quota of 4, maxSurge 1, start 1 s, stop 12 s", quota},
	{"stateful", "A StatefulSet of 30 pods, maxUnavailable 6, start 1 s, stop 1 s", stateful},
	{"checks", "30 pods, maxUnavailable 6, start 1 s, stop 1 s, with a check that passes at once", checks},
	{"workers", "8 replicas or groups of 4 pods, maxUnavailable 2, start 1 s, stop 1 s", workers},
	{"deadlocks", "100 replicas of 4 pods arrive at random, and compete for 6 GPUs under the default scheduler", deadlocks},
	{"pulls", "8 replicas, maxUnavailable 2, start 1 s, with an image that takes each node 5 s to pull", pulls},
	{"gangs", "8 groups of 4 pods with and without gangs, maxUnavailable 2, start 1 s, stop 1 s", gangs},
	{"drain", "The drain of a one-replica Deployment, start 3 s, stop 1 s", drain},
	{"etcd", "Five real etcd members under a steady writer", database(databases.Etcd)},
	{"redis", "Three real Redis servers with Sentinels under a steady writer", database(databases.Redis)},
	{"patroni", "Three real PostgreSQL servers with Patroni under a steady writer", database(databases.Patroni)},
	{"zookeeper", "Three real ZooKeeper servers under a steady writer", database(databases.ZooKeeper)},
	{"nats", "Three real NATS servers with JetStream under a steady writer", database(databases.NATS)},
	{"mongodb", "Three real MongoDB servers under a steady writer", database(databases.MongoDB)},
	{"migrate", "A StatefulSet of 30 pods with claims becomes a PodSet, and a StatefulSet again", migrate},
	{"gateway", "A healthy canary of 4 pods behind Traefik, with steps of 10% and 50%", gateway},
	{"large", "One large workload, maxUnavailable 20%, instant start and stop; the median of 5 rollouts", large},
	{"groups", "Groups of 2 roles and 10 pods, maxUnavailable 20%, instant start and stop", groups},
	{"neighbours", "A small rollout beside a large one, and beside probes that time out", neighbours},
	{"unrelated", "Pods that no policy governs, in a namespace that has one", unrelated},
	{"many", "PodSets of 20 pods that roll at once, maxUnavailable 20%, instant start and stop", many},
	{"fleet", "One cluster policy over 2,000 Deployments in 200 namespaces", fleet},
	{"pool", "An upgrade of 30 nodes, 3 at a time, under 300 Deployments of 1 or 2 replicas, start 2 s", pool},
	{"operator", "The operator as the chart runs it: idle, and when the leader ends in a rollout with maxSurge 1, maxUnavailable 1", operator},
	{"verdicts", "The sequential test on simulated traffic, beside a fixed threshold", verdicts},
	{"scrapes", "An analysis that scrapes 1,000 pods every 10 s, 60 KB each", scrapes},
	{"rollback", "From the verdict on a faulty canary to its rollback", rollback},
	{"planner", "One plan over 10,000 replicas", planner},
}

// bench is one run of the command.
type bench struct {
	out    io.Writer
	plugin string
	// shrink divides the pod counts of the large scenarios.
	shrink int
	// pprof is where the operator serves profiles.
	pprof string
	// charted holds the rollouts that have a floor, by scenario.
	charted  []section
	scenario scenario
}

func main() {
	b := &bench{out: os.Stdout}
	flag.IntVar(&b.shrink, "shrink", 1, "divide the pod counts of the large scenarios by this, from 1 to 50")
	flag.StringVar(&b.pprof, "pprof", "0", "have the operator serve profiles at this address, such as 127.0.0.1:6060")
	chart := flag.String("chart", "", "write an SVG chart of the rollouts to this file")
	flag.Usage = usage
	flag.Parse()
	klog.SetLogger(logr.Discard())

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := b.run(ctx, flag.Args())
	stop()
	if *chart != "" && len(b.charted) > 0 {
		err = errors.Join(err, writeChart(*chart, b.charted))
	} else if *chart != "" && err == nil {
		err = errors.New("no chart was written; name a scenario that has a floor, such as batch")
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func usage() {
	fmt.Fprintln(os.Stderr, "Usage: make bench ARGS='[FLAG]... [SCENARIO]...'\n\nScenarios, all by default:")
	for _, s := range scenarios {
		fmt.Fprintf(os.Stderr, "  %-12s%s\n", s.name, s.title)
	}
	fmt.Fprintln(os.Stderr, "\nFlags:")
	flag.PrintDefaults()
}

func choose(names []string) ([]scenario, error) {
	if len(names) == 0 {
		return scenarios, nil
	}
	var chosen []scenario
	for _, name := range names {
		i := slices.IndexFunc(scenarios, func(s scenario) bool { return s.name == name })
		if i < 0 {
			return nil, fmt.Errorf("there is no scenario %q; -help lists them, and flags go first", name)
		}
		chosen = append(chosen, scenarios[i])
	}
	return chosen, nil
}

// run goes on after a scenario that fails, since the others' figures still count.
func (b *bench) run(ctx context.Context, names []string) error {
	chosen, err := choose(names)
	if err != nil {
		return err
	}
	if b.shrink < 1 || b.shrink > 50 {
		return fmt.Errorf("-shrink is %d; write 1 to 50", b.shrink)
	}
	if b.plugin, err = programs.Build("kubectl-changeover"); err != nil {
		return err
	}
	b.printf("Measured on %d cores, %s/%s.\n", runtime.NumCPU(), runtime.GOOS, runtime.GOARCH)
	var failed []string
	for _, b.scenario = range chosen {
		b.printf("\n## %s: %s\n", b.scenario.name, b.scenario.title)
		began := time.Now()
		watches, endWatches := context.WithCancel(ctx)
		err := b.scenario.run(watches, b)
		endWatches()
		if ctx.Err() != nil {
			return errors.New("interrupted")
		} else if err != nil {
			failed = append(failed, b.scenario.name)
			fmt.Fprintln(os.Stderr, "\nFailed:", err)
		}
		fmt.Fprintf(os.Stderr, "\n(%s took %s)\n", b.scenario.name, time.Since(began).Round(time.Second))
	}
	if len(failed) > 0 {
		return fmt.Errorf("these scenarios failed: %v", failed)
	}
	return nil
}

func (b *bench) printf(format string, args ...any) { _, _ = fmt.Fprintf(b.out, format, args...) }
