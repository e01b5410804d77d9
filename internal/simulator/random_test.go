package simulator

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

var (
	soakRuns     = flag.Int("soak", 0, "run so many random scripts")
	soakSeed     = flag.Int("seed", 1, "the seed of the soak's first script")
	soakKinds    = flag.String("kinds", "", "the kinds of the soak's scripts, between commas; by default all")
	shrinkPlans  = flag.Int("shrink", 50_000, "how many plans may go into shrinking each failing script")
	soakCanaries = flag.Bool("canaries", false, "pass over the scripts that have no canary settings")
	soakWith     = flag.String("with", "", "pass over the scripts that do not match this expression")
	soakGangs    = flag.Bool("gangs", false, "pass over the scripts that have no gang scheduler")
)

// mix has each kind once, and those twice more where groups, partitions, pauses and drains meet.
var mix = slices.Concat(kindNames, []string{"Groups", "Roles", "Groups", "Roles"})

type outcome struct {
	err            error
	passes, writes int
	output         []string
}

func playOnce(script []string) outcome {
	var run trial
	defer run.close()
	err := run.play(script)
	return outcome{err, run.passes, run.writes, run.output}
}

// scriptOf depends on nothing but the seed and the kind.
func scriptOf(seed int, kind string) []string {
	return compose(kind, rand.New(rand.NewPCG(uint64(seed), 0)).IntN, rand.New(rand.NewPCG(uint64(seed), 1)).IntN)
}

func TestPromisesHoldUnderRandomFaults(t *testing.T) { soak(t, 1, 550, mix, scriptOf) }

// TestSoak is the same at length.
func TestSoak(t *testing.T) { soakAtLength(t, *soakRuns, mix, scriptOf) }

func soakAtLength(t *testing.T, runs int, kinds []string, write func(seed int, kind string) []string) {
	if *soakRuns == 0 {
		t.Skip("make soak runs it")
	}
	if *soakKinds != "" {
		kinds = list(*soakKinds)
	}
	soak(t, *soakSeed, runs, kinds, write)
}

// failures are those of one promise on one kind, with the shortest script among them.
type failures struct {
	times, seed int
	script      []string
	err         error
}

// soak reports each promise that a kind breaks once. With -short it stops at the first, and does not shrink it.
func soak(t *testing.T, firstSeed, runs int, kinds []string, write func(seed int, kind string) []string) {
	var (
		taken, passes, writes atomic.Int64
		workers               sync.WaitGroup
		lock                  sync.Mutex
		wanted                = regexp.MustCompile(*soakWith)
		failed, began         = map[string]*failures{}, time.Now()
	)
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for n := int(taken.Add(1)); n <= runs; n = int(taken.Add(1)) {
				seed := firstSeed + n - 1
				kind := kinds[seed%len(kinds)]
				script := write(seed, kind)
				if *soakCanaries && script[len(script)-1] != "conclude" || *soakGangs && !strings.Contains(strings.Join(script, " "), "gang=") {
					continue
				}
				if !wanted.MatchString(strings.Join(script, " ")) {
					continue
				}
				run := playOnce(script)
				passes.Add(int64(run.passes))
				if writes.Add(int64(run.writes)); run.err == nil {
					continue
				}
				t.Logf("seed %d fails %.200v", seed, run.err) // a long soak tells at once
				lock.Lock()
				key := promiseOf(run.err) + " on " + kind
				if f := failed[key]; f == nil {
					failed[key] = &failures{1, seed, script, run.err}
				} else if f.times++; len(script) < len(f.script) || len(script) == len(f.script) && seed < f.seed {
					f.seed, f.script, f.err = seed, script, run.err
				}
				if lock.Unlock(); testing.Short() {
					taken.Store(int64(runs))
				}
			}
		})
	}
	workers.Wait()
	t.Logf("%d scripts, %d plans and %d writes in %s", runs, passes.Load(), writes.Load(), time.Since(began).Round(time.Second))
	for _, key := range slices.Sorted(maps.Keys(failed)) {
		f := failed[key]
		example := fmt.Sprintf("fails %v\n%s", f.err, strings.Join(f.script, "\n"))
		if !testing.Short() {
			example = explain(f.script, f.err)
		}
		t.Errorf("%s, %d times; seed %d %s", key, f.times, f.seed, example)
	}
}

func TestTheSameScriptGivesTheSameRun(t *testing.T) {
	for seed := range 5 * len(mix) {
		script := slices.Insert(scriptOf(seed, mix[seed%len(mix)]), 1, "trace")
		if a, b := playOnce(script), playOnce(script); a.passes != b.passes || a.writes != b.writes || !slices.Equal(a.output, b.output) {
			t.Errorf("two runs differ:\n%s\n----\n%v\n%v", strings.Join(script, "\n"), a, b)
		}
	}
}
