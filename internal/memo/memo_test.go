package memo

import (
	"errors"
	"fmt"
	"testing"
)

func TestWhatIsInUseStaysAndTheRestIsBounded(t *testing.T) {
	var table Table[string]
	computed := map[string]int{}
	ask := func(text string) {
		got, err := table.Of([]byte(text), func() (string, error) {
			computed[text]++
			return "of " + text, nil
		})
		if got != "of "+text || err != nil {
			t.Fatalf("%s gives %q, %v", text, got, err)
		}
	}
	const most = 2 * generationBytes / entryBytes
	for i := range 2 * most {
		ask("in use")
		ask(fmt.Sprint(i))
	}
	ask("0")
	if held := len(table.recent) + len(table.older); held > most || computed["in use"] != 1 || computed["0"] != 2 {
		t.Errorf("it holds %d of at most %d, and has computed the text in use %d times and the first %d", held, most, computed["in use"], computed["0"])
	}
}

func TestAFailureIsNotRemembered(t *testing.T) {
	var table Table[int]
	for range 2 {
		if _, err := table.Of(nil, func() (int, error) { return 0, errors.ErrUnsupported }); err == nil {
			t.Error("the failure is lost")
		}
	}
}
