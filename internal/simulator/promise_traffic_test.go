package simulator

import (
	"math"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// trafficNotes hold when the pods that serve last changed by no doing of the operator's, which weights can only follow.
type trafficNotes struct{ lastLoss time.Time }

// reweighing is how long new weights take from a plan to the requests, and to the plan that may follow on them.
const reweighing = 2*time.Second + 2*trafficDelay + time.Second

func (t *trial) noteLoss(c Change) {
	before, _ := c.Before.(*corev1.Pod)
	after, _ := c.After.(*corev1.Pod)
	if before != nil && serves(before) && (after == nil || !serves(after)) && (c.By != Operator && !c.Eviction || t.forfeitPod(before)) {
		t.lastLoss = t.now
	}
}

func (t *trial) forfeitPod(pod *corev1.Pod) bool { return t.notes(pod).forfeit }

// witnessTraffic judges where the gateway sends requests at this moment.
func (t *trial) witnessTraffic(top *level) {
	if !t.traffic || !t.watching {
		return
	}
	// Weights that are behind cannot catch up while the operator or the gateway is away.
	if behind := t.now.Sub(t.lastLoss) <= reweighing; t.blind() && t.lagging() || !t.Up() || t.shaken() || t.forgetful || behind && t.troubled("gateway") {
		t.lastLoss = t.now
	}
	// No gateway confirms that it has dropped a deleted route, so one that stalls for longer than the delay still sends to the split's Services.
	if t.troubled("gateway") && t.routes() == 1 {
		t.lastLoss = t.now
	}
	to := t.Gateway.Send(Request{})
	if t.now.Sub(t.lastLoss) <= reweighing || t.troubles["gateway"].After(t.lastLoss.Add(-reweighing)) && t.lastLoss.After(epoch) && t.now.Sub(t.troubles["gateway"]) <= reweighing ||
		to.Route == "front" || !slices.ContainsFunc(top.replicas, isAvailable) {
		return
	}
	if to.Failed > 0 {
		t.fail("endpoints", "%.0f%% of the requests go to a side that has no endpoint", 100*to.Failed)
	}
	if t.grouped() || t.drained || t.now.Sub(t.lastEdit) <= reweighing || t.troubles["gateway"].After(t.lastEdit) && t.now.Sub(t.troubles["gateway"]) <= reweighing {
		return
	}
	// The budget says how few replicas can carry all. A weight is a whole percent, rounded up.
	shares, fewest := to.By(versionLabel), float64(max(1, min(top.floor(), top.wanted-1)))
	capacity := func(version string, counts func(*replica) bool) float64 {
		return math.Ceil(100*float64(count(top.replicas, func(r *replica) bool { return r.version == version && counts(r) }))/fewest) / 100
	}
	for _, r := range top.replicas {
		hasRoom := func(other *replica) bool {
			return other.version != r.version && shares[other.version]+0.011 < capacity(other.version, t.longAvailable)
		}
		if shares[r.version] > capacity(r.version, func(r *replica) bool { return r.ready })+0.001 && slices.ContainsFunc(top.replicas, hasRoom) {
			t.fail("capacity", "%s gets %.0f%% of the requests, which is more than it can carry, and another side has room", r.version, 100*shares[r.version])
		}
	}
}

// longAvailable reports whether a replica has been available for long enough to have been given its weight.
func (t *trial) longAvailable(r *replica) bool {
	return r.available && !t.leaving(r) && !slices.ContainsFunc(r.pods, func(pod *corev1.Pod) bool {
		return t.now.Sub(readySince(pod).Time) <= t.minReady+reweighing+2*time.Second
	})
}

// witnessNoSplit demands that only the user's own route and Service are left.
func (t *trial) witnessNoSplit() {
	split := func(service *corev1.Service) bool { return service.Labels["changeover.dev/split"] != "" }
	if routes, sides := t.routes(), count(All[*corev1.Service](t.Server), split); routes > 1 || sides > 0 {
		t.fail("split", "it rests with %d routes, and %d Services for its sides", routes, sides)
	}
}

func (t *trial) routes() int {
	return len(All[*unstructured.Unstructured](t.Server)) - len(t.podGroups())
}
