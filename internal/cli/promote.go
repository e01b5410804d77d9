package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/cli/workload"
	"changeover.dev/changeover/internal/engine"
	"changeover.dev/changeover/internal/kinds"
)

func (s *session) promote() *cobra.Command {
	var (
		to   amount
		role string
	)
	command := s.editing(&cobra.Command{
		Use:   "promote KIND/NAME",
		Short: "Lower a partition, so that more replicas are updated",
		Example: `  kubectl changeover promote podset/web --to 50%
  kubectl changeover promote groupset/llm --role prefill`,
	}, &editor{objects: theRollout, edit: func(_ context.Context, target *workload.Target, object client.Object) (string, error) {
		partitions, err := partitionsOf(target, object, role)
		if err != nil {
			return "", err
		}
		told, err := lower(partitions, ptr.Deref(to.value, intstr.IntOrString{}))
		if kinds.Of(object).Pace.Paused {
			told += "; it is paused, so resume it too"
		}
		return told + reach(object), err
	}})
	command.Flags().Var(&to, "to", "the new partition, a number or a percent (default 0)")
	s.addRole(command, &role, "lower only this role's partition")
	return command
}

// partition is one partition that is set, and the count that its percent refers to.
type partition struct {
	name     string
	value    intstr.IntOrString
	replicas int
	set      func(intstr.IntOrString)
}

func partitionsOf(target *workload.Target, object client.Object, role string) ([]partition, error) {
	read := kinds.Of(object)
	set, err := read.Partitions(role)
	replicas := int(read.Replicas)
	if target.Steers() { // A percent refers to the count of the budget, which a held scale-in keeps above the spec's.
		replicas = 0
		for _, budget := range target.Budgets() {
			replicas = max(replicas, int(ptr.Deref(budget.Budget, v1alpha1.Budget{}).Replicas))
		}
	}
	partitions := make([]partition, len(set))
	for i, p := range set {
		if partitions[i] = (partition{"partition", p.Value, replicas, p.Set}); p.Role != nil {
			partitions[i].name, partitions[i].replicas = "partition of "+string(p.Role.Name), roleSize(target, *p.Role)
		}
	}
	return partitions, err
}

// roleSize asks the PodSets where an autoscaler sets the count.
func roleSize(target *workload.Target, role v1alpha1.Role) int {
	size := ptr.Deref(role.Replicas, 1)
	for _, set := range target.PodSets {
		if role.Replicas == nil && set.Labels[v1alpha1.LabelRole] == string(role.Name) {
			size = max(size, ptr.Deref(set.Spec.Replicas, 1))
		}
	}
	return int(size)
}

func resolve(partition intstr.IntOrString, replicas int) int {
	return engine.Amount(&partition).RoundedUp(replicas)
}

func lower(partitions []partition, to intstr.IntOrString) (string, error) {
	var lowered []string
	var refusal error
	for _, p := range partitions {
		if p.replicas == 0 && p.value.Type != to.Type && resolve(to, 100) > 0 {
			refusal = fmt.Errorf("--to %s cannot be compared with the %s, which is %s, while there is no replica count; write both as numbers or as percents", &to, p.name, &p.value)
			continue
		}
		// With no count to go by, two percents still compare.
		switch was, now := resolve(p.value, cmp.Or(p.replicas, 100)), resolve(to, cmp.Or(p.replicas, 100)); {
		case now < was:
			p.set(to)
			lowered = append(lowered, fmt.Sprintf("%s lowered from %s to %s", p.name, &p.value, &to))
		case now > was:
			refusal = fmt.Errorf("--to %s is above the %s, which is %s; promote only lowers it", &to, p.name, &p.value)
		}
	}
	switch {
	case len(lowered) > 0:
		return strings.Join(lowered, "; "), nil
	case resolve(to, 100) == 0 || len(partitions) == 0:
		return "has no partition to lower", refusal
	default:
		return "has that partition already", refusal
	}
}
