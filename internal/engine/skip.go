package engine

import (
	"fmt"
	"strings"
)

const waiveClause = "; to waive it: "

// SkipCommand returns the command that waives a name on an object.
func SkipCommand(kind, namespace, object, name string) string {
	return fmt.Sprintf("kubectl changeover skip %s/%s %s -n %s --for 10m", strings.ToLower(kind), object, name, namespace)
}

// WithoutSkipCommand returns a message of status as it was before that command was added to it.
func WithoutSkipCommand(message string) string {
	cause, _, _ := strings.Cut(message, waiveClause)
	return cause
}
