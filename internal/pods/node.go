package pods

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// drainTaints are set ahead of a drain by kubectl cordon, cluster-autoscaler and Karpenter.
var drainTaints = []string{corev1.TaintNodeUnschedulable, "ToBeDeletedByClusterAutoscaler", "karpenter.sh/disrupted"}

// Node is what the operator needs of a node. Its labels are shared.
type Node struct {
	Labels         map[string]string
	Draining, Lost bool
}

// Nodes reads each node once.
type Nodes struct {
	// Err is the last failure to read one.
	Err error

	known map[string]Node
	// whole takes each node in turn, since it is 50 times the size of its digest.
	whole *corev1.Node
}

// Get returns a node. One that is gone is lost.
func (n *Nodes) Get(ctx context.Context, cache client.Reader, name string) Node {
	node, known := n.known[name]
	if known {
		return node
	}
	if n.known == nil {
		n.known, n.whole = map[string]Node{}, &corev1.Node{}
	}
	*n.whole = corev1.Node{}
	switch err := cache.Get(ctx, client.ObjectKey{Name: name}, n.whole, client.UnsafeDisableDeepCopy); {
	case apierrors.IsNotFound(err):
		node.Lost = true
	case err != nil:
		n.Err = err
	default:
		node = Node{Labels: n.whole.Labels, Draining: Draining(n.whole), Lost: Lost(n.whole)}
	}
	n.known[name] = node
	return node
}

// Draining reports whether a node is marked for drain. A nil node is one that is gone.
func Draining(node *corev1.Node) bool {
	return node != nil && (node.Spec.Unschedulable ||
		slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return slices.Contains(drainTaints, taint.Key) }))
}

// Lost reports whether a node is gone or unreachable, so that no kubelet will confirm the end of its pods.
func Lost(node *corev1.Node) bool {
	return node == nil || slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionUnknown
	})
}

// toleratesDrain finds pods whose replacement could land on the marked node again, without end.
func toleratesDrain(t corev1.Toleration) bool {
	return (t.Effect == "" || t.Effect == corev1.TaintEffectNoSchedule) && (t.Key == "" || slices.Contains(drainTaints, t.Key))
}
