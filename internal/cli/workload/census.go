package workload

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/pods"
)

// Replica is a pod, or an entry pod with its workers.
type Replica struct {
	Name string
	// Parent is the PodSet or the governed workload that runs it.
	Parent                string
	Revision, Group, Role string
	Updated               bool
	// Draining says that the eviction of one of its pods was asked for.
	Draining bool
	// Standing is that of Culprit, the pod that is furthest from available.
	Standing
	Culprit *corev1.Pod
	Pods    []*corev1.Pod
}

// HoldsCapacity says whether the replica is in the footprint, where terminating replicas count.
func (r *Replica) HoldsCapacity() bool {
	return slices.ContainsFunc(r.Pods, func(pod *corev1.Pod) bool { return !pods.Finished(pod) && !pods.Gated(pod) })
}

// Census sorts a target's pods into replicas, and keeps up with one pod at a time.
type Census struct {
	*Target
	Replicas map[string]*Replica
	parents  map[string]parent
	groups   map[string]bool
	// Zones holds each node's value of ZoneKey. It is empty where the user may not list nodes.
	Zones map[string]string
}

// TakeCensus reads the target's pods and their zones.
func TakeCensus(ctx context.Context, c client.Reader, target *Target) (*Census, error) {
	census := &Census{Replicas: map[string]*Replica{}}
	if err := census.retarget(ctx, c, target); err != nil {
		return nil, err
	}
	var list corev1.PodList
	if err := c.List(ctx, &list, client.InNamespace(target.Namespace), client.MatchingLabelsSelector{Selector: target.podSelector()}); err != nil {
		return nil, err
	}
	now := time.Now()
	for i := range list.Items {
		census.put(&list.Items[i], false, now)
	}
	return census, census.readZones(ctx, c)
}

// ZoneKey is the node label that tells the target's zones apart.
func (c *Census) ZoneKey() string {
	return cmp.Or(c.Settings().Order.TopologyKey, corev1.LabelTopologyZone)
}

func (c *Census) readZones(ctx context.Context, reader client.Reader) error {
	var nodes metav1.PartialObjectMetadataList
	nodes.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("NodeList"))
	err := reader.List(ctx, &nodes)
	c.Zones = map[string]string{}
	for _, node := range nodes.Items {
		c.Zones[node.Name] = node.Labels[c.ZoneKey()]
	}
	if apierrors.IsForbidden(err) {
		return nil
	}
	return err
}

// ReplicaName is the name of the replica that a pod is part of.
func ReplicaName(pod *corev1.Pod) string {
	if set := pod.Labels[v1alpha1.LabelPodSet]; set != "" {
		return set + "-" + pod.Labels[v1alpha1.LabelOrdinal]
	}
	return pod.Name
}

// parentOf is empty for a pod that only shares the target's labels.
func (c *Census) parentOf(pod *corev1.Pod) string {
	ref, _ := RefOfPod(pod)
	switch policy := c.Policy(); {
	case policy == nil && ref == c.Ref:
		return pod.Labels[v1alpha1.LabelPodSet]
	case c.Kind == v1alpha1.KindPodSet && ref.Kind == v1alpha1.KindGroupSet:
		return c.Name
	case policy != nil && ref.Kind == policy.Spec.Target.Kind && c.parents[ref.Name].known:
		return ref.Name
	default:
		return ""
	}
}

// put notes a pod's latest state, or that it is gone, and returns the name of its replica.
func (c *Census) put(pod *corev1.Pod, gone bool, now time.Time) string {
	name := ReplicaName(pod)
	replica := c.Replicas[name]
	if replica == nil {
		replica = &Replica{Name: name, Parent: c.parentOf(pod)}
	}
	replica.Pods = slices.DeleteFunc(replica.Pods, func(other *corev1.Pod) bool { return other.Name == pod.Name })
	if !gone && c.parentOf(pod) != "" {
		replica.Pods = append(replica.Pods, pod)
		slices.SortFunc(replica.Pods, func(a, b *corev1.Pod) int { return CompareNames(a.Name, b.Name) })
	}
	if delete(c.Replicas, name); len(replica.Pods) > 0 {
		c.Replicas[name] = replica
		c.judge(replica, now)
	}
	return name
}

func (c *Census) judge(replica *Replica, now time.Time) {
	entry, parent := replica.Pods[0], c.parents[replica.Parent]
	replica.Group, replica.Role = entry.Labels[v1alpha1.LabelGroup], entry.Labels[v1alpha1.LabelRole]
	replica.Revision = cmp.Or(entry.Labels[v1alpha1.LabelRevision], entry.Labels[appsv1.ControllerRevisionHashLabelKey], podTemplateHash(entry))
	replica.Updated = parent.isUpdated(replica.Revision)
	replica.Standing, replica.Culprit, replica.Draining = Standing{}, nil, false
	for _, pod := range replica.Pods {
		standing := Judge(pod, parent.minReady, now)
		if slices.Index(phaseOrder, standing.Phase) > slices.Index(phaseOrder, replica.Phase) {
			replica.Standing, replica.Culprit = standing, pod
		}
		replica.Draining = replica.Draining || pod.Annotations[v1alpha1.AnnotationEvictionRequested] != ""
	}
	switch size, _ := strconv.Atoi(entry.Annotations[v1alpha1.AnnotationSize]); {
	case replica.Phase != Available:
	case len(replica.Pods) < size:
		replica.Standing = Standing{Phase: Starting, Cause: fmt.Sprintf("is one of only %d pods of a replica of %d", len(replica.Pods), size)}
	case parent.inHooks[replica.Name]:
		replica.Standing = Standing{Phase: Ready, Cause: "is in its hooks"}
	}
}

// podTemplateHash is the revision of a Deployment's pod, also while a surge has it detached from its ReplicaSet.
func podTemplateHash(pod *corev1.Pod) string {
	if pod.Annotations[v1alpha1.AnnotationDetached] != "" {
		if was := pods.Digest(pod).Detachment(); was != nil {
			return was.Hash
		}
	}
	return pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]
}

// Sorted returns the replicas by name.
func (c *Census) Sorted() []*Replica {
	return slices.SortedFunc(maps.Values(c.Replicas), func(a, b *Replica) int { return CompareNames(a.Name, b.Name) })
}

// CompareNames orders web-9 before web-10.
func CompareNames(a, b string) int {
	for a != "" && b != "" {
		var partA, partB string
		partA, a, _ = strings.Cut(a, "-")
		partB, b, _ = strings.Cut(b, "-")
		numberA, errA := strconv.Atoi(strings.TrimPrefix(partA, "w"))
		numberB, errB := strconv.Atoi(strings.TrimPrefix(partB, "w"))
		if errA == nil && errB == nil && numberA != numberB {
			return cmp.Compare(numberA, numberB)
		}
		if partA != partB {
			return cmp.Compare(partA, partB)
		}
	}
	return cmp.Compare(a, b)
}
