package plan

import "fmt"

// The memory of all the workloads of one object stays under 1 MiB, where etcd takes 1.5.
// Work that would need more waits for other work to end, and all that is under way goes on.
const (
	maxMoves   = 1000
	maxFailing = 1000
	stopsBytes = 384 << 10
	// A record of hooks holds a name, a UID and a time, and the name of each hook that has passed.
	// A saved value has at most 1 KiB, and JSON may write each byte as six.
	stopBytes, hookBytes, savedBytes = 200, 70, 6 << 10
)

// Records counts what takes room in a memory.
type Records struct{ Moves, Stops int }

// Add counts a memory in, or with -1 out.
func (r *Records) Add(m *Memory, sign int) {
	r.Moves, r.Stops = r.Moves+sign*len(m.Moves), r.Stops+sign*len(m.Stops)
}

// roomForMove keeps half the room from cordons, which may last for days and must not shut out an eviction.
func (l *layout) roomForMove(asked bool) bool {
	open := len(l.memory.Moves) + l.Elsewhere.Moves
	return open < maxMoves/2 || asked && open < maxMoves
}

// mostStops is how many replicas may be in their hooks at once.
func (a *Application) mostStops() int {
	size := stopBytes
	for _, hooks := range [][]Hook{a.BeforeStop, a.AfterReady} {
		size += len(hooks)*hookBytes + countOf(hooks, func(h Hook) bool { return h.Saves })*savedBytes
	}
	return stopsBytes / size
}

// memoryGuard leaves out the records of surge replicas that have yet to start, since those may be waiting for this one's room.
func memoryGuard(a *admission, c change) *Wait {
	most := a.Application.mostStops()
	if c.stop != nil || len(a.memory.Stops)+a.Elsewhere.Stops < most {
		return nil
	}
	if a.blankStops == nil {
		a.blankStops = new(countOf(a.memory.Stops, func(s *Stop) bool { return s.After && len(s.Saved) == 0 && !a.Stable }))
	}
	if open := len(a.memory.Stops) + a.Elsewhere.Stops; open-min(*a.blankStops, most) >= most {
		return new(tooManyStops(open))
	}
	return nil
}

func tooManyStops(open int) Wait {
	return Wait{Reason: MemoryFull, Message: fmt.Sprintf("%d replicas are in their hooks, which is all that status can record; the next begins as one ends", open)}
}
