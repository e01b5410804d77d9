package engine

import (
	"fmt"
	"strings"
)

// WaiveClause comes between a message and the command that waives its wait.
const WaiveClause = "; to waive it: "

// SkipCommand returns the command that waives a name on an object.
func SkipCommand(kind, namespace, object, name string) string {
	return fmt.Sprintf("kubectl changeover skip %s/%s %s -n %s --for 10m", strings.ToLower(kind), object, name, namespace)
}
