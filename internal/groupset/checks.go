package groupset

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"changeover.dev/changeover/api/v1alpha1"
)

// checksByRole leaves out, for each role, the checks of a named port that its entry pod does not have.
func checksByRole(set *v1alpha1.GroupSet) map[v1alpha1.RoleName][]v1alpha1.Check {
	checks := map[v1alpha1.RoleName][]v1alpha1.Check{}
	for i := range set.Spec.Roles {
		role := &set.Spec.Roles[i]
		for _, check := range set.Spec.Checks {
			if port := check.HTTP.Port; port.Type == intstr.Int || check.HTTP.Service != "" || hasPort(&role.Template, port.StrVal) {
				checks[role.Name] = append(checks[role.Name], check)
			}
		}
	}
	return checks
}

func hasPort(template *v1alpha1.PodTemplate, name string) bool {
	decoded, _ := template.Decode() // one that cannot be read makes no pods to ask
	return slices.ContainsFunc(slices.Concat(decoded.Spec.InitContainers, decoded.Spec.Containers), func(c corev1.Container) bool {
		return slices.ContainsFunc(c.Ports, func(port corev1.ContainerPort) bool { return port.Name == name })
	})
}
