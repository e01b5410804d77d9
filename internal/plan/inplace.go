package plan

func (p *planner) beginInPlace(m *member) {
	p.take(m)
	p.step(Leave, m)
	m.fate = stays // it counts towards the wanted number again
}

// continueInPlace moves each in-place update on by one phase. These replicas have paid for their slots.
func (p *planner) continueInPlace() {
	for _, m := range p.marked {
		if !m.live || m.taken {
			continue
		}
		switch m.InPlace.Phase {
		case NotInPlace:
			if m.InPlace.Closed {
				p.step(Rejoin, m)
			}
		case Leaving:
			p.leave(m)
		case Resizing:
			if m.fate == stays {
				p.step(Patch, m)
			}
		case Applying:
		case Applied:
			if p.reached(AvailableAt(m.InPlace.Began, p.Rollout.MinReady)) {
				p.step(Rejoin, m)
			}
		case Refused:
			p.remove(m)
		}
	}
}

func (p *planner) leave(m *member) {
	switch {
	case m.fate != outdated || !m.InPlace.Possible:
		p.step(Rejoin, m)
	case m.InPlace.Due.IsZero():
		p.step(Leave, m)
	case p.reached(m.InPlace.Due):
		// The wanted revision may have changed since the replica left.
		if p.templateGuard() == nil {
			p.step(Patch, m)
		}
	}
}
