package simulator

import (
	"flag"
	"runtime"
	"runtime/debug"
	"testing"
)

// A run makes megabytes of garbage and keeps almost none, so the default settings would collect after each one.
func TestMain(m *testing.M) {
	debug.SetGCPercent(1600)
	if flag.Parse(); flag.Lookup("test.memprofile").Value.String() == "" {
		runtime.MemProfileRate = 0
	}
	m.Run()
}
