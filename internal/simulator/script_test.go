package simulator

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var rewrite = flag.Bool("rewrite", false, "write the transcripts in testdata anew")

var playFile = flag.String("play", "", "run the script in this file, and print all that happens")

// block is commands, and after a line of dashes their transcript up to the next empty line.
type block struct{ commands, transcript []string }

func readScript(t *testing.T, path string) (blocks []block) {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for lines := strings.Split(strings.TrimSpace(string(text))+"\n", "\n"); len(lines) > 1; {
		dashes := slices.Index(lines, "----")
		if dashes < 0 {
			t.Fatalf("%s: the last commands lack their line of dashes", path)
		}
		end := dashes + slices.Index(lines[dashes:], "")
		blocks, lines = append(blocks, block{lines[:dashes], lines[dashes+1 : end]}), lines[end+1:]
	}
	return blocks
}

func scripts(t *testing.T) []string {
	paths, err := filepath.Glob("testdata/*/*.txt")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no scripts: %v", err)
	}
	return paths
}

func TestScripts(t *testing.T) {
	for _, path := range scripts(t) {
		t.Run(strings.TrimSuffix(strings.TrimPrefix(filepath.ToSlash(path), "testdata/"), ".txt"), func(t *testing.T) {
			var run trial
			defer run.close()
			var anew []string
			for _, b := range readScript(t, path) {
				run.output = nil
				if err := run.play(b.commands); err != nil {
					t.Fatalf("%s\n----\n%s\n%v", strings.Join(b.commands, "\n"), strings.Join(run.output, "\n"), err)
				}
				anew = slices.Concat(anew, b.commands, []string{"----"}, run.output, []string{""})
				if !*rewrite && !slices.Equal(run.output, b.transcript) {
					t.Errorf("%s\n---- got\n%s\n---- want (-rewrite accepts what it got)\n%s",
						strings.Join(b.commands, "\n"), strings.Join(run.output, "\n"), strings.Join(b.transcript, "\n"))
				}
			}
			if *rewrite {
				if err := os.WriteFile(path, []byte(strings.Join(anew, "\n")), 0o644); err != nil {
					t.Fatal(err)
				}
			}
		})
	}
}

// TestEveryWriteAsAFault runs each main path once for each of its writes, with a crash after that write or a failure of it.
func TestEveryWriteAsAFault(t *testing.T) {
	for name, path := range map[string]struct{ start, work string }{
		"batch":              {"replicas=4 maxUnavailable=2", "set image=v2"},
		"surge":              {"replicas=4 maxSurge=2", "set image=v2"},
		"stable surge":       {"kind=StablePodSet replicas=3 maxSurge=1 partition=1 workers", "set image=v2"},
		"partition":          {"replicas=4 maxSurge=1 partition=2", "set image=v2"},
		"gates":              {"kind=Deployment replicas=4 maxSurge=1 gates", "set image=v2"},
		"hand-off and hooks": {"kind=StatefulSet replicas=3 leader=handOff beforeStop=store,shed afterReady=warm,rejoin", "set image=v2"},
		"in place":           {"kind=StablePodSet replicas=3 inPlace leave=1s", "set image=cpu2"},
		"groups":             {"kind=Groups replicas=3 maxSurge=1", "set image=v2"},
		"roles":              {"kind=Roles replicas=3 role.replicas=2", "set image=v2 decode=v2"},
		"group drain":        {"kind=Groups replicas=2 drain=Surge", "drain @0"},
		"role drain":         {"kind=Roles replicas=2 role.replicas=2 drain=Budget", "drain @0"},
		"PodSet drain":       {"drain=Surge workers", "drain @0"},
		"Deployment drain":   {"kind=Deployment drain=Surge", "drain @0"},
		"StatefulSet drain":  {"kind=StatefulSet drain=Surge", "drain @0"},
		"ReplicaSet drain":   {"kind=ReplicaSet drain=Surge", "drain @0"},
		"steps":              {"replicas=4 maxSurge=1 steps=1:5s,50% analysis", "set image=v2"},
		"traffic":            {"replicas=3 maxSurge=1 steps=1:5s:10% traffic", "set image=v2"},
		"traffic ends":       {"replicas=3 maxSurge=1 steps=1:1m:10% traffic", "set image=v2\nrun 10s\nset traffic=false"},
		"rollback":           {"kind=StablePodSet replicas=3 onFailure=Rollback analysis", "set image=faulty2\nsettle\nset image=v1"},
		"steps by role":      {"kind=Roles replicas=3 steps=1:5s", "set image=v2"},
		"rollback of groups": {"kind=Groups replicas=2 onFailure=Rollback", "set image=crashing2\nsettle\nset image=v1"},
		"held Deployment":    {"kind=Deployment replicas=3 maxSurge=1 steps=1:5s", "set image=v2"},
		"held rollback":      {"kind=Deployment replicas=3 maxUnavailable=1 onFailure=Rollback analysis", "set image=faulty2\nsettle\nset image=v1"},
	} {
		t.Run(name, func(t *testing.T) {
			play := func(fault string) (writes int, end record) {
				var run trial
				defer run.close()
				script := strings.Split("start "+path.start+"\n"+fault+"\n"+path.work+"\nfinish", "\n")
				if err := run.play(script[:1]); err != nil {
					t.Fatal(err)
				}
				if err := run.play(script[1:]); err != nil {
					t.Fatalf("%v\n%s", err, strings.Join(script, "\n"))
				}
				return run.writes, run.record
			}
			writes, calm := play("")
			for n := range writes {
				refuse := fmt.Sprintf("refuse after-write=%d", n)
				for _, fault := range []string{fmt.Sprintf("crash after-write=%d", n+1), refuse, refuse + " reply=lost"} {
					if _, end := play(fault); end.counts != calm.counts || end.fewest < calm.fewest || end.leaderMoves > calm.leaderMoves {
						t.Errorf("%s ends as %+v, and the run without it as %+v", fault, end, calm)
					}
				}
			}
		})
	}
}

func TestPlay(t *testing.T) {
	if *playFile == "" {
		t.Skip("-play FILE runs it")
	}
	text, err := os.ReadFile(*playFile)
	if err != nil {
		t.Fatal(err)
	}
	run := trial{transcript: transcript{alwaysTracing: true}}
	defer run.close()
	inTranscript := false
	for line := range strings.Lines(string(text)) {
		if inTranscript = line == "----\n" || inTranscript && line != "\n"; !inTranscript && err == nil {
			run.print("> %s", strings.TrimSpace(line))
			err = run.play([]string{line})
		}
	}
	if err != nil && run.watching {
		run.printStatus()
		run.printReplicas()
	}
	if fmt.Println(strings.Join(run.output, "\n")); err != nil {
		t.Error(err)
	}
}
