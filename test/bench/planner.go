package main

import (
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"time"

	"changeover.dev/changeover/test/programs"
)

var planTime = regexp.MustCompile(`(?m)^BenchmarkNext/(.+)/10000\S*\s+\d+\s+(\d+) ns/op`)

// planner runs the planner's own benchmark, which needs no cluster.
func planner(ctx context.Context, b *bench) error {
	output, err := exec.CommandContext(ctx, "go", "test", "-C", programs.Root(), "./internal/plan", "-run=^$", "-bench=Next/.*/10000").CombinedOutput()
	var rows [][2]string
	for _, match := range planTime.FindAllStringSubmatch(string(output), -1) {
		took, _ := time.ParseDuration(match[2] + "ns") // the pattern has matched only digits
		rows = append(rows, [2]string{match[1], milliseconds(took)})
	}
	if err != nil || len(rows) == 0 {
		return fmt.Errorf("the benchmark gave no times: %s", output)
	}
	b.facts(rows...)
	return nil
}
