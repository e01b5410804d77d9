package engine

import (
	"testing"
	"time"

	"changeover.dev/changeover/internal/plan"
)

func TestADisruptionVoidsHealthQuestionsInFlight(t *testing.T) {
	now := time.Now()
	for key, kept := range map[string]bool{"check/healthy": false, plan.LeaderKey: false, "uid/beforeStop/shed/1": true, "template/web-1": true} {
		a, q := &answers{}, plan.Question{Key: key}
		lane, _ := a.begin(q)
		a.dropHealth()
		a.end(lane, q, &plan.Answer{At: now})
		if _, found := a.known(&Workload{}, now)[key]; found != kept {
			t.Errorf("the answer to %s is kept: %v, want %v", key, found, kept)
		}
	}
}

func TestAnUndoWaitsForTheHookThatItUndoes(t *testing.T) {
	a := &answers{}
	shed, undo := plan.Question{Kind: plan.RunHook, Key: "shed", Replica: "db-0"}, plan.Question{Kind: plan.RunHook, Key: "undo", Replica: "db-0"}
	lane, _ := a.begin(shed)
	if _, free := a.begin(undo); free {
		t.Error("two hooks of one replica run at once")
	}
	a.end(lane, shed, nil)
	if _, free := a.begin(undo); !free {
		t.Error("the undo cannot run after the hook has ended")
	}
}
