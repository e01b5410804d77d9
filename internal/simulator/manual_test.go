package simulator

import (
	"os"
	"slices"
	"strings"
	"testing"
)

func fencedIn(t *testing.T, path, language string) string {
	page, err := os.ReadFile(path)
	_, rest, _ := strings.Cut(string(page), "```"+language+"\n")
	block, _, found := strings.Cut(rest, "\n```")
	if !found {
		t.Fatalf("%s has no %s block: %v", path, language, err)
	}
	return block
}

func TestTheWorkedPlanIsWhatHappens(t *testing.T) {
	script, transcript, _ := strings.Cut(fencedIn(t, "../../docs/planner.md", "text"), "\n----\n")
	if run := playOnce(strings.Split(script, "\n")); run.err != nil || !slices.Equal(run.output, strings.Split(transcript, "\n")) {
		t.Errorf("docs/planner.md should show this (%v):\n%s", run.err, strings.Join(run.output, "\n"))
	}
}

func TestTheExampleGuardIsTheRealOne(t *testing.T) {
	if source, err := os.ReadFile("../plan/guard.go"); !strings.Contains(string(source), fencedIn(t, "../../CONTRIBUTING.md", "go")) {
		t.Errorf("CONTRIBUTING.md shows a guard that guard.go does not have (%v)", err)
	}
}
