package preview

import (
	"context"
	"maps"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"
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
		return *resource.NewQuantity(int64(math.Round(thousandths/1000)), resource.BinarySI)
	}
	return *resource.NewMilliQuantity(int64(math.Round(thousandths)), resource.DecimalSI)
}
