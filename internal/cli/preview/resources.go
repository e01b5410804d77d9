//go:build ignore

package preview

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"changeover.dev/changeover/internal/plan"
	"changeover.dev/changeover/internal/sim"
)

// Resource is one thing that pods hold, under the name that a ResourceQuota gives it.
type Resource struct {
	Name  corev1.ResourceName `json:"name"`
	Now   resource.Quantity   `json:"now"`
	Peak  resource.Quantity   `json:"peak"`
	After resource.Quantity   `json:"after"`
	// Quota is the tightest ResourceQuota, and Room is what it leaves once the namespace's other pods are counted.
	Quota string             `json:"quota,omitempty"`
	Room  *resource.Quantity `json:"room,omitempty"`
}

// Exceeds says whether the quota will slow the rollout down, or stop it.
func (r *Resource) Exceeds() bool { return r.Room != nil && r.Peak.Cmp(*r.Room) > 0 }

// weigh replays a forecast. The peak of a resource need not come with the most pods: where requests grow, it comes last.
func (t *trial) weigh(forecast *sim.Forecast) (now, peak, after usage) {
	held := map[string]usage{}
	var events []sim.Event
	for _, part := range t.holders() {
		for _, replica := range part.Snapshot.Replicas {
			if !replica.Finished {
				held[replica.Name] = t.cost(replica.Name, part.Role, replica.Revision)
			}
			if replica.Terminating {
				events = append(events, sim.Event{Action: plan.Remove, Replica: replica.Name})
			}
		}
	}
	for _, event := range forecast.Events {
		if event.Action == plan.Remove || event.Action == plan.Evict {
			event.At, event.Action = event.At+t.timing(event.Role).Stop, plan.Remove
		}
		if len(t.Parts) == 0 || event.Role != "" {
			events = append(events, event)
		} else if event.Action == plan.Remove {
			for _, name := range t.replicasIn(event.Replica) {
				events = append(events, sim.Event{At: event.At, Action: plan.Remove, Replica: name})
			}
		}
	}
	slices.SortStableFunc(events, func(a, b sim.Event) int { return cmp.Compare(a.At, b.At) })
	after = usage{}
	for _, used := range held {
		after.add(used, 1)
	}
	now, peak = maps.Clone(after), maps.Clone(after)
	for _, event := range events {
		if !slices.Contains([]plan.Action{plan.Create, plan.Patch, plan.Remove}, event.Action) {
			continue
		}
		after.add(held[event.Replica], -1)
		if delete(held, event.Replica); event.Action != plan.Remove {
			held[event.Replica] = t.cost(event.Replica, event.Role, event.Revision)
			for name, amount := range after.add(held[event.Replica], 1) {
				peak[name] = max(peak[name], amount)
			}
		}
	}
	// The updates that the simulator leaves out are in the middle, so they raise only a peak at the end.
	for name, growth := range t.growth() {
		after[name] += growth * float64(forecast.Extrapolated)
		peak[name] += max(growth, 0) * float64(forecast.Extrapolated)
	}
	return now, peak, after
}

// growth is what one replica, or one group, holds more once it is updated.
func (t *trial) growth() usage {
	growth := usage{}
	for _, part := range t.holders() {
		if s := &part.Snapshot; part.Group == t.holders()[0].Group {
			updates := 1
			if len(t.Parts) > 0 {
				updates = plan.Resolve(s.Rollout, s.Wanted, s.Stable).Unprotected()
			}
			if i := slices.IndexFunc(s.Replicas, func(r plan.Replica) bool { return r.Revision != s.Update }); i >= 0 {
				old := s.Replicas[i]
				growth.add(t.cost(old.Name, part.Role, s.Update), updates).add(t.cost(old.Name, part.Role, old.Revision), -updates)
			}
		}
	}
	return growth
}

// againstQuota lists pods, every request, and the limits that a quota bounds.
func againstQuota(ctx context.Context, c client.Reader, namespace string, now, peak, after usage) (resources []Resource, notes []string, err error) {
	var quotas corev1.ResourceQuotaList
	if err := c.List(ctx, &quotas, client.InNamespace(namespace)); apierrors.IsForbidden(err) {
		notes = append(notes, "you may not list ResourceQuotas, so none is shown")
	} else if err != nil {
		return nil, nil, err
	}
	quotas.Items = slices.DeleteFunc(quotas.Items, func(quota corev1.ResourceQuota) bool {
		scoped := len(quota.Spec.Scopes) > 0 || quota.Spec.ScopeSelector != nil
		if scoped {
			notes = append(notes, "resourcequota/"+quota.Name+" has scopes, and is left out")
		}
		return scoped
	})
	for _, name := range slices.Sorted(maps.Keys(peak)) {
		r := Resource{Name: name, Now: quantity(name, now[name]), Peak: quantity(name, peak[name]), After: quantity(name, after[name])}
		for _, quota := range quotas.Items {
			for _, key := range []corev1.ResourceName{name, "count/" + name, corev1.ResourceName(strings.TrimPrefix(string(name), "requests."))} {
				hard, bounded := quota.Spec.Hard[key]
				used := quota.Status.Used[key]
				room := quantity(name, float64(hard.MilliValue())-max(float64(used.MilliValue())-now[name], 0))
				if bounded && (r.Room == nil || room.Cmp(*r.Room) < 0) {
					r.Quota, r.Room = quota.Name, &room
				}
			}
		}
		if r.Room != nil || !strings.HasPrefix(string(name), "limits.") {
			resources = append(resources, r)
		}
	}
	slices.SortStableFunc(resources, func(a, b Resource) int {
		return strings.Count(string(a.Name), "limits.") - strings.Count(string(b.Name), "limits.")
	})
	return resources, notes, nil
}

func quantity(name corev1.ResourceName, thousandths float64) resource.Quantity {
	if text := string(name); strings.HasSuffix(text, "memory") || strings.HasSuffix(text, "storage") || strings.Contains(text, "hugepages") {
		return *resource.NewQuantity(int64(thousandths/1000), resource.BinarySI)
	}
	return *resource.NewMilliQuantity(int64(thousandths), resource.DecimalSI)
}
