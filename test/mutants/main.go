// Command mutants puts deliberate faults into the code, one at a time, and shows that a test catches each.
// It runs from the repository's root, and changes no source: go's -overlay swaps the files.
package main

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"time"
)

func main() {
	pattern := flag.String("run", "", "try only the faults whose list/name matches this regular expression")
	verbose := flag.Bool("v", false, "print how each test fails")
	flag.Parse()
	if err := run(*pattern, *verbose); err != nil {
		fmt.Fprintln(os.Stderr, "mutants:", err)
		os.Exit(1)
	}
}

func run(pattern string, verbose bool) error {
	chosen, err := regexp.Compile(pattern)
	if err != nil {
		return err
	}
	faults, err := readFaults(".")
	if err != nil {
		return err
	}
	// All faults are woven in, whichever are chosen, so that go's build cache serves every run.
	files, err := weaveAll(".", faults)
	if err != nil {
		return err
	}
	if faults = slices.DeleteFunc(faults, func(f fault) bool { return !chosen.MatchString(f.name) }); len(faults) == 0 {
		return fmt.Errorf("no fault matches %q", pattern)
	}
	scratch, err := os.MkdirTemp("", "mutants")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	b, err := newBuild(scratch, files)
	if err != nil {
		return err
	}
	return try(b, faults, verbose)
}

var failure = regexp.MustCompile(`--- FAIL: (\S+)`)

func try(b *build, faults []fault, verbose bool) error {
	sound, missed := map[string]bool{}, 0
	for _, f := range faults {
		if err := b.compile(f.test); err != nil {
			return err
		}
		if _, known := sound[f.test]; !known {
			output, err := b.run(f.test, "")
			if sound[f.test] = err == nil; err != nil {
				fmt.Printf("go test %s fails without any fault: %v\n%s", f.test, err, output)
			}
		}
		if !sound[f.test] {
			missed++
			fmt.Printf("UNTRIED %s\n", f.name)
			continue
		}
		began := time.Now()
		output, err := b.run(f.test, f.name)
		switch failures := failure.FindAllStringSubmatch(output, -1); {
		case err == nil:
			missed++
			fmt.Printf("MISSED  %s\n", f.name)
		case failures == nil:
			// A time-out proves nothing, since a busy machine causes one too.
			return fmt.Errorf("%s: the run has ended or timed out with no failed test: %w\n%s", f.name, err, output)
		default:
			fmt.Printf("caught  %s (%s, %.1fs)\n", f.name, failures[len(failures)-1][1], time.Since(began).Seconds())
		}
		if verbose {
			fmt.Println(output)
		}
	}
	if missed > 0 {
		return fmt.Errorf("%d of %d faults are missed or untried", missed, len(faults))
	}
	fmt.Printf("The tests catch all %d faults.\n", len(faults))
	return nil
}
