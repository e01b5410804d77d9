package engine

import (
	"slices"
	"testing"

	"changeover.dev/changeover/internal/plan"
)

func TestALaterPlanJoinsOnlyStepsThatItRepeatsOrSees(t *testing.T) {
	type steps = []plan.Step
	remove := func(name string) plan.Step { return plan.Step{Action: plan.Remove, Name: name, ID: "id-" + name} }
	create := func(name, revision string) plan.Step {
		return plan.Step{Action: plan.Create, Name: name, Revision: revision}
	}
	a, terminating, successor := plan.Replica{Name: "a", ID: "id-a"}, plan.Replica{Name: "a", ID: "id-a", Terminating: true}, plan.Replica{Name: "a", ID: "later"}
	for name, c := range map[string]struct {
		sent, planned, want steps
		seen                []plan.Replica
	}{
		"a delete that is repeated":         {steps{remove("a")}, steps{remove("a"), remove("b")}, steps{remove("b")}, []plan.Replica{a}},
		"a delete that shows":               {steps{remove("a")}, steps{remove("b")}, steps{remove("b")}, []plan.Replica{terminating}},
		"a delete whose name has passed on": {steps{remove("a")}, steps{remove("b")}, steps{remove("b")}, []plan.Replica{successor}},
		"a slot that would be spent twice":  {steps{remove("a")}, steps{remove("b")}, nil, []plan.Replica{a}},
		"a create that is repeated":         {steps{create("a", "v2")}, steps{create("a", "v2"), create("b", "v2")}, steps{create("b", "v2")}, nil},
		"a create that shows":               {steps{create("a", "v2")}, steps{create("b", "v2")}, steps{create("b", "v2")}, []plan.Replica{a}},
		"a place that would be taken twice": {steps{create("a", "v2")}, steps{create("b", "v2")}, nil, nil},
		"a create at another revision":      {steps{create("a", "v2")}, steps{create("a", "v1")}, nil, nil},
	} {
		if got := beyond(c.sent, c.planned, c.seen); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
