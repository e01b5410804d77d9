package convert

import (
	"math"
	"slices"

	"changeover.dev/changeover/api/v1alpha1"
)

const kthenaPrefix = "modelserving.volcano.sh/"

var (
	modelServingLabels = podLabels{prefixes: []string{kthenaPrefix}, counterparts: map[string]counterpart{
		kthenaPrefix + "name":       renamed(v1alpha1.LabelGroupSet),
		kthenaPrefix + "role":       renamed(v1alpha1.LabelRole),
		kthenaPrefix + "group-name": numbered(v1alpha1.LabelGroupSet, v1alpha1.LabelGroup, "$("+v1alpha1.EnvGroupName+")"),
		kthenaPrefix + "revision":   opaque(v1alpha1.LabelGroupRevision), // one hash of all the roles
		kthenaPrefix + "entry": {match: func(_, value string) object {
			return map[string]object{"true": {v1alpha1.LabelWorker: "0"}}[value]
		}},
	}}
	kthenaVariables = variables{address: "ENTRY_ADDRESS", size: "GROUP_SIZE", index: "WORKER_INDEX"}
	recoveryScopes  = map[string]v1alpha1.RestartScope{
		"RoleRecreate": v1alpha1.RestartReplica, "ServingGroupRecreate": v1alpha1.RestartGroup, "None": v1alpha1.RestartPod,
	}
)

func fromModelServing(spec fields) object {
	strategy, group := spec.child("rolloutStrategy"), spec.child("template")
	update := strategy.child("rollingUpdateConfiguration")
	byRole := strategy.choice("type", "ServingGroupRollingUpdate", "RoleRollingUpdate") == "RoleRollingUpdate"
	var rollout object
	if byRole {
		rollout = object{"unit": string(v1alpha1.UnitRole), "maxUnavailable": unlessZero(update.share("maxUnavailable", nil))}
		strategy.changed("type", "became rollout.unit: Role; rollout.maxUnavailable (default 1) says how many groups may be in mid-update")
	} else {
		rollout = partitionedBudget(update)
	}

	scheduler := spec.text("schedulerName", volcano)
	roles := group.roles(func(from fields, role object) { takeKthenaRole(from, role, scheduler, byRole) })
	spec.note("pod labels", "those under "+kthenaPrefix+" give way to changeover.dev/group-set, /group, /role, /group-revision and /worker; "+groupPodNames)
	spec.note("router", "a ModelServer that is not in the input must select one set by those labels, and pair prefill with decode by groupKey: "+v1alpha1.LabelGroup)
	scope := recoveryScopes[spec.choice("recoveryPolicy", "RoleRecreate", "ServingGroupRecreate", "None")]
	restart := object{"scope": string(scope), "gracePeriod": group.seconds("restartGracePeriodSeconds")}
	single := func(role any) bool { return role.(object)["workers"] == nil }
	if scope != v1alpha1.RestartGroup && slices.ContainsFunc(roles, single) {
		spec.changed("recoveryPolicy", "a crashing pod of a role without workers is now restarted by its kubelet, and never recreated")
		if !slices.ContainsFunc(roles, func(role any) bool { return !single(role) }) {
			restart = nil
		}
	}
	return object{"roles": roles, "rollout": compact(rollout), "restart": compact(restart), "scheduling": takeKthenaScheduling(group, scheduler, roles)}
}

// takeKthenaScheduling gives a gang to a ModelServing that asks for one. Releases of kthena differ on one that only names the scheduler.
func takeKthenaScheduling(group fields, scheduler string, roles []any) object {
	if scheduler != volcano || isOnePod(roles) {
		for _, key := range []string{"gangPolicy", "networkTopology"} {
			group.drop(key, "it applies only under Volcano, to a group of several pods")
		}
		return nil
	}
	annotations := group.own.child("annotations")
	if !group.has("gangPolicy") && !group.has("networkTopology") && !annotations.has(volcanoQueue) {
		group.note("spec.schedulerName", "volcano stays, with no gang, since there is no gangPolicy; newer releases of kthena make a PodGroup all the same, as scheduling.gang.scheduler: Volcano would")
		return nil
	}
	group.note("spec.schedulerName", "volcano became scheduling.gang, so the set makes no pod until Volcano is installed")
	least := group.child("gangPolicy").child("minRoleReplicas")
	for _, role := range roles {
		name, _ := role.(object)["name"].(string)
		if all, _ := role.(object)["replicas"].(int64); least.count(name, all, math.MaxInt32) < all {
			least.changed(name, "dropped; a new group now waits until all %d replicas of the role fit", all)
		}
	}
	return compact(object{
		"gang":     annotations.gang(v1alpha1.GangVolcano, volcanoQueue),
		"together": takeNetworkTopology(group.child("networkTopology")),
	})
}

func partitionedBudget(from fields) object {
	rollout := budget(from, int64(1), int64(0))
	rollout["partition"] = unlessZero(from.share("partition", nil))
	return compact(rollout)
}

func takeKthenaRole(from fields, role object, scheduler string, byRole bool) {
	role["replicas"] = from.count("replicas", 1, 10000)
	workers := from.count("workerReplicas", 0, 999)
	template := func(key string) object {
		template := from.template(key)
		if scheduler != "" {
			block(template, "spec")["schedulerName"] = scheduler
		}
		kthenaVariables.keep(template, workers > 0)
		return template
	}
	role["template"] = template("entryTemplate")
	if workers > 0 {
		role["workers"] = object{"count": workers, "template": template("workerTemplate")}
	} else {
		from.drop("workerTemplate", "workerReplicas is 0")
		from.changed("workerReplicas", "with no workers, %s is the pod's own IP", kthenaVariables.address)
	}
	if byRole {
		role["rollout"] = partitionedBudget(from)
	}
}
