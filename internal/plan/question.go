package plan

import (
	"slices"
	"time"
)

// QuestionKind says what a question asks for.
type QuestionKind string

// The kinds of question.
const (
	// TryTemplate asks whether the API server would accept pods of revision Name.
	TryTemplate QuestionKind = "template"
	// FindLeader asks which of Targets leads.
	FindLeader QuestionKind = "leader"
	// HandOff asks Replica to pass leadership to one of Targets, which are in order of preference.
	HandOff QuestionKind = "hand-off"
	// RunCheck asks check Name of Targets.
	RunCheck QuestionKind = "check"
	// RunHook runs hook Name once for Replica.
	RunHook QuestionKind = "hook"
	// Analyze reads the metrics of Targets, and of Baseline to compare them with.
	Analyze QuestionKind = "analysis"
)

// Question is slow work outside the cluster's API. The planner repeats it in every plan until Snapshot.Answers
// holds a usable answer under Key. One question of a key, and one hook of a replica, may run at a time.
type Question struct {
	Kind    QuestionKind
	Key     string
	Name    string
	Replica string
	Targets []string
	// AfterReady and Saved belong to a hook.
	AfterReady bool
	Saved      map[string]string
	Baseline   []string
	// Witnesses must be copied into the answer, and so must Step, which is the one that an analysis is to pass, or 0.
	Witnesses []string
	Step      int
}

// Answer is the outcome of a question.
type Answer struct {
	// Asked and At are when the question began and ended. A hook that has been sent and has no reply yet has neither.
	Asked, At time.Time
	// Failure is empty for a pass.
	Failure string
	// ExecForbidden says that it failed because the operator may not run commands here.
	ExecForbidden bool
	// Accepted lists the roles whose pods passed, where a template has failed for those of others.
	Accepted []string
	Leaders  []string
	Findings []Finding
	Step     int
	// Saved is the JSON value that a hook saves.
	Saved string
	// Witnesses are the IDs of the replicas that were available when the question was asked.
	// The answer is void once one of them is not, since it then predates a disruption.
	Witnesses []string
}

// reason names the wait for an answer that has not passed.
func (a Answer) reason(usual Reason) Reason {
	if a.ExecForbidden {
		return ExecForbidden
	}
	return usual
}

// LeaderKey files the answer to FindLeader.
const LeaderKey = "leader"

const (
	retryInterval = time.Second
	templateRetry = 5 * time.Second
	answerLife    = 2 * time.Second
)

func (a *admission) ask(q Question) {
	if !slices.ContainsFunc(a.out.Questions, func(asked Question) bool { return asked.Key == q.Key }) {
		a.out.Questions = append(a.out.Questions, q)
	}
}

// intact is also true of a group that lacks only the replicas of a scale-out, which may never come.
func intact(r *replica) bool { return r.available() || r.health == degraded && r.growing }

// witnesses returns the IDs of the replicas whose going voids an answer. Those of a group are its roles'.
func (a *admission) witnesses() []string {
	if a.witnessIDs != nil {
		return a.witnessIDs
	}
	a.witnessIDs = make([]string, 0, a.tally.Available)
	for _, r := range a.replicas {
		if !r.serves() {
			continue
		}
		a.witnessIDs = append(a.witnessIDs, r.ID)
		for _, role := range a.roles[r.Ordinal] {
			for _, part := range role.replicas {
				if part.available() {
					a.witnessIDs = append(a.witnessIDs, part.ID)
				}
			}
		}
	}
	return a.witnessIDs
}

// askAfresh asks a question whose answer holds only until the next disruption.
func (a *admission) askAfresh(q Question) {
	q.Witnesses = a.witnesses()
	a.ask(q)
}

// fresh reports whether an answer is recent and was taken after the last disruption.
func (a *admission) fresh(answer Answer) bool {
	// An answer must outlast the other questions of its round, or slow ones would expire each other in turn.
	life := answerLife
	for key, other := range a.Answers {
		if AsksHealth(key) {
			life += other.At.Sub(other.Asked)
		}
	}
	if answer.At.IsZero() || a.now.After(answer.At.Add(life)) {
		return false
	}
	// A stop that was given up leaves no trace in the witnesses. One in the future was stored under another clock.
	stoppedSince := func(l *layout) bool { return answer.Asked.Before(l.Memory.LastStop) && !l.Memory.LastStop.After(a.now) }
	if stoppedSince(a.layout) {
		return false
	}
	for _, roles := range a.roles {
		if slices.ContainsFunc(roles, stoppedSince) {
			return false
		}
	}
	// The witnesses are in the replicas' order. Should that change, the question is merely asked again.
	missing := answer.Witnesses
	for _, id := range a.witnesses() {
		if len(missing) > 0 && id == missing[0] {
			missing = missing[1:]
		}
	}
	return len(missing) == 0
}

func (a *admission) namesOf(chosen func(*replica) bool) (names []string) {
	for _, r := range a.replicas {
		if chosen(r) {
			names = append(names, r.Name)
		}
	}
	return names
}
