package main

import (
	"strings"
	"testing"
)

func TestFaultsFitTheCode(t *testing.T) {
	faults, err := readFaults("../..")
	if err != nil || len(faults) == 0 {
		t.Fatalf("read %d faults: %v", len(faults), err)
	}
	if _, err := weaveAll("../..", faults); err != nil {
		t.Error(err)
	}
}

func TestAFaultThatDoesNotFitIsNamed(t *testing.T) {
	const source = "package p\n\nconst limit = 3\n\nfunc twice(n int) int { return n + n }\n"
	for removed, want := range map[string]string{"n - n": "0 times", "int": "2 times", "= 3": "outside"} {
		_, err := weave("p.go", source, []fault{{name: "odd", file: "p.go", removed: []string{removed}}})
		if err == nil || !strings.Contains(err.Error(), "odd: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want the fault's name and %q", removed, err, want)
		}
	}
}

func TestAFaultNeedsItsTestAndFile(t *testing.T) {
	if _, err := parse("list", "test ./x\nfault early\n"); err == nil || !strings.Contains(err.Error(), "list.txt:2") {
		t.Errorf("got %v, want an error that names line 2", err)
	}
}
