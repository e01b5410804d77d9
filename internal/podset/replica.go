package podset

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/kinds"
	"changeover.dev/changeover/internal/plan"
	"changeover.dev/changeover/internal/pods"
)

func (o *Observation) addReplicas(all []*pods.Pod) {
	replicas := pods.ByOrdinal(all)
	o.Snapshot.Replicas, o.Pods = make([]plan.Replica, 0, len(replicas)), make([][]*pods.Pod, 0, len(replicas))
	spreadKeys := sync.OnceValue(o.spreadKeys)
	for _, its := range replicas {
		r := o.Lens.SetReplica(o.set.Name, its)
		if !o.Snapshot.Stable && len(replicas) > o.Snapshot.Wanted {
			r.Spread = o.Lens.Spread(its[0], spreadKeys())
		}
		r.InPlace.Possible = o.rollout.InPlace == v1alpha1.InPlaceIfPossible && !r.Incomplete
		for _, pod := range its {
			if pod.Revision != o.Snapshot.Update {
				r.Revision = pod.Revision
				r.InPlace.Possible = r.InPlace.Possible && o.templates.from(pod.Revision).inPlace
			}
		}
		o.judgeFailure(&r, its, o.Snapshot.Restart.GracePeriod)
		o.Add(r, its)
	}
}

// spreadKeys returns the node labels over which a scale-in keeps the replicas even, the one that matters most first.
func (o *Observation) spreadKeys() (keys []string) {
	if t, err := o.templates.of(o.Snapshot.Update); err == nil {
		for _, strictness := range []corev1.UnsatisfiableConstraintAction{corev1.DoNotSchedule, corev1.ScheduleAnyway} {
			for _, constraint := range t.Entry.Spec.TopologySpreadConstraints {
				// Nodes come last in any case, or one pod on each would hide that all are in one zone.
				if constraint.WhenUnsatisfiable == strictness && constraint.TopologyKey != corev1.LabelHostname {
					keys = append(keys, constraint.TopologyKey)
				}
			}
		}
	}
	return append(keys, cmp.Or(o.rollout.TopologyKey, corev1.LabelTopologyZone))
}

// judgeFailure says what a lost pod or a restarted container takes with it.
func (o *Observation) judgeFailure(r *plan.Replica, its []*pods.Pod, grace time.Duration) {
	finished := slices.ContainsFunc(its, func(p *pods.Pod) bool { return p.Finished && !p.Terminating() })
	switch {
	case r.Terminating:
	case its[0].Size == 1:
		m := &o.Snapshot.Memory
		forgiven := !its[0].LastRestart.IsZero() && its[0].LastRestart.Before(m.WholeSince)
		r.Crashed = finished || o.Snapshot.Restart.ByParent && m.Whole && !forgiven && o.Lens.Restarted(r, its, grace)
		r.Failed = r.Crashed
	case o.set.Spec.Restart != nil && o.set.Spec.Restart.Scope == v1alpha1.RestartPod:
		// A pod that ends before it was ever Ready is made again at once, so no container lives to show the loop.
		r.CrashLooping = r.CrashLooping || slices.ContainsFunc(its, func(p *pods.Pod) bool { return p.Finished && p.NeverReady })
		r.Incomplete = r.Incomplete || finished
	default:
		r.Crashed = finished || o.Lens.Restarted(r, its, grace)
		r.Failed = r.Crashed || slices.ContainsFunc(its, (*pods.Pod).Terminating) || r.Incomplete && !o.forming(its)
		r.Starved = r.Incomplete && !r.Failed && kinds.WaitsFor(&o.set.Status.Status, plan.QuotaExceeded)
	}
}

// forming tells a replica whose creation is unfinished from one that has lost a pod. The entry is created last.
func (o *Observation) forming(its []*pods.Pod) bool {
	status := &o.set.Status.Status
	refused := kinds.TellsOfRefusal(status) && (its[0].Revision == o.Snapshot.Update || !kinds.WaitsFor(status, plan.TemplateRejected))
	return its[0].Worker > 0 && (refused || !slices.ContainsFunc(its, func(p *pods.Pod) bool { return !p.NeverReady }))
}

// Ordinals returns those of some replicas' names.
func Ordinals(names []string) (ordinals []int) {
	for _, name := range names {
		if ordinal, err := strconv.Atoi(name[strings.LastIndexByte(name, '-')+1:]); err == nil {
			ordinals = append(ordinals, ordinal)
		}
	}
	return ordinals
}
