package preview

import (
	"time"

	"changeover.dev/changeover/internal/plan"
)

// handOff is the action of a step that moves leadership off a replica.
const handOff plan.Action = "hand-off"

// steps is what happens to one unit, replicas or groups, as told by their pods.
type steps struct {
	unit string
	all  []Step
	// added and removed each count a replica that is recreated.
	added, removed, inPlace int
	// largest is the largest footprint.
	largest int

	// living counts the pods of each that are not terminating, and occupying those that hold room on a node.
	living, occupying counter
	created, patched  map[string]bool
}

func newSteps(unit string) *steps {
	return &steps{unit: unit, all: []Step{}, living: counter{}, occupying: counter{}, created: map[string]bool{}, patched: map[string]bool{}}
}

// counter has no entry for a count of 0.
type counter map[string]int

// follow counts a pod in or out, and reports whether it is the first or was the last.
func (c counter) follow(name string, counted, counts bool) (first, last bool) {
	switch {
	case counts && !counted:
		c[name]++
		return c[name] == 1, false
	case counted && !counts:
		if c[name]--; c[name] == 0 {
			delete(c, name)
			return false, true
		}
	}
	return false, false
}

func (s *steps) load(name string, pod state) {
	s.living.follow(name, false, pod.living)
	s.occupy(name, state{}, pod)
}

func (s *steps) occupy(name string, before, after state) {
	s.occupying.follow(name, before.occupying, after.occupying)
	s.largest = max(s.largest, len(s.occupying))
}

// follow takes in the change of one pod of a replica or group.
func (s *steps) follow(at time.Duration, name string, before, after state) {
	s.occupy(name, before, after)
	switch first, last := s.living.follow(name, before.living, after.living); {
	case first:
		s.added++
		s.created[name] = true
		s.note(at, plan.Create, name)
	case last:
		if s.created[name] { // A stable set's surge comes and goes.
			s.added--
		} else {
			s.removed++
		}
		s.note(at, plan.Remove, name)
	case before.gated && !after.gated && after.living:
		s.note(at, plan.Ungate, name)
	case !before.patched && after.patched && !s.patched[name]:
		s.inPlace++
		s.patched[name] = true
		s.note(at, plan.Patch, name)
	}
}

// note joins the steps of one action and moment.
func (s *steps) note(at time.Duration, action plan.Action, name string) {
	for i := len(s.all) - 1; i >= 0 && s.all[i].At == seconds(at); i-- {
		if step := &s.all[i]; step.Action == string(action) {
			step.Replicas = append(step.Replicas, name)
			return
		}
	}
	s.all = append(s.all, Step{At: seconds(at), Action: string(action), Replicas: []string{name}})
}
