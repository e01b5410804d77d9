package simulator

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/kinds"
	"changeover.dev/changeover/internal/plan"
)

// canary holds the settings that put a revision on trial.
type canary struct {
	steps             []step
	onFailure         string
	analysis, traffic bool
}

type step struct{ replicas, hold, traffic string }

const (
	// trafficDelay outlasts the simulated gateway's lag of a second.
	trafficDelay = 2 * time.Second
	// A faulty image fails this share of its requests, and any other the second.
	faultyShare, healthyShare = 0.05, 0.001
)

func (c *canary) setCanary(key, value string) bool {
	switch key {
	case "steps":
		c.steps = nil
		for _, item := range list(value) {
			parts := strings.Split(item+"::", ":")
			c.steps = append(c.steps, step{parts[0], parts[1], parts[2]})
		}
	case "onFailure":
		c.onFailure = value
	case "analysis":
		c.analysis = value != "false"
	case "traffic":
		c.traffic = value != "false"
	default:
		return false
	}
	return true
}

// judged reports whether a revision can fail by itself.
func (c *canary) judged() bool { return len(c.steps) > 0 || c.onFailure != "" || c.analysis }

func (c *canary) stepsTaken() []step {
	if len(c.steps) == 0 && c.analysis {
		return []step{{replicas: "1"}}
	}
	return c.steps
}

func (c *canary) canaryBlock() v1alpha1.Canary {
	block := v1alpha1.Canary{OnFailure: v1alpha1.OnFailure(c.onFailure)}
	for _, s := range c.steps {
		block.Steps = append(block.Steps, v1alpha1.Step{
			Replicas: intstr.Parse(s.replicas), Hold: v1alpha1.StepHold(s.hold), Traffic: when(c.traffic, v1alpha1.Percent(s.traffic)),
		})
	}
	return block
}

func (c *canary) analysisBlock() *v1alpha1.Analysis {
	return when(c.analysis, &v1alpha1.Analysis{Timeout: "10m", Metrics: []v1alpha1.Metric{{
		Name: "errors", Scrape: &v1alpha1.Scrape{Port: intstr.FromInt32(9090)}, Ratio: &v1alpha1.Ratio{Bad: "errors_total", Total: "requests_total"},
	}}})
}

func (c *canary) trafficBlock() *v1alpha1.Traffic {
	return when(c.traffic, &v1alpha1.Traffic{HTTPRoute: "front", Delay: written(trafficDelay)})
}

// steersDeployment follows docs/rolloutpolicy.md.
func (s *settings) steersDeployment() bool {
	hasSay := s.leader || len(s.checks)+len(s.beforeStop)+len(s.afterReady) > 0
	return s.kind == "Deployment" && !s.recreate && (s.judged() || s.topologyKey != "" || s.progressDeadline != "" || s.gates && hasSay && s.drain == "")
}

// parked reports whether a steered Deployment's pod has yet to be let in. Until then it is no replica.
func (t *trial) parked(pod *corev1.Pod) bool {
	return t.kind == "Deployment" && t.steer && len(pod.Spec.SchedulingGates) > 0
}

func (t *trial) failingShare(pod *corev1.Pod) (float64, error) {
	if t.troubled("metrics") {
		return 0, errors.New("connection refused")
	}
	t.witnessScrape(pod)
	return cmp.Or(when(is(imageOf(pod), "faulty"), faultyShare), healthyShare), nil
}

func (t *trial) followGateway() { t.Gateway.Down = t.troubled("gateway") }

func (t *trial) expose() {
	if t.traffic && Find[*corev1.Service](t.Server, "front") == nil {
		if err := t.Expose("default", "front", map[string]string{"app": "web"}); err != nil {
			panic(err)
		}
	}
}

// progress returns what the stored status says of the workload.
func (t *trial) progress() v1alpha1.Progress {
	switch object, _ := t.object(); o := object.(type) {
	case *v1alpha1.PodSet:
		return o.Status.Progress
	case *v1alpha1.GroupSet:
		return o.Status.Progress
	case *v1alpha1.RolloutPolicy:
		if len(o.Status.Workloads) > 0 {
			return o.Status.Workloads[0].Progress
		}
	}
	return v1alpha1.Progress{}
}

// order writes a command as the plugin does, for the revision in status or the one of an earlier version.
func (t *trial) order(c command) {
	entry := v1alpha1.Command{Revision: t.progress().UpdateRevision, Full: c.subject() == "full", Token: strconv.Itoa(t.World.version)}
	if version := c.option("of"); version != "" {
		entry.Revision = t.revisionOf(version)
	}
	if canary := t.progress().Canary; c.verb == "promote" && !entry.Full && canary != nil {
		entry.Step = int(canary.Step)
	}
	if entry.Revision == "" {
		return
	}
	if t.orders == nil {
		t.orders = map[string]string{}
	}
	key := map[string]string{"promote": v1alpha1.AnnotationPromote, "abort": v1alpha1.AnnotationAbort, "retry": v1alpha1.AnnotationRetry}[c.verb]
	t.orders[key] = entry.String()
	t.witnessOrder(c.verb, entry)
	object, _ := t.object()
	Edit(t.World, User, object, func(object client.Object) { t.addOrders(object) })
}

func (t *trial) addOrders(object client.Object) {
	if len(t.orders) > 0 {
		annotations := maps.Clone(t.orders)
		for key, value := range object.GetAnnotations() {
			annotations[key] = cmp.Or(annotations[key], value)
		}
		object.SetAnnotations(annotations)
	}
}

func (t *trial) printCanary() {
	c := t.progress().Canary
	if c == nil {
		return
	}
	line := fmt.Sprintf("  canary %s at step %d of %d", c.Phase, c.Step, c.Steps)
	if c.Traffic != nil {
		line += fmt.Sprintf(" with %d%% of the traffic", *c.Traffic)
	}
	if c.Failure != nil {
		line += ": " + c.Failure.Reason
	}
	t.print("%s", line)
}

// canary adds the settings of a trial. It draws from a source of its own, so that the rest of a script is the same without it.
func (a *author) canary(lines []string) []string {
	if a.kind == "ReplicaSet" || a.has("steer") || a.has("recreate") || !a.rarely(3) {
		return lines
	}
	plain := len(a.start)
	a.maybe(1, "", "steps=1:5s", "steps=1:Manual", "steps=1,50%:20s", "steps=25%:3s,50%:Manual,100%:3s", "steps=2:1m:10%,75%::50%", "steps=1:Manual:0%", "steps=50%")
	a.maybe(3, "analysis")
	if len(a.start) > plain && !a.has("pool") {
		a.maybe(4, "traffic")
	}
	if a.maybe(1, "onFailure=Hold", when(a.kind != "StatefulSet", "onFailure=Rollback"), when(a.kind != "StatefulSet", "onFailure=Rollback")); len(a.start) == plain {
		a.maybe(1, "onFailure=Hold")
	}
	a.maybe(5, "progressDeadline=1m")
	if a.kind == "Deployment" {
		a.maybe(5, "topologyKey=zone zones=2")
		a.maybe(6, "terminatingPods=Ignore")
	}
	script := []string{strings.Join(a.start, " ")}
	for _, line := range lines[1 : len(lines)-2] {
		if script = append(script, line); !is(line, "run") || a.rarely(2) {
			continue
		}
		script = append(script, a.oneOf("promote", "promote", "promote full", "abort", "abort", "retry", "run 40s", "run 2m", "abort\nsettle",
			cmp.Or(when(a.has("analysis"), "fail metrics for=40s"), "abort"), cmp.Or(when(a.has("traffic"), "fail gateway for=12s"), "retry")))
		if a.rarely(2) {
			script = append(script, "run "+a.oneOf("15ms", "1s", "3s", "20s"))
		}
	}
	if a.rarely(4) { // a revision that has several places is overtaken
		script = append(script, "set image="+a.oneOf("crashing", "v")+"50", "run 5s", "promote", "run "+a.oneOf("5s", "1m"), "set image=v51", "run 1m")
	}
	if a.kind == "Deployment" && a.rarely(5) {
		script[0] += " " + a.oneOf("prePull", "prePull pull=2s")
	}
	text := strings.Join(append(script, lines[len(lines)-2], "conclude"), "\n")
	if a.has("analysis") {
		faulty := strconv.Itoa(2 + a.below(2))
		text = strings.NewReplacer("=v"+faulty+"\n", "=faulty"+faulty+"\n", "=v"+faulty+" ", "=faulty"+faulty+" ").Replace(text)
	}
	return strings.Split(text, "\n")
}

// conclude does what a person would until the spec is met: promote what waits for that, and retry what has failed.
func (t *trial) conclude() {
	for range len(t.steps) + 4 {
		// Each minute of a hold costs passes, for its metrics and its route.
		t.settleUnless(func() bool { return t.state() == "PromotionPending" && t.Up() && !t.blind() })
		canary := t.progress().Canary
		if t.halted || canary == nil {
			return
		}
		_, status := t.object()
		switch {
		case t.spec.faulty() && (canary.Failure != nil || canary.Step <= canary.Steps):
			t.order(command{verb: "retry"})
			t.order(command{"promote", []string{"full"}})
		case canary.Failure != nil:
			t.witnessTrialAtRest()
			t.order(command{verb: "retry"})
		case t.state() == "PromotionPending" || (kinds.WaitsFor(status, plan.AnalysisNoData) || t.state() == "AnalysisTimedOut") && (t.forgetful || t.nothingToCompare()):
			t.order(command{verb: "promote"})
		case kinds.WaitsFor(status, plan.StepHeld) && t.partitionKeepsAbandoned():
			t.order(command{verb: "promote"})
		default:
			t.witnessTrialAtRest()
			return
		}
		t.run(time.Second)
	}
	t.settle()
}
