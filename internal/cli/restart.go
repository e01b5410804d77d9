package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"
	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/cli/workload"
)

// restartedAt is the annotation that kubectl rollout restart sets.
const restartedAt = "kubectl.kubernetes.io/restartedAt"

func (s *session) restart() *cobra.Command {
	var role string
	command := s.editing(&cobra.Command{
		Use:     "restart KIND/NAME",
		Short:   "Replace every replica, within the budget",
		Example: "  kubectl changeover restart podset/web",
	}, &editor{objects: theTemplates, edit: func(_ context.Context, target *workload.Target, object client.Object) (string, error) {
		roles, err := rolesOf(object, role)
		// Milliseconds make a second restart within the same second count.
		now := time.Now().UTC().Format("2006-01-02T15:04:05.000Z07:00")
		switch set := object.(type) {
		case *v1alpha1.PodSet:
			stampReplica(&set.Spec.ReplicaSpec, now)
		case *v1alpha1.GroupSet:
			for i := range roles {
				stampReplica(&roles[i].ReplicaSpec, now)
			}
		default:
			stamp(&workload.MemberOf(object).Template.Annotations, now)
		}
		return "restarted" + heldBy(target, object), err
	}})
	s.addRole(command, &role, "restart only this role; with rollout.unit: Group, its whole groups go with it")
	return command
}

func stampReplica(replica *v1alpha1.ReplicaSpec, now string) {
	stamp(&replica.Template.Metadata.Annotations, now)
	if workers := replica.Workers; workers != nil && workers.Template != nil {
		stamp(&workers.Template.Metadata.Annotations, now)
	}
}

func stamp(annotations *map[string]string, now string) {
	if *annotations == nil {
		*annotations = map[string]string{}
	}
	(*annotations)[restartedAt] = now
}

// heldBy says what will keep a changed template from reaching the pods.
func heldBy(target *workload.Target, object client.Object) string {
	pace, _ := target.Rollout()
	set, stateful := object.(*appsv1.StatefulSet)
	switch {
	case stateful && !workload.IsOnDelete(set):
		return ""
	case pace.Paused || isPaused(object):
		return "; it is paused, so no pod changes until you resume it"
	case stateful && !target.Steers():
		return "; it is OnDelete and its policy has no rollout block, so no pod changes until you delete it"
	default:
		return ""
	}
}
