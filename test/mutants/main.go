// Command mutants puts deliberate faults into the code, one at a time, and shows that a test catches each.
// It runs from the repository's root, and changes no source: go's -overlay swaps the file.
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

func main() {
	pattern := flag.String("run", "", "try only the faults whose list/name matches this regular expression")
	flag.Parse()
	if err := run(*pattern); err != nil {
		fmt.Fprintln(os.Stderr, "mutants:", err)
		os.Exit(1)
	}
}

func run(pattern string) error {
	chosen, err := regexp.Compile(pattern)
	if err != nil {
		return err
	}
	faults, err := readFaults(".")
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

	sound, missed := map[string]bool{}, 0
	for _, f := range faults {
		if !sound[f.test] {
			if output, err := goTest(f.test); err != nil {
				return fmt.Errorf("go test %s fails without any fault:\n%s", f.test, output)
			}
			sound[f.test] = true
		}
		catcher, err := try(f, scratch)
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", f.name, err)
		case catcher == "":
			missed++
			fmt.Printf("MISSED  %s\n", f.name)
		default:
			fmt.Printf("caught  %s (%s)\n", f.name, catcher)
		}
	}
	if missed > 0 {
		return fmt.Errorf("no test catches %d of %d faults", missed, len(faults))
	}
	fmt.Printf("The tests catch all %d faults.\n", len(faults))
	return nil
}

var failure = regexp.MustCompile(`--- FAIL: (\S+)`)

// try returns the test that fails with the fault in place, or "".
func try(f fault, scratch string) (string, error) {
	source, err := f.apply(".")
	if err != nil {
		return "", err
	}
	faulty, overlay := filepath.Join(scratch, "faulty.go"), filepath.Join(scratch, "overlay.json")
	swap, err := json.Marshal(map[string]map[string]string{"Replace": {f.file: faulty}})
	if err := errors.Join(err, os.WriteFile(faulty, []byte(source), 0o600), os.WriteFile(overlay, swap, 0o600)); err != nil {
		return "", err
	}
	// In GOFLAGS, the overlay also reaches the programs that a test builds.
	output, err := goTest(f.test, "GOFLAGS="+os.Getenv("GOFLAGS")+" -overlay="+overlay)
	if err == nil {
		return "", nil
	}
	failures := failure.FindAllStringSubmatch(output, -1)
	if failures == nil {
		// A time-out proves nothing, since a busy machine causes one too.
		return "", fmt.Errorf("no test has failed; the faulty code may not compile, or the run timed out:\n%s", output)
	}
	return failures[len(failures)-1][1], nil
}

func goTest(arguments string, environment ...string) (string, error) {
	// Go's test cache cannot see a fault in a program that a test builds.
	command := exec.Command("go", append([]string{"test", "-count=1", "-vet=off", "-failfast"}, strings.Fields(arguments)...)...)
	command.Env = append(os.Environ(), environment...)
	output, err := command.CombinedOutput()
	return string(output), err
}
