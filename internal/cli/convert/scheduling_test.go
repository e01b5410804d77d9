package convert_test

import (
	"strings"
	"testing"
)

const (
	onVolcano = "{spec: {schedulerName: volcano, containers: [{name: app}]}}"
	exclusive = "leaderworkerset.sigs.k8s.io/exclusive-topology"
	twoRoles  = "roles: [{name: a, replicas: 2, entryTemplate: POD}, {name: b, entryTemplate: POD}]"
)

func withMetadata(source, metadata string) string {
	return strings.Replace(source, "{name: app}", "{name: app, "+metadata+"}", 1)
}

func leaderWorkers(size, template string) string {
	return object("LeaderWorkerSet", "leaderWorkerTemplate: {size: "+size+", workerTemplate: "+template+"}")
}

func kthena(group string) string {
	return object("ModelServing", "template: {"+twoRoles+", "+group+"}")
}

func disaggregated(spec, prefill, decode string) string {
	return object("DisaggregatedSet", "roles: [{name: prefill, "+prefill+"}, {name: decode, "+decode+"}], "+spec)
}

func oldRBG(spec string) string {
	return strings.Replace(object("RoleBasedGroup", spec), "v1alpha2", "v1alpha1", 1)
}

func TestGangsAndTopologiesCarryOver(t *testing.T) {
	annotated := "{metadata: {annotations: {" + exclusive + ": rack}}, spec: {containers: [{name: a}]}}"
	check(t, []example{
		{
			"Volcano and its queue", withMetadata(leaderWorkers("2", onVolcano), "annotations: {scheduling.volcano.sh/queue-name: q, "+exclusive+": rack}"),
			"{.spec.scheduling}{.metadata.annotations}", `{"exclusive":true,"gang":{"queue":"q","scheduler":"Volcano"},"together":"rack"}`, "no longer other sets'",
		}, {
			"Kueue", withMetadata(leaderWorkers("2", "POD"), "labels: {kueue.x-k8s.io/queue-name: q}"),
			"{.spec.scheduling}{.metadata.labels}", `{"gang":{"queue":"q","scheduler":"Kueue"}}`, "pod integration",
		},
		{"nothing asked for", leaderWorkers("2", "POD"), "{.spec.scheduling}", "", ""},
		{"single pods take no scheduling block", withMetadata(leaderWorkers("1", onVolcano), "annotations: {"+exclusive+": rack}"), "{.spec.scheduling}", "", "has no effect"},
		{"a topology on every template", leaderWorkers("2", annotated), "{.spec.scheduling.together}{..annotations}", "rack", ""},
		{"but not on only one", leaderWorkers("2", annotated+", leaderTemplate: POD"), "{.spec.scheduling}", "", "has no effect"},
		{
			"kthena", withMetadata(kthena("gangPolicy: {minRoleReplicas: {a: 1, b: 1}}, networkTopology: {groupPolicy: {highestTierName: rack}}"), "annotations: {scheduling.volcano.sh/queue-name: q}"),
			"{.spec.scheduling}", `{"gang":{"queue":"q","scheduler":"Volcano"},"together":"rack"}`, "minRoleReplicas.a: dropped; a new group now waits until all 2",
		},
		{"only Volcano's name", object("ModelServing", "template: {"+twoRoles+"}"), "{.spec.scheduling}", "", "volcano stays, with no gang"},
		{"a tier's number", kthena("networkTopology: {groupPolicy: {mode: hard, highestTierAllowed: 2}}"), "{..together}", "", "names no node label"},
		{"a soft tier", kthena("networkTopology: {groupPolicy: {mode: soft, highestTierName: rack}}"), "{..together}", "", "it is soft"},
		{"a role's tier", kthena("networkTopology: {rolePolicy: {highestTierName: rack}}"), "{..together}", "", "rolePolicy: dropped"},
		{"another scheduler", object("ModelServing", "schedulerName: other, template: {gangPolicy: {minRoleReplicas: {a: 1}}, "+twoRoles+"}"), "{.spec.scheduling}", "", "only under Volcano"},
		{"a group of one pod", object("ModelServing", "template: {roles: [{name: a, entryTemplate: POD}]}"), "{.spec.scheduling}", "", ""},
	})
}

func TestADisaggregatedSetBecomesAGroupSet(t *testing.T) {
	const lone, queued = "spec: {leaderWorkerTemplate: {workerTemplate: POD}}", "metadata: {labels: {kueue.x-k8s.io/queue-name: q}}, "
	pair := func(more string) string {
		return "spec: {leaderWorkerTemplate: {size: 2, workerTemplate: POD, " + more + "}}"
	}
	check(t, []example{
		{
			"slices are groups", disaggregated("slices: 3, placementPolicy: {type: ExclusiveTopology, topology: rack}", pair(""), lone),
			"{.spec.replicas} {.spec.rollout} {.spec.scheduling} {.spec.restart.scope} {.spec.roles[0].workers.count}{.spec.roles[*].restart}",
			`3 {"maxSkew":"10%","maxUnavailable":"100%","progressDeadline":"2h","unit":"Role"} {"exclusive":true,"together":"rack"} Replica 1`, "no longer other sets'",
		}, {
			"a role with no budget surges", disaggregated("", lone, "spec: {replicas: 4, rolloutStrategy: {rollingUpdateConfiguration: {maxSurge: 2}}, leaderWorkerTemplate: {workerTemplate: POD}}"),
			"{.spec.roles[*].rollout} {.spec.roles[*].replicas}", `{"maxSurge":1,"maxUnavailable":0} {"maxSurge":2,"maxUnavailable":1} 1 4`, "",
		},
		{"one queue", disaggregated("", queued+lone, queued+lone), "{..gang}", `{"queue":"q","scheduler":"Kueue"}`, "became scheduling.gang"},
		{"a queue for one role", disaggregated("", queued+lone, lone), "{..gang}", "", "queues differ"},
		{"restart policies that differ", disaggregated("", pair("restartPolicy: None"), pair("")), "{..scope}", "Replica", "restart policies differ"},
		{"a scaler", disaggregated("", "scaling: {mode: External}, "+lone, lone), "{.kind}", "GroupSet", "the PodSet app-<group>-prefill"},
		{
			"a Service follows", "{apiVersion: v1, kind: Service, metadata: {name: s}, spec: {selector: {disaggregatedset.x-k8s.io/name: app, disaggregatedset.x-k8s.io/role: decode}}}\n---\n" +
				disaggregated("", lone, lone),
			"{.spec.selector}", `{"changeover.dev/group-set":"app","changeover.dev/role":"decode"}`, "",
		},
	})
}

func TestARoleBasedGroupBecomesAGroupSet(t *testing.T) {
	const two = "roles: [{name: a, replicas: 2, standalonePattern: {template: POD}}]"
	check(t, []example{
		{
			"shared templates and their patches", object("RoleBasedGroup", `roleTemplates: [{name: t, template: POD}], roles: [
    {name: a, leaderWorkerPattern: {size: 3, templateRef: {name: t, patch: {spec: {containers: [{name: app, image: mine}]}}}, leaderTemplatePatch: {spec: {containers: [{name: app, args: [lead]}]}}}},
    {name: b, dependencies: [a], standalonePattern: {templateRef: {name: t}}}]`),
			"{.spec.roles[*].template..image} {.spec.roles[0].workers..image} {..args} {..count} {..startAfter} {..scope} {.spec.roles[0].template..env[*].name}",
			`mine app mine ["lead"] 2 ["a"] Replica RBG_GROUP_NAME RBG_ROLE_NAME RBG_ROLE_INDEX RBG_LWP_LEADER_ADDRESS RBG_LWP_GROUP_SIZE RBG_LWP_WORKER_INDEX`, "a new image now recreates the pods",
		}, {
			"v1alpha1", oldRBG(`podGroupPolicy: {volcanoScheduling: {queue: q, priorityClassName: high}}, roles: [
    {name: a, workload: {kind: LeaderWorkerSet}, restartPolicy: RecreateRBGOnPodRestart, template: POD, leaderWorkerSet: {size: 2, patchWorkerTemplate: {metadata: {labels: {is: worker}}}}},
    {name: b, workload: {kind: Deployment}, rolloutStrategy: {rollingUpdate: {maxSurge: 2}}, template: POD}]`),
			`{..gang} {..scope} {..identity} {..labels} {.spec.roles[1].rollout} {.spec.roles[0].template..env[?(@.name=="LWS_GROUP_SIZE")].value}`,
			`{"queue":"q","scheduler":"Volcano"} Group Stable {"is":"worker"} {"maxSurge":2,"maxUnavailable":1} $(CHANGEOVER_SIZE)`, "priorityClassName: dropped",
		}, {
			"coscheduling", oldRBG("podGroupPolicy: {kubeScheduling: {scheduleTimeoutSeconds: 30}}, roles: [{name: a, replicas: 2, template: POD}]"),
			"{..gang.scheduler}", "Coscheduling", "scheduleTimeoutSeconds: dropped",
		}, {
			"annotations", withMetadata(object("RoleBasedGroup", two), `annotations: {rbg.workloads.x-k8s.io/group-gang-scheduling: "true",
    rbg.workloads.x-k8s.io/group-gang-scheduling-volcano-queue: q, rbg.workloads.x-k8s.io/group-exclusive-topology: rack}`),
			"{.spec.scheduling}{.metadata.annotations}", `{"exclusive":true,"gang":{"queue":"q","scheduler":"Volcano"},"together":"rack"}`, "--scheduler-name",
		}, {
			"a role outside the domain", withMetadata(object("RoleBasedGroup", `roles: [{name: a, annotations: {rbg.workloads.x-k8s.io/role-disable-exclusive: "true"}, standalonePattern: {template: POD}}]`),
				"annotations: {rbg.workloads.x-k8s.io/group-exclusive-topology: rack}"),
			"{.spec.scheduling}", "", "a role opts out",
		}, {
			"a policy beside it", object("RoleBasedGroup", two) + "{apiVersion: workloads.x-k8s.io/v1alpha2, kind: CoordinatedPolicy, metadata: {name: app}}",
			"{.kind}", "GroupSet", "coordinatedpolicy/app kind: not converted",
		},
	})
}

func TestRefusalsOfRolesAndScheduling(t *testing.T) {
	patched := func(patch string) string {
		return object("RoleBasedGroup", "roles: [{name: a, leaderWorkerPattern: {template: POD, leaderTemplatePatch: {spec: {containers: "+patch+"}}}}]")
	}
	for source, want := range map[string]string{
		withMetadata(leaderWorkers("2", "POD"), "annotations: {"+exclusive+": a rack}"):                             "write the key of a node label",
		withMetadata(leaderWorkers("2", "POD"), "labels: {kueue.x-k8s.io/queue-name: My_Q}"):                        "write the name of a queue",
		object("ModelServing", "template: {roles: [{name: a, entryTemplate: POD}, {name: a, entryTemplate: POD}]}"): "rename one",
		object("RoleBasedGroup", "roles: [{name: a, customComponentsPattern: {components: [{name: c}]}}]"):          "customComponentsPattern has no counterpart",
		object("RoleBasedGroup", "roles: [{name: a, standalonePattern: {templateRef: {name: t}}}]"):                 "one of spec.roleTemplates",
		object("RoleBasedGroup", "roles: [{name: a, dependencies: [b], standalonePattern: {template: POD}}]"):       `depends on "b"`,
		patched("[{image: b}]"):     "leaderTemplatePatch cannot be applied",
		patched("[null]"):           "an empty item",
		patched("[{name: {a: b}}]"): "cannot be applied",
	} {
		if _, _, err := run(t, source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", source, err, want)
		}
	}
}
