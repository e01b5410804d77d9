package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// build makes and runs test binaries that hold all the faults.
type build struct {
	dir         string
	environment []string
	// binaries holds the test binary of each package that has been compiled.
	binaries map[string]string
}

// newBuild writes the woven files into dir, with the overlay that puts them in the place of the sources.
func newBuild(dir string, files map[string]string) (*build, error) {
	replace := map[string]string{}
	for path, text := range files {
		// A test that builds a program does so from a directory of its own.
		source, err := filepath.Abs(path)
		if err != nil {
			return nil, err
		}
		replace[source] = filepath.Join(dir, strconv.Itoa(len(replace))+".go")
		if err := os.WriteFile(replace[source], []byte(text), 0o600); err != nil {
			return nil, err
		}
	}
	text, err := json.Marshal(map[string]any{"Replace": replace})
	if err != nil {
		return nil, err
	}
	// The overlay joins the GOFLAGS of go env, and so also reaches the programs that a test builds.
	flags, err := exec.Command("go", "env", "GOFLAGS").Output()
	if err != nil {
		return nil, err
	}
	overlay := filepath.Join(dir, "overlay.json")
	environment := append(os.Environ(), "GOFLAGS="+strings.TrimSpace(string(flags))+" -overlay="+overlay)
	return &build{dir: dir, environment: environment, binaries: map[string]string{}}, os.WriteFile(overlay, text, 0o600)
}

// compile makes the binary of a test's package, unless it has been made.
func (b *build) compile(test string) error {
	pkg, _, _ := strings.Cut(test, " ")
	if b.binaries[pkg] != "" {
		return nil
	}
	b.binaries[pkg] = filepath.Join(b.dir, strconv.Itoa(len(b.binaries))+".test")
	command := exec.Command("go", "test", "-c", "-vet=off", "-ldflags=-s -w", "-o", b.binaries[pkg], pkg)
	command.Env = b.environment
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%s does not compile with the faults in it: %w\n%s", pkg, err, output)
	}
	return nil
}

// run runs a compiled test with one fault switched on, or with "" none.
func (b *build) run(test, fault string) (string, error) {
	words := strings.Fields(test)
	pkg, arguments := words[0], []string{"-test.failfast", "-test.timeout=10m"}
	for _, word := range words[1:] {
		if word == "-run" || word == "-short" { // go test renames these for the binary
			word = "-test." + word[1:]
		}
		arguments = append(arguments, word)
	}
	command := exec.Command(b.binaries[pkg], arguments...)
	command.Dir, command.Env = pkg, slices.Concat(b.environment, []string{chooser + "=" + fault})
	output, err := command.CombinedOutput()
	if err == nil && strings.Contains(string(output), "no tests to run") {
		err = errors.New("no test has that name; name the one that has taken its place")
	}
	return string(output), err
}
