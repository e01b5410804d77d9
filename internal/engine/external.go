package engine

import (
	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/plan"
)

// externalHookChores keeps the hook annotation on just those entry pods that wait for another controller.
func (p *workloadPlan) externalHookChores() (chores []Chore) {
	asked := map[string]plan.Question{}
	for _, q := range p.Questions {
		if q.Kind == plan.RunHook && answeredByPods(p.Workload, q) {
			asked[q.Replica] = q
		}
	}
	for i, its := range p.Pods {
		if len(its) == 0 || its[0].Terminating() {
			continue
		}
		entry, run := its[0], its[0].Annotations[v1alpha1.AnnotationHookRun]
		if q, waits := asked[p.Snapshot.Replicas[i].Name]; waits && q.Key != run {
			chores = append(chores, EditChore("ask for hook "+q.Name+" on "+entry.Name, entry.Edit().AskHook(q.Name, q.Key)))
		} else if !waits && run != "" {
			chores = append(chores, EditChore("end the hook on "+entry.Name, entry.Edit().DropHook()))
		}
	}
	return chores
}
