package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/analysis"
	"changeover.dev/changeover/internal/metrics"
	"changeover.dev/changeover/internal/plan"
	"changeover.dev/changeover/internal/probe"
)

func isDryRun(q plan.Question) bool { return q.Kind == plan.TryTemplate }

// ask starts some of a plan's questions off the reconcile worker. Each answer wakes the object.
func (r *round) ask(p *workloadPlan, chosen func(plan.Question) bool) {
	if !slices.ContainsFunc(p.Questions, chosen) || r.Fence() != nil {
		return
	}
	asker := &asker{round: r, workloadPlan: p, places: p.places(), judge: r.workload(p.Name).evidence.judgeOf(&p.Plan)}
	answers := &r.workload(p.Name).answers
	for _, q := range p.Questions {
		if !chosen(q) || answeredByPods(p.Workload, q) {
			continue
		}
		if lane, free := answers.begin(q); free {
			r.Process.Go(func() {
				answers.end(lane, q, asker.answer(r.life, q))
				r.wake(r.key)
			})
		}
	}
}

func (w *Workload) leaderIsLabelled() bool {
	return w.Application.Leader != nil && w.Application.Leader.Selector != nil
}

func answeredByPods(w *Workload, q plan.Question) bool {
	return q.Kind == plan.FindLeader && w.leaderIsLabelled() || q.Kind == plan.RunHook && hookOf(w, q).External
}

func hookOf(w *Workload, q plan.Question) *v1alpha1.Hook {
	hooks := w.Application.Hooks.BeforeStop
	if q.AfterReady {
		hooks = w.Application.Hooks.AfterReady
	}
	return &hooks[hookNamed(hooks, q.Name)]
}

// asker answers the questions of one plan. It only reads what the round has left behind.
type asker struct {
	*round
	*workloadPlan
	places map[string]int
	judge  *analysis.Judge
}

// answer returns nil where the question could not be put.
func (a *asker) answer(ctx context.Context, q plan.Question) *plan.Answer {
	answer := &plan.Answer{Asked: a.Now(), Witnesses: q.Witnesses, Step: q.Step}
	var err error
	if isDryRun(q) {
		if err = a.tryTemplate(ctx, q.Name); errors.Is(err, errNoVerdict) {
			a.Process.Sleep(a.RetryMax)
			return nil
		} else if partial, isPartial := errors.AsType[*PartialRefusal](err); isPartial {
			answer.Accepted = partial.Accepted
		}
	} else {
		began := a.Process.Now()
		err = a.probe(ctx, q, answer)
		metrics.Probe(string(q.Kind), a.Process.Now().Sub(began), err)
	}
	if answer.At = a.Now(); err != nil {
		answer.Failure, answer.ExecForbidden = err.Error(), errors.Is(err, probe.ErrExecForbidden)
	}
	return answer
}

// PartialRefusal is what a Try returns where the pods of some roles may have passed.
type PartialRefusal struct {
	Cause    error
	Accepted []string
}

func (p *PartialRefusal) Error() string { return p.Cause.Error() }
func (p *PartialRefusal) Unwrap() error { return p.Cause }

var errNoVerdict = errors.New("the API server gave no verdict")

func (a *asker) tryTemplate(ctx context.Context, revision string) error {
	err := a.Try(ctx, a.writer, revision)
	_, own := errors.AsType[*plan.Wait](err)
	switch {
	case err == nil:
		return nil
	case own || apierrors.IsInternalError(err) || refused(err) && !apierrors.IsTooManyRequests(err):
		return err
	default:
		return errNoVerdict
	}
}

func (a *asker) probe(ctx context.Context, q plan.Question, answer *plan.Answer) (err error) {
	scope := probe.Scope{
		Namespace: a.Namespace, Now: answer.Asked,
		Replicas: a.Budget.Wanted, UpdatedReplicas: a.Tally.Updated, AvailableReplicas: a.Tally.Available,
	}
	if a.Role != "" {
		scope.GroupSet, scope.Group = a.set.Name, strconv.Itoa(a.Group)
	}
	subject := a.targets(q.Replica)
	if q.Replica != "" && len(subject) == 0 {
		return fmt.Errorf("%s has no running entry pod", q.Replica)
	}
	switch q.Kind {
	case plan.Analyze:
		a.analyze(ctx, q, answer)
	case plan.FindLeader:
		answer.Leaders, err = a.Prober.Leaders(ctx, scope, a.Application.Leader, a.targets(q.Targets...))
	case plan.HandOff:
		err = a.Prober.HandOff(ctx, scope, a.Application.Leader, subject[0], a.targets(q.Targets...))
	case plan.RunCheck:
		// Of a group that serves in part, only the pods that serve are asked.
		i := slices.IndexFunc(a.Application.Checks, func(c v1alpha1.Check) bool { return string(c.Name) == q.Name })
		err = a.Prober.Check(ctx, scope, a.Application.Checks[i], slices.DeleteFunc(a.targets(q.Targets...), func(t probe.Target) bool { return !t.Ready }))
	default:
		answer.Saved, err = a.Prober.Hook(ctx, scope, *hookOf(a.Workload, q), subject[0], q.Saved)
	}
	return err
}

// targets returns the entry pods of replicas. A group has one for each replica of each role.
func (a *asker) targets(replicas ...string) (targets []probe.Target) {
	for _, name := range replicas {
		i, known := a.places[name]
		for j := 0; known && j < len(a.Pods[i]); j++ {
			if pod := a.Pods[i][j]; pod.Worker == 0 && !pod.Terminating() {
				targets = append(targets, probe.Target{Replica: name, Pod: pod.Name, UID: pod.UID, IP: pod.IP, HostNetwork: pod.HostNetwork,
					Ready: pod.Ready, Updated: a.Snapshot.Replicas[i].Revision == a.Snapshot.Update})
			}
		}
	}
	return targets
}
