package plan

// continueInPlace moves each in-place update on by one phase. These replicas have paid for their slots.
func (w *work) continueInPlace() {
	for _, r := range w.marked {
		switch state := &r.InPlace; {
		case !r.live() || r.taken:
		case state.Phase == NotInPlace && state.Closed,
			state.Phase == Leaving && (r.cause != forUpdate || !state.Possible),
			state.Phase == Applied && w.reached(AvailableAt(state.Began, w.Rollout.MinReady)):
			w.step(Rejoin, r)
		case state.Phase == Leaving && state.Partial:
		case state.Phase == Leaving && state.Due.IsZero():
			w.step(Leave, r)
		// The wanted revision may have changed since the replica left.
		case state.Phase == Leaving && w.reached(state.Due) && w.tryTemplate() == nil,
			state.Phase == Resizing && r.cause == noCause:
			w.step(Patch, r)
		case state.Phase == Refused:
			w.remove(r)
		}
	}
}
