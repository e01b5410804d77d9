package simulator

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"changeover.dev/changeover/api/v1alpha1"
)

// taintPatience is how long Kubernetes leaves pods on an unreachable node.
const taintPatience = 5 * time.Minute

// pick finds the pods of a replica or a group by its name, or of a replica by "@" and any number, or as "newest".
func (t *trial) pick(subject string) []*corev1.Pod {
	top := t.census()
	leaves := top.leaves()
	switch index, byIndex := strings.CutPrefix(subject, "@"); {
	case len(leaves) == 0 && (byIndex || subject == "newest"):
		return nil
	case byIndex:
		return leaves[number(index)%len(leaves)].pods
	case subject == "newest":
		return slices.MaxFunc(leaves, func(a, b *replica) int { return a.pods[0].CreationTimestamp.Compare(b.pods[0].CreationTimestamp.Time) }).pods
	}
	for _, r := range slices.Concat(leaves, top.replicas) {
		if r.name == subject {
			return r.pods
		}
	}
	panic(fmt.Errorf("%w: no replica %q", errScript, subject))
}

// harm obeys the commands that befall a replica, or one of its pods: the first unless pod= says which.
func (t *trial) harm(c command) {
	its := t.pick(c.subject())
	if len(its) == 0 {
		return
	}
	pod := its[number(cmp.Or(c.option("pod"), when(c.verb == "lose-pod", "1"), "0"))%len(its)]
	if pod.DeletionTimestamp != nil {
		return
	}
	switch node := Find[*corev1.Node](t.Server, pod.Spec.NodeName); c.verb {
	case "delete":
		for _, pod := range its {
			t.Delete(User, pod)
		}
	case "vanish":
		for _, pod := range its {
			t.ForceDelete(User, pod)
		}
	case "lose-pod":
		t.Delete(User, pod)
	case "exit":
		// Nobody but the garbage collector deletes the finished pod of a ReplicaSet.
		if t.Exit(pod); !t.ours() && !t.main.stable {
			t.deleteLater(pod, 30*time.Second, finished)
		}
	case "unready":
		t.MakeUnready(pod, t.lasting(c))
	case "crash-loop":
		t.CrashLoop(pod, t.lasting(c))
	case "close":
		Edit(t.World, User, pod, func(pod *corev1.Pod) { t.nodes.setCondition(pod, v1alpha1.ReadinessGate, false) })
	case "lose-node", "unreachable":
		if node != nil {
			t.LoseNode(node, t.lasting(c))
			t.deleteLater(pod, when(c.verb == "unreachable", taintPatience), t.nodes.unreachable)
		}
	case "cost":
		Edit(t.World, User, pod, func(pod *corev1.Pod) {
			metav1.SetMetaDataAnnotation(&pod.ObjectMeta, corev1.PodDeletionCost, c.option("is"))
		})
	case "lose-claim":
		t.Delete(User, &corev1.PersistentVolumeClaim{ObjectMeta: named("disk-" + pod.Name)})
	case "elect":
		t.Application.Lead(pod.Name)
	case "annotate":
		t.annotate(pod, c.words[1:]...)
	case "deschedule":
		t.annotate(pod, requestEvictOnly+"=")
		t.keepEvicting(c, pod, forGood, t.now.Add(1))
	case "evict":
		t.keepEvicting(c, pod, forGood, t.now.Add(1))
	case "cordon":
		t.cordon(pod, node, t.lasting(c))
	case "drain":
		if c.option("cordon") != "false" {
			t.cordon(pod, node, t.lasting(c))
		}
		t.keepEvicting(c, pod, duration(cmp.Or(c.option("every"), "5s")), t.now.Add(t.lasting(c)))
	default:
		panic(fmt.Errorf("%w: no command %q", errScript, c.verb))
	}
}

// still returns the latest version of a pod, or nil if it is gone or on its way.
func (t *trial) still(pod *corev1.Pod) *corev1.Pod {
	latest := Find[*corev1.Pod](t.Server, pod.Name)
	return when(latest != nil && latest.UID == pod.UID && latest.DeletionTimestamp == nil, latest)
}

func (t *trial) deleteLater(pod *corev1.Pod, delay time.Duration, due func(*corev1.Pod) bool) {
	remove := func() {
		if pod := t.still(pod); pod != nil && due(pod) {
			t.Delete(User, pod)
		}
	}
	if delay == 0 {
		remove()
	} else {
		t.After(delay, remove)
	}
}

func (t *trial) cordon(pod *corev1.Pod, node *corev1.Node, lasting time.Duration) {
	if node != nil {
		t.witnessAsking(pod)
		Edit(t.World, User, node, func(node *corev1.Node) { node.Spec.Unschedulable = true })
		t.After(lasting, func() { Edit(t.World, User, node, func(node *corev1.Node) { node.Spec.Unschedulable = false }) })
	}
}

func (t *trial) keepEvicting(c command, pod *corev1.Pod, every time.Duration, until time.Time) {
	if pod = t.still(pod); pod == nil || !t.now.Before(until) {
		return
	}
	t.notes(pod).evictionAsked = true
	if t.witnessAsking(pod); t.evict(Drainer, pod, c.eviction()) != nil {
		t.After(every, func() { t.keepEvicting(c, pod, every, until) })
	}
}
