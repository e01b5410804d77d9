// Package adapters lists the engine's adapters, so that the operator, the simulator and the plugin read each kind alike.
package adapters

import (
	"changeover.dev/changeover/internal/engine"
	"changeover.dev/changeover/internal/groupset"
	"changeover.dev/changeover/internal/podset"
	"changeover.dev/changeover/internal/policy"
)

// All has one for each of our kinds.
var All = []engine.Adapter{podset.Adapter{}, groupset.Adapter{}, policy.Adapter{}}
