package simulator

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/plan"
)

// agents is a DaemonSet under a policy, with a judge of each pod that the operator deletes.
type agents struct {
	*World
	fail   func(format string, args ...any)
	random *rand.Rand
	set    *appsv1.DaemonSet
	policy *v1alpha1.RolloutPolicy

	nodes, budget int
	// stopped lists the nodes whose pod the operator has deleted, and shed holds those whose hook has yet to be undone.
	stopped []string
	shed    map[string]bool
}

func zoneOf(node string) string { return node[len(node)-1:] }

func (a *agents) addNode() {
	name := fmt.Sprintf("node-%d-%c", a.nodes, 'a'+a.nodes%3)
	a.nodes++
	_ = a.Apply(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"zone": zoneOf(name)}}})
}

func (a *agents) release(image string) {
	Edit(a.World, User, a.set, func(set *appsv1.DaemonSet) { set.Spec.Template.Spec.Containers[0].Image = image })
}

func (a *agents) pods() []*corev1.Pod { return ownedBy[*corev1.Pod](a.Server, a.set) }

func (a *agents) judge(c Change) {
	pod, isPod := c.Before.(*corev1.Pod)
	if !isPod || c.By != Operator || deedOf(c) != "remove" || IsPuller(pod) {
		return
	}
	node, spec := pod.Spec.NodeName, &a.policy.Spec
	if a.stopped = append(a.stopped, node); imageOf(pod) == imageOf(&corev1.Pod{Spec: Find[*appsv1.DaemonSet](a.Server, "agent").Spec.Template.Spec}) {
		a.fail("%s runs the wanted image and is deleted", node)
	}
	if !serves(pod) {
		return
	}
	if down := int(Find[*appsv1.DaemonSet](a.Server, "agent").Status.DesiredNumberScheduled) - count(a.pods(), serves); down > a.budget {
		a.fail("%s makes %d nodes without a pod, and %d may be", node, down, a.budget)
	}
	if spec.Hooks != nil && !a.shed["agent@"+node] {
		a.fail("%s is stopped without its hook", node)
	}
	if spec.Rollout.TopologyKey != "" && slices.ContainsFunc(a.pods(), func(other *corev1.Pod) bool {
		return !serves(other) && slices.Contains(a.stopped, other.Spec.NodeName) && zoneOf(other.Spec.NodeName) != zoneOf(node)
	}) {
		a.fail("%s is stopped while another zone is not whole", node)
	}
}

func newAgents(t *testing.T, seed int) *agents {
	a := &agents{World: New(epoch), random: rand.New(rand.NewPCG(uint64(seed), 0)), shed: map[string]bool{}}
	t.Cleanup(a.Close)
	a.fail = func(format string, args ...any) { t.Errorf("seed %d: %s", seed, fmt.Sprintf(format, args...)) }
	a.RunsDaemons = func(*corev1.Node) bool { return true }
	a.Behave = func(pod *corev1.Pod) Behavior {
		return Behavior{Start: 3 * time.Second, Stop: 2 * time.Second, Pull: time.Second, Crashes: is(imageOf(pod), "crashing"), Unpullable: is(imageOf(pod), "absent")}
	}
	a.Application.Called = func(call *Call) {
		if call.Kind == plan.RunHook {
			a.shed[call.Subject.Replica] = call.Name == "shed"
		}
	}
	for range 4 + a.random.IntN(8) {
		a.addNode()
	}
	labels := map[string]string{"app": "agent"}
	a.set = &appsv1.DaemonSet{ObjectMeta: named("agent"), Spec: appsv1.DaemonSetSpec{
		Selector: &metav1.LabelSelector{MatchLabels: labels}, UpdateStrategy: appsv1.DaemonSetUpdateStrategy{Type: appsv1.OnDeleteDaemonSetStrategyType},
		Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "v1"}}}},
	}}
	a.set.UID, a.set.Generation = types.UID(fmt.Sprint(t.Name(), seed)), 1
	a.Load(a.set)

	s, maybe := settings{}, func() bool { return a.random.IntN(2) == 0 }
	if a.budget = 1 + a.random.IntN(3); maybe() {
		s.beforeStop, s.afterReady = []hook{{name: "shed"}}, []hook{{name: "rejoin"}}
	}
	rollout := &v1alpha1.PolicyRollout{}
	rollout.MaxUnavailable, rollout.TopologyKey, rollout.PrePull = new(intstr.FromInt(a.budget)), when(maybe(), "zone"), maybe()
	rollout.Steps = []v1alpha1.Step{{Replicas: intstr.FromInt32(2), Hold: v1alpha1.HoldManual}}
	a.policy = &v1alpha1.RolloutPolicy{ObjectMeta: named("agent"), Spec: v1alpha1.RolloutPolicySpec{
		Target: v1alpha1.Target{Kind: v1alpha1.KindDaemonSet, Name: "agent"}, Rollout: rollout, Application: s.applicationWith(when(maybe(), checks("healthy"))),
	}}
	_ = a.Apply(a.policy)
	a.Start()
	a.Run(time.Minute)
	a.Changed = a.judge
	return a
}

// endure lets some minutes pass, in the first seconds of which the operator crashes and its cache lags.
func (a *agents) endure(more func()) {
	for range a.random.IntN(4) {
		a.Run(time.Duration(a.random.IntN(5000)) * time.Millisecond)
		switch a.random.IntN(3) {
		case 0:
			a.Crash()
			a.Run(time.Duration(a.random.IntN(4)) * time.Second)
			a.Start()
		case 1:
			a.Lag("DaemonSet", 2*time.Second)
		default:
			more()
		}
	}
	a.Run(5 * time.Minute)
}

func (a *agents) status() *v1alpha1.RolloutPolicyStatus {
	return &Find[*v1alpha1.RolloutPolicy](a.Server, "agent").Status
}

func (a *agents) on(image string) int {
	return count(a.pods(), func(pod *corev1.Pod) bool { return imageOf(pod) == image })
}

func TestADaemonSetRollsNodeByNode(t *testing.T) {
	for seed := range 260 {
		a := newAgents(t, seed)
		if bad := []string{"", "", "crashing", "absent"}[seed%4]; bad != "" {
			a.release(bad)
			a.endure(func() {})
			if a.on(bad) > 2 || bad == "absent" && a.policy.Spec.Rollout.PrePull && len(a.stopped) > 0 {
				a.fail("%s has reached %d nodes, and these were stopped: %v", bad, a.on(bad), a.stopped)
			}
		}
		a.release("v2")
		if a.endure(func() {}); a.on("v2") != 2 || a.status().Workloads[0].Canary.Phase != v1alpha1.CanaryHolding {
			a.fail("a step of 2 has %d nodes, and waits for %v", a.on("v2"), a.status().Waiting)
		}
		Edit(a.World, User, a.policy, func(policy *v1alpha1.RolloutPolicy) {
			policy.Annotations = map[string]string{v1alpha1.AnnotationPromote: policy.Status.Workloads[0].UpdateRevision}
		})
		a.endure(a.addNode)
		if a.on("v2") != a.nodes || !meta.IsStatusConditionTrue(a.status().Conditions, v1alpha1.ConditionReady) {
			a.fail("it ends with %d of %d nodes updated, and waits for %v", a.on("v2"), a.nodes, a.status().Waiting)
		}
		for replica, shed := range a.shed {
			if shed {
				a.fail("%s never rejoins", replica)
			}
		}
	}
}

func TestAPodOnATaintedNodeMakesUpForNoOther(t *testing.T) {
	for seed := range 20 {
		a := newAgents(t, seed)
		a.RunsDaemons = func(node *corev1.Node) bool { return len(node.Spec.Taints) == 0 }
		Edit(a.World, User, a.policy, func(policy *v1alpha1.RolloutPolicy) {
			policy.Spec.Rollout.Steps, policy.Spec.Rollout.PrePull, policy.Spec.Rollout.TopologyKey, policy.Spec.Hooks = nil, false, "", nil
			a.policy = policy
		})
		Edit(a.World, User, All[*corev1.Node](a.Server)[0], func(node *corev1.Node) {
			node.Spec.Taints = []corev1.Taint{{Key: "repair", Effect: corev1.TaintEffectNoSchedule}}
		})
		a.Run(time.Second)
		a.Refuse = func(pod *corev1.Pod) error { return when(pod.Spec.NodeName != "", errors.ErrUnsupported) }
		a.release("v2")
		a.Run(5 * time.Minute)
		if lacking := a.nodes - 1 - count(a.pods(), func(pod *corev1.Pod) bool { return pod.Spec.NodeName != "node-0-a" }); lacking == 0 || lacking > a.budget {
			a.fail("%d nodes have lost their pod while none can be made, under a budget of %d", lacking, a.budget)
		}
	}
}

func TestANodeThatLacksItsPodCostsOneOfTheBudget(t *testing.T) {
	for seed := range 20 {
		a := newAgents(t, seed)
		Edit(a.World, User, a.policy, func(policy *v1alpha1.RolloutPolicy) {
			policy.Spec.Rollout.Steps, policy.Spec.Rollout.PrePull, policy.Spec.Rollout.TopologyKey, policy.Spec.Hooks = nil, false, "", nil
			a.policy = policy
		})
		lost := a.pods()[0]
		a.Refuse = func(pod *corev1.Pod) error {
			return when(pod.Spec.NodeName == lost.Spec.NodeName, errors.ErrUnsupported)
		}
		a.Delete(User, lost)
		a.Run(time.Minute)
		a.release("v2")
		if a.Run(5 * time.Minute); a.on("v2") != when(a.budget > 1, a.nodes-1) {
			a.fail("%d of %d nodes are updated under a budget of %d, and one has no pod", a.on("v2"), a.nodes, a.budget)
		}
	}
}
