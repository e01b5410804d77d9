package engine

import (
	"cmp"
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"changeover.dev/changeover/internal/plan"
)

// eventPatience is how long an ordinary wait must last, with no step taken, to be worth an event.
const eventPatience = 5 * time.Second

func (r *round) announceState(ctx context.Context, s summary) {
	log.FromContext(ctx).Info("state changed", "reason", s.reason, "message", s.message())
	if s.state != plan.Stalled {
		r.Events.Eventf(r.object, nil, corev1.EventTypeNormal, string(s.reason), "Reconcile", "%s", s.message())
	}
}

// announceWaits gives each reason one event, until the object comes to rest or its spec changes.
func (r *round) announceWaits(s summary) {
	p := &r.pacing
	if p.announced == nil || s.state == plan.Done {
		p.announced = map[plan.Reason]bool{}
	}
	waiting := map[plan.Reason]time.Time{}
	for _, w := range s.waits {
		since := cmp.Or(p.waiting[w.Reason], r.now)
		waiting[w.Reason] = since
		kind, due := corev1.EventTypeNormal, since.Add(eventPatience)
		if w.Reason.Troubles() {
			kind, due = corev1.EventTypeWarning, since
		}
		switch {
		case p.announced[w.Reason]:
		case r.now.Before(due):
			r.wakeAt(due)
		default:
			p.announced[w.Reason] = true
			r.Events.Eventf(r.object, nil, kind, string(w.Reason), "Wait", "%s", r.phrase(w))
		}
	}
	p.waiting = waiting
}
