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
	// Witnesses must be copied into the answer.
	Witnesses []string
}

// Answer is the outcome of a question.
type Answer struct {
	// Asked and At are when the question began and ended.
	Asked, At time.Time
	// Failure is empty for a pass.
	Failure string
	Leaders []string
	// Saved is the JSON value that a hook saves.
	Saved string
	// Witnesses are the IDs of the replicas that were available when the question was asked.
	// The answer is void once one of them is not, since it then predates a disruption.
	Witnesses []string
}

// LeaderKey files the answer to FindLeader.
const LeaderKey = "leader"

const (
	retryInterval = time.Second
	templateRetry = 5 * time.Second
	answerLife    = 2 * time.Second
)

func (p *planner) ask(q Question) {
	if !slices.ContainsFunc(p.out.Questions, func(asked Question) bool { return asked.Key == q.Key }) {
		p.out.Questions = append(p.out.Questions, q)
	}
}

// speaks reports whether checks ask the replica, and so whether its going voids their answers.
func speaks(m *member) bool { return m.wasAvailable || m.Growing }

// askAfresh asks a question whose answer holds only until the next disruption.
func (p *planner) askAfresh(q Question) {
	if p.verdicts.witnesses == nil {
		p.verdicts.witnesses = make([]string, 0, p.out.Tally.Available)
		for _, m := range p.members {
			if speaks(m) {
				p.verdicts.witnesses = append(p.verdicts.witnesses, m.ID)
			}
		}
	}
	q.Witnesses = p.verdicts.witnesses
	p.ask(q)
}

// fresh reports whether an answer is recent and was taken after the last disruption.
func (p *planner) fresh(a Answer) bool {
	// An answer must outlast the other questions of its round, or slow ones would expire each other in turn.
	life := answerLife
	for key, other := range p.Answers {
		if key == LeaderKey || isCheckKey(key) {
			life += other.At.Sub(other.Asked)
		}
	}
	if a.At.IsZero() || p.now.After(a.At.Add(life)) {
		return false
	}
	// A stop that was given up leaves no trace in the witnesses. One in the future was stored under another clock.
	if last := p.Memory.LastStop; a.Asked.Before(last) && !last.After(p.now) {
		return false
	}
	// The witnesses are in the members' order. Should that change, the question is merely asked again.
	missing := a.Witnesses
	for _, m := range p.members {
		if len(missing) > 0 && speaks(m) && m.ID == missing[0] {
			missing = missing[1:]
		}
	}
	return len(missing) == 0
}

func (p *planner) namesOf(chosen func(*member) bool) []string {
	names := make([]string, 0, len(p.members))
	for _, m := range p.members {
		if chosen(m) {
			names = append(names, m.Name)
		}
	}
	return names
}
