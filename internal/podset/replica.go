package podset

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/engine"
	"changeover.dev/changeover/internal/plan"
	"changeover.dev/changeover/internal/pods"
)

func (o *Observation) addReplicas(all []*pods.Pod) {
	replicas := pods.ByOrdinal(all)
	o.Snapshot.Replicas, o.Pods = make([]plan.Replica, 0, len(replicas)), make([][]*pods.Pod, 0, len(replicas))
	for _, its := range replicas {
		r := o.Lens.SetReplica(o.set.Name, its)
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

// judgeFailure says what a lost pod or a restarted container takes with it.
func (o *Observation) judgeFailure(r *plan.Replica, its []*pods.Pod, grace time.Duration) {
	finished := slices.ContainsFunc(its, func(p *pods.Pod) bool { return p.Finished && !p.Terminating() })
	switch {
	case r.Terminating:
	case its[0].Size == 1:
		r.Crashed = finished || o.Snapshot.Restart.ByParent && o.Snapshot.Memory.Whole && o.Lens.Restarted(r, its, grace)
		r.Failed = r.Crashed
	case o.set.Spec.Restart != nil && o.set.Spec.Restart.Scope == v1alpha1.RestartPod:
		r.Incomplete = r.Incomplete || finished
	default:
		r.Crashed = finished || o.Lens.Restarted(r, its, grace)
		r.Failed = r.Crashed || slices.ContainsFunc(its, (*pods.Pod).Terminating) || r.Incomplete && !o.forming(its)
		r.Starved = r.Incomplete && !r.Failed && engine.WaitsFor(&o.set.Status.Status, plan.QuotaExceeded)
	}
}

// forming tells a replica whose creation is unfinished from one that has lost a pod. The entry is created last.
func (o *Observation) forming(its []*pods.Pod) bool {
	return its[0].Worker > 0 && (engine.TellsOfRefusal(&o.set.Status.Status) || !slices.ContainsFunc(its, func(p *pods.Pod) bool { return !p.NeverReady }))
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
