package simulator

import (
	"fmt"
	"slices"
	"strings"
)

// explain shrinks a failing script to the lines and words without which it would not break that promise.
func explain(script []string, err error) string {
	plans := 0
	adopt := func(shorter []string) bool {
		if plans > *shrinkPlans {
			return false // each try of a busy loop takes seconds
		}
		if last(shorter, "image=") != last(script, "image=") || bad(last(shorter, "decode=")) {
			return false // a script that ends on a bad image is stuck for good reason
		}
		if last(shorter, "frozen") != last(script, "frozen") {
			return false // and so is one that ends in a freeze
		}
		run := playOnce(shorter)
		other := run.err
		plans += run.passes
		if other == nil || promiseOf(other) != promiseOf(err) {
			return false
		}
		script, err = shorter, other
		return true
	}
	for shrunk := true; shrunk; {
		shrunk = false
		// The last two lines end the faults and wait for the end, so they stay.
		for i := len(script) - 3; i >= 0; i-- {
			if i > 0 && adopt(slices.Delete(slices.Clone(script), i, i+1)) {
				shrunk = true
				continue
			}
			for j := len(strings.Fields(script[i])) - 1; j > 0; j-- {
				words, shorter := strings.Fields(script[i]), slices.Clone(script)
				if !is(words[j], "for=") && !is(words[j], "kind=") && !is(words[j], "max") && (i == 0 || len(words) > 2) {
					shorter[i] = strings.Join(slices.Delete(words, j, j+1), " ")
					shrunk = adopt(shorter) || shrunk
				}
			}
		}
	}
	return fmt.Sprintf("fails %v\n%s\n----", err, strings.Join(script, "\n"))
}

// last returns the value that a script ends on for a setting, or "".
func last(script []string, setting string) string {
	text := strings.Join(script, " ")
	if i := strings.LastIndex(text, " "+setting); i >= 0 {
		value, _, _ := strings.Cut(text[i+1+len(setting):], " ")
		return value
	}
	return ""
}
