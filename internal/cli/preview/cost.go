package preview

import (
	"cmp"
	"context"
	"maps"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	podresource "k8s.io/component-helpers/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/cli/workload"
	"changeover.dev/changeover/internal/kinds"
	"changeover.dev/changeover/internal/revision"
)

// costs says what pods hold, by their templates. A live pod's own spec has what admission added,
// which a simulated one lacks, so every rollout would seem to free resources.
type costs struct {
	// revisions serves the stored revisions, and owners has the objects with the templates, by name.
	revisions client.Reader
	owners    map[string]kinds.Object
	known     map[template]usage
	// updated holds the cost of a whole replica at the wanted revision, by owner and role.
	updated map[template]usage
}

// template tells apart the pods that may differ in cost.
type template struct {
	owner, role, revision string
	// worker is 0 for an entry pod, and 1 for the others.
	worker int
}

func templateOf(pod *corev1.Pod) template {
	_, owner := kinds.OfPod(pod)
	t := template{owner: owner, role: pod.Labels[v1alpha1.LabelRole], revision: cmp.Or(
		pod.Labels[v1alpha1.LabelRevision], pod.Labels[appsv1.StatefulSetRevisionLabel], pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey])}
	if cmp.Or(pod.Labels[v1alpha1.LabelWorker], "0") != "0" {
		t.worker = 1
	}
	return t
}

// of goes by the pod's own spec where its template is not stored.
func (c *costs) of(ctx context.Context, pod *corev1.Pod) usage {
	t := templateOf(pod)
	if c.known[t] == nil {
		c.known[t] = podUsage(cmp.Or(c.storedSpec(ctx, t, pod.Labels[v1alpha1.LabelPodSet]), &pod.Spec))
	}
	return c.known[t]
}

// storedSpec may return nil. A role's revisions are named after its PodSet, and stored within its GroupSet's.
func (c *costs) storedSpec(ctx context.Context, t template, podSet string) *corev1.PodSpec {
	revisions, _ := c.owners[t.owner].Revisions(ctx, c.revisions) // a ReplicaSet has none
	for _, stored := range revisions {
		role := stored.Content.Role(v1alpha1.RoleName(t.role))
		if role == nil || !workload.SameRevision(stored.Name, t.revision) && revision.Name(podSet, role.Replica) != t.revision {
			continue
		}
		if templates, err := role.Decode(); err == nil {
			return &templates.Of(min(t.worker, templates.Workers)).Spec
		}
	}
	return nil
}

// wanted is what the replica of a pod holds once it is updated.
func (c *costs) wanted(pod *corev1.Pod) usage {
	has := templateOf(pod)
	t := template{owner: has.owner, role: has.role}
	if c.updated[t] == nil {
		c.updated[t] = usage{}
		if templates := wantedTemplates(c.owners[t.owner], t.role); templates != nil {
			c.updated[t].add(podUsage(&templates.Entry.Spec), 1)
			if templates.Workers > 0 {
				c.updated[t].add(podUsage(&templates.Worker.Spec), float64(templates.Workers))
			}
		}
	}
	return c.updated[t]
}

// wantedTemplates is nil for a role that has left the spec. Templates that cannot be read have been refused by then.
func wantedTemplates(owner kinds.Object, role string) *revision.Templates {
	content, _ := owner.Content()
	wanted := content.Role(v1alpha1.RoleName(role))
	if wanted == nil {
		return nil
	}
	templates, _ := wanted.Decode()
	return templates
}

// usage is in thousandths, as floats: 20,000 pods of 1Ti are beyond an int64.
type usage map[corev1.ResourceName]float64

func (u usage) add(other usage, times float64) usage {
	for name, amount := range other {
		u[name] += amount * times
	}
	return u
}

func (u usage) raise(to usage) {
	for name, amount := range to {
		u[name] = max(u[name], amount)
	}
}

func podUsage(spec *corev1.PodSpec) usage {
	pod := &corev1.Pod{Spec: *spec.DeepCopy()}
	// The API server gives a pod these defaults, but not a template.
	for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i := range containers {
			requests := corev1.ResourceList{}
			maps.Copy(requests, containers[i].Resources.Limits)
			maps.Copy(requests, containers[i].Resources.Requests)
			containers[i].Resources.Requests = requests
		}
	}
	used := usage{corev1.ResourcePods: 1000}
	for name, amount := range podresource.PodRequests(pod, podresource.PodResourcesOptions{}) {
		used["requests."+name] = float64(amount.MilliValue())
	}
	for name, amount := range podresource.PodLimits(pod, podresource.PodResourcesOptions{}) {
		used["limits."+name] = float64(amount.MilliValue())
	}
	return used
}
