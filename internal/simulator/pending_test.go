package simulator

import (
	"flag"
	"slices"
	"strings"
)

var strict = flag.Bool("strict", false, "enforce the pending promises too")

// pending lists, by promise, the kinds that do not keep it yet.
var pending = map[string]string{
	"broken": "all", "memory": "all", "pdb": "all", "revision": "all", "scale-in": "all", "unproven": "all",
	"busy loop": groupSets, "deadlock": groupSets, "checks": groupSets, "lost node": groupSets, "partly": groupSets, "shape": groupSets, "slot": groupSets, "stepInterval": groupSets, "turns": groupSets,
}

const groupSets = "Groups Roles"

func enforced(promise, kind string) bool {
	return *strict || pending[promise] != "all" && !slices.Contains(strings.Fields(pending[promise]), kind)
}
