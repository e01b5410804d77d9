package sim

import (
	"slices"

	"changeover.dev/changeover/internal/plan"
)

// seat is the name on an ordinal, and the pool member that it belongs to.
type seat struct{ name, member string }

func (w *workload) seat(ordinal int, s seat) {
	if w.seats == nil {
		w.seats = map[int]seat{}
	}
	w.seats[ordinal] = s
}

// temporary returns the ordinal of the borrowed replica, or -1.
func (w *workload) temporary() int {
	if w.spec.Owner.Borrowed {
		for _, home := range slices.Backward(w.spec.Homes) {
			if w.seats[home].member == w.spec.Owner.Lender {
				return home + 1
			}
		}
	}
	return -1
}

// seated reports whether the StatefulSet's count reaches the ordinal.
func (w *workload) seated(ordinal int) bool {
	_, home := slices.BinarySearch(w.spec.Homes, ordinal)
	return home || ordinal == w.temporary()
}

// runStatefulSet models the StatefulSet controller with Parallel pod management. Pods return at the newest revision.
func (w *workload) runStatefulSet() {
	for _, r := range w.replicas {
		if r.Finished || !w.seated(r.Ordinal) {
			w.terminate(r)
		}
	}
	for _, home := range w.spec.Homes {
		w.fill(home)
	}
	if ordinal := w.temporary(); ordinal >= 0 {
		w.seat(ordinal, seat{w.seats[ordinal].name, w.spec.Owner.Lender})
		w.fill(ordinal)
	}
	if !w.spec.Rollout.Steer && !w.onDelete {
		w.rollStatefulSet()
	}
}

func (w *workload) fill(ordinal int) {
	if w.at(ordinal) != nil {
		return
	}
	s := w.seats[ordinal]
	if s.name == "" {
		s.name = w.nameOf(ordinal)
	}
	w.create(plan.Replica{Name: s.name, Member: s.member, Ordinal: ordinal, Revision: w.spec.Update})
}

// rollStatefulSet is the stock rolling update: one pod at a time, from the highest ordinal down.
func (w *workload) rollStatefulSet() {
	w.setRolling(w.count(func(r *replica) bool { return r.Revision != w.spec.Update }) > 0)
	for _, r := range slices.Backward(w.replicas) {
		if r.Revision != w.spec.Update {
			w.terminate(r)
		}
		if !w.proven(r) {
			return
		}
	}
}
