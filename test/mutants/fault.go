package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// fault is one deliberate mistake. Each file in faults/ lists some:
//
//	# A comment.
//	test ./internal/plan -run X   a package and its test flags, for the faults that follow
//	file internal/plan/x.go       the file of the faults that follow
//	fault a name
//	- text that the file holds exactly once, within a function's body or a variable's value
//	+ what takes its place, if anything
type fault struct {
	name, test, file string
	removed, added   []string
}

func readFaults(root string) ([]fault, error) {
	lists, err := filepath.Glob(filepath.Join(root, "test", "mutants", "faults", "*.txt"))
	if err != nil {
		return nil, err
	}
	var faults []fault
	for _, list := range lists {
		text, err := os.ReadFile(list)
		if err != nil {
			return nil, err
		}
		more, err := parse(strings.TrimSuffix(filepath.Base(list), ".txt"), string(text))
		if err != nil {
			return nil, err
		}
		faults = append(faults, more...)
	}
	return faults, nil
}

func parse(list, text string) (faults []fault, err error) {
	var test, file string
	for i, line := range strings.Split(text, "\n") {
		switch word, rest, _ := strings.Cut(line, " "); {
		case word == "" || word == "#":
		case word == "test":
			test = rest
		case word == "file":
			file = rest
		case word == "fault" && test != "" && file != "":
			faults = append(faults, fault{name: list + "/" + rest, test: test, file: file})
		case word == "-" && faults != nil:
			faults[len(faults)-1].removed = append(faults[len(faults)-1].removed, rest)
		case word == "+" && faults != nil:
			faults[len(faults)-1].added = append(faults[len(faults)-1].added, rest)
		default:
			return nil, fmt.Errorf("%s.txt:%d: write test and file first, then fault, then lines that begin with - or +", list, i+1)
		}
	}
	return faults, nil
}
