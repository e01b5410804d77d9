//go:build ignore

package preview

import (
	"context"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	podresource "k8s.io/component-helpers/resource"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/cli/history"
	"changeover.dev/changeover/internal/cli/workload"
	"changeover.dev/changeover/internal/kinds"
	"changeover.dev/changeover/internal/revision"
)

// costs says what one replica of an object holds on each revision. For a GroupSet that is a group.
type costs struct {
	stored map[string]usage
	wanted usage
}

// of takes a revision that is not stored for the wanted one. A pool's revision is those of its members, between commas.
func (c costs) of(revisions string) usage {
	for label := range strings.SplitSeq(revisions, ",") {
		for name, used := range c.stored {
			if workload.SameRevision(name, label) {
				return used
			}
		}
	}
	return c.wanted
}

func (p *previewer) history(ctx context.Context, object client.Object) (past *history.History, err error) {
	ref := workload.RefOf(object)
	if p.histories[ref] == nil {
		p.histories[ref], err = history.Stored(ctx, p.cluster, object)
	}
	return p.histories[ref], err
}

func (p *previewer) costsOf(ctx context.Context, object client.Object) (costs, error) {
	past, err := p.history(ctx, object)
	if err != nil {
		return costs{}, err
	}
	counts := map[v1alpha1.RoleName]*int32{}
	if set, ok := object.(*v1alpha1.GroupSet); ok {
		for _, role := range set.Spec.Roles {
			counts[role.Name] = role.Replicas
		}
	}
	sum := func(content revision.Group) (usage, error) {
		total := usage{}
		for _, role := range content.Roles {
			used, err := replicaUsage(role.Replica)
			if err != nil {
				return nil, err
			}
			total.add(used, int(ptr.Deref(counts[role.Name], 1)))
		}
		return total, nil
	}
	c := costs{stored: map[string]usage{}}
	for _, r := range past.Revisions {
		content, _ := past.Content(r.Name)
		c.stored[r.Name], _ = sum(content) // No pod runs a template that cannot be read.
	}
	wanted, err := kinds.Of(object).Content()
	if err == nil {
		c.wanted, err = sum(wanted)
	}
	return c, err
}

// usage is in thousandths, as floats: 20,000 pods of 1Ti are beyond an int64.
type usage map[corev1.ResourceName]float64

func (u usage) add(other usage, times int) usage {
	for name, amount := range other {
		u[name] += amount * float64(times)
	}
	return u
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

func replicaUsage(content revision.Replica) (usage, error) {
	templates, err := content.Decode()
	if err != nil {
		return nil, err
	}
	used := podUsage(&templates.Entry.Spec)
	if templates.Workers > 0 {
		used.add(podUsage(&templates.Worker.Spec), templates.Workers)
	}
	return used, nil
}
