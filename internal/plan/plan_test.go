package plan

// What the planner decides is tested in package simulator.

import (
	"encoding/json"
	"fmt"
	"reflect"
	"testing"
)

var situations = []struct {
	name  string
	edits []func(*Snapshot)
}{
	{"rest", nil},
	{"rollout", []func(*Snapshot){midRollout}},
	{"stable", []func(*Snapshot){stable, midRollout}},
	{"paused", []func(*Snapshot){midRollout, paused}},
	{"guards", []func(*Snapshot){stable, midRollout, guarded}},
	{"hosts", []func(*Snapshot){stable, midRollout, draining, eachOnItsOwnHost}},
	{"drains", []func(*Snapshot){midRollout, draining}},
	{"stable-drains", []func(*Snapshot){stable, midRollout, draining}},
	{"hooks", []func(*Snapshot){midRollout, hooked}},
	{"all", []func(*Snapshot){midRollout, guarded, draining, hooked}},
}

// underWay returns a snapshot that holds the memory of an earlier plan.
func underWay(replicas int, edits ...func(*Snapshot)) *Snapshot {
	s := fixture(replicas, edits...)
	s.Memory = Next(s, epoch).Memory
	return s
}

// BenchmarkNext has two sizes, so that the ratio shows whether anything is quadratic.
func BenchmarkNext(b *testing.B) {
	for _, situation := range situations {
		for _, replicas := range []int{1000, 10_000} {
			b.Run(fmt.Sprintf("%s/%d", situation.name, replicas), func(b *testing.B) {
				s := underWay(replicas, situation.edits...)
				b.ReportAllocs()
				for b.Loop() {
					Next(s, epoch)
				}
			})
		}
	}
}

func TestNextIsPure(t *testing.T) {
	for _, situation := range situations {
		s, twin := underWay(40, situation.edits...), underWay(40, situation.edits...)
		first := Next(s, epoch)
		if !reflect.DeepEqual(s, twin) {
			t.Errorf("%s: the plan has changed its snapshot", situation.name)
		}
		if second := Next(s, epoch); !reflect.DeepEqual(first, second) {
			t.Errorf("%s: two plans of one snapshot differ", situation.name)
		}
	}
}

// FuzzMemory plans with whatever someone may have written into status.
func FuzzMemory(f *testing.F) {
	for i, situation := range situations {
		text, err := json.Marshal(underWay(10, situation.edits...).Memory)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(text, uint8(i), uint8(0))
	}
	for _, text := range []string{
		`{"current":"v1","update":"v2","size":9223372036854775807,"next":9223372036854775807}`,
		`{"current":"v0","update":"v0","size":-9223372036854775808,"next":-4,"spare":-99,"restarts":-1,"kept":[-7,3,3,-1,99]}`,
		`{"current":"v0","update":"v0","kept":[0,1,7],"keptOn":{"-1":"v9","0":"","1":"v1","7":"v2","8":"v2"}}`,
		`{"moves":[null,{"name":"web-0","heir":-3},{"name":"web-0","id":"id-web-0","heir":0},{"ordinal":-9223372036854775808}]}`,
		`{"stops":[null,{"name":"web-1","ordinal":2},{"name":"web-1","ordinal":1},{"name":"web-1","ordinal":1,"after":true}]}`,
		`{"domain":{"name":"a","ordinals":[9,1,-1],"from":-1},"failing":{"":"0001-01-01T00:00:00Z"},"handOff":{"from":"id-web-0"}}`,
	} {
		for i := range situations {
			for control := range 4 {
				f.Add([]byte(text), uint8(i), uint8(control))
			}
		}
	}
	f.Fuzz(func(t *testing.T, text []byte, situation, control uint8) {
		s := fixture(10, situations[int(situation)%len(situations)].edits...)
		s.Control, s.Memory, s.Rollout.HoldScaleIn, s.Rollout.Partition = Control(control%4), Memory{}, true, count(2)
		if json.Unmarshal(text, &s.Memory) != nil {
			return
		}
		for range 3 {
			next := Next(s, epoch)
			for _, step := range next.Steps {
				if step.Ordinal < 0 {
					t.Errorf("%+v has no valid ordinal", step)
				}
			}
			if _, err := json.Marshal(next.Memory); err != nil {
				t.Errorf("the memory cannot be stored: %v", err)
			}
			s.Memory = next.Memory
		}
	})
}
