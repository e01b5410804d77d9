package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// analysisKey holds the attempt, so that no evidence outlives a retry.
func (l *layout) analysisKey() string {
	return "analysis/" + l.memory.Trial.Revision + "/" + strconv.FormatInt(l.memory.Trial.Began.UnixMilli(), 10)
}

func (l *layout) analyzes() bool {
	return l.onTrial() && l.Canary.Analysis != nil && !l.memory.Trial.Full
}

// reading returns the latest answer, which is zero where there is none.
func (l *layout) reading() Answer {
	if !l.analyzes() {
		return Answer{}
	}
	return l.Answers[l.analysisKey()]
}

// evidence words the findings that have one of some verdicts.
func (a Answer) evidence(verdicts ...Verdict) string {
	var words []string
	for _, f := range a.Findings {
		if slices.Contains(verdicts, f.Verdict) {
			words = append(words, f.Metric+": "+f.Evidence)
		}
	}
	return strings.Join(words, "; ")
}

func (l *layout) failedAnalysis() Failure {
	if evidence := l.reading().evidence(Fails); evidence != "" {
		return Failure{AnalysisFailed, "it has failed its analysis of " + evidence}
	}
	return Failure{}
}

// isBaseline reports whether a replica shows how the current revision does.
func (l *layout) isBaseline(r *replica) bool {
	return r.serves() && !r.updated && r.side() == l.memory.Current && !l.hasTurn(r.Ordinal)
}

// approved reports whether the step's analysis passes now, and otherwise says why not. No data means wait.
func (l *layout) approved() bool {
	t, analysis, answer := l.memory.Trial, l.Canary.Analysis, l.reading()
	if analysis == nil || t.Approved && l.compares() && !l.has(l.isBaseline) {
		return true
	}
	recent := answer.Step == t.Passed+1 && len(answer.Findings) > 0 && l.now.Sub(answer.At) <= 2*analysis.Interval
	if recent && !slices.ContainsFunc(answer.Findings, func(f Finding) bool { return f.Verdict != Passes }) {
		if !t.Approved {
			l.awaited = RollingOut // the next plan may take the replica that was kept for it
		}
		t.Approved, t.Unjudged = true, time.Time{}
		return true
	}
	wait := Wait{Reason: AnalysisPending, Message: "waiting for the analysis of " + l.stepName()}
	if answer.evidence(Shared) != "" {
		wait.Reason = SharedFailure
	} else if answer.evidence(NoData) != "" {
		wait.Reason = AnalysisNoData
	}
	if t.Unjudged = cmp.Or(t.Unjudged, l.now); l.reached(t.Unjudged.Add(analysis.Timeout)) {
		wait = Wait{Reason: AnalysisTimedOut, Message: fmt.Sprintf("the analysis of %s has had no verdict for %s, and goes on; promote or abort the revision", l.stepName(), analysis.Timeout)}
	}
	if evidence := answer.evidence(Undecided, NoData, Shared); evidence != "" {
		wait.Message += "; " + evidence
	}
	l.await(wait)
	return false
}

// askAnalysis reads the metrics once an interval, from the first new replica until the rollout ends.
func (w *work) askAnalysis() {
	if !w.analyzes() || !w.reached(w.reading().Asked.Add(w.Canary.Analysis.Interval)) {
		return
	}
	q := Question{Kind: Analyze, Key: w.analysisKey(), Baseline: w.namesOf(w.isBaseline)}
	if q.Targets = w.namesOf(func(r *replica) bool { return r.updated && r.up() }); len(q.Targets) == 0 {
		return
	}
	if t := w.memory.Trial; !t.Reached.IsZero() {
		q.Step = t.Passed + 1
	}
	w.ask(q)
}
