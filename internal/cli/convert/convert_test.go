package convert_test

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/client-go/util/jsonpath"

	"changeover.dev/changeover/internal/cli/convert"
	"changeover.dev/changeover/internal/cli/manifest"
)

const pod = `{spec: {containers: [{name: app, image: app}]}}`

func object(kind, spec string) string {
	version := map[string]string{
		"Deployment": "apps/v1", "StatefulSet": "apps/v1", "CloneSet": "apps.kruise.io/v1alpha1", "Rollout": "argoproj.io/v1alpha1",
		"LeaderWorkerSet": "leaderworkerset.x-k8s.io/v1", "ModelServing": "workload.serving.volcano.sh/v1alpha1",
		"DisaggregatedSet": "disaggregatedset.x-k8s.io/v1", "RoleBasedGroup": "workloads.x-k8s.io/v1alpha2",
	}[kind]
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: app}\nspec: {%s}\n---\n", version, kind, strings.ReplaceAll(spec, "POD", pod))
}

func run(t *testing.T, text string) ([]map[string]any, string, error) {
	t.Helper()
	documents, err := manifest.Read([]string{"-"}, strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	objects, notes, err := convert.Convert(documents)
	var told strings.Builder
	for _, note := range notes {
		fmt.Fprintf(&told, "%s %s: %s\n", note.Object, note.Field, note.Message)
	}
	return objects, told.String(), err
}

// kruise writes a kind of Kruise's v1beta1.
func kruise(kind, spec string) string {
	_, rest, _ := strings.Cut(object(kind, spec), "\n")
	return "apiVersion: apps.kruise.io/v1beta1\n" + rest
}

// example wants a value at a path of the first object, and a note.
type example struct{ name, source, path, want, note string }

func TestConvert(t *testing.T) {
	check(t, []example{
		{
			"a Deployment's defaults are written out", object("Deployment", "template: POD"),
			"{.kind} {.spec.rollout}", `PodSet {"maxSurge":"25%","maxUnavailable":"25%","progressDeadline":"600s"}`, "terminating pods now count",
		}, {
			"zero replicas stay zero", object("Deployment", "replicas: 0, paused: true, progressDeadlineSeconds: 2147483647, template: POD"),
			"{.spec.replicas} {.spec.rollout.paused} {.spec.rollout.progressDeadline}", "0 true 99999h847s", "",
		}, {
			"Recreate", object("Deployment", "strategy: {type: Recreate}, template: POD"),
			"{.spec.rollout}", `{"maxSurge":0,"maxUnavailable":"100%","progressDeadline":"600s"}`, "spec.strategy.type: Recreate became",
		}, {
			"an unknown field is named", object("Deployment", "strategy: {canary: {weight: 5}}, template: POD"),
			"{.kind}", "PodSet", "spec.strategy.canary.weight: dropped",
		}, {
			"an autoscaler is told", object("Deployment", "template: POD") +
				"apiVersion: autoscaling/v2\nkind: HorizontalPodAutoscaler\nmetadata: {name: h}\nspec: {scaleTargetRef: {kind: Deployment, name: app}}",
			"{.kind}", "PodSet", "horizontalpodautoscaler/h spec.scaleTargetRef: still names the Deployment",
		}, {
			"a kind of another group passes through", strings.Replace(object("StatefulSet", "template: POD"), "apps/v1", "apps.pingcap.com/v1", 1),
			"{.apiVersion} {.kind}", "apps.pingcap.com/v1 StatefulSet", "apiVersion: not converted, since its group is not apps or apps.kruise.io",
		}, {
			"another kind of workload is named", "{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: d}, spec: {template: " + pod + "}}",
			"{.kind}", "DaemonSet", "daemonset/d kind: not converted",
		}, {
			"a reference is found at any depth", object("ModelServing", "template: {roles: [{name: a, entryTemplate: POD}]}") +
				"{apiVersion: x/v1, kind: Scaler, metadata: {name: s}, spec: {targets: [{targetRef: {kind: ModelServing, name: app}}]}}",
			"{.kind}", "GroupSet", "scaler/s spec.targets[0].targetRef: still names the ModelServing",
		}, {
			"KEDA's target is a Deployment by default", object("Deployment", "template: POD") +
				"{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {name: s}, spec: {scaleTargetRef: {name: app}}}",
			"{.kind}", "PodSet", "scaledobject/s spec.scaleTargetRef: still names the Deployment",
		}, {
			"a source that waits for ever gets hours", object("LeaderWorkerSet", "leaderWorkerTemplate: {workerTemplate: POD}"),
			"{..progressDeadline}", "2h", "the LeaderWorkerSet has none",
		}, {
			"and what its pods say that they need", object("StatefulSet", `template: {spec: {terminationGracePeriodSeconds: 3600, containers: [
    {name: a, readinessProbe: {initialDelaySeconds: 3600}, startupProbe: {failureThreshold: 1080}}]}}`),
			"{..progressDeadline}", "7h", "rollout.progressDeadline is 7h",
		}, {
			"a CloneSet's own deadline stays", object("CloneSet", "progressDeadlineSeconds: 90, template: POD"),
			"{..progressDeadline}", "90s", "",
		}, {
			"a CloneSet of v1beta1", kruise("CloneSet", "template: POD, updateStrategy: {type: RollingUpdate, rollingUpdate: "+
				"{podUpdatePolicy: InPlaceOnly, partition: 3, maxSurge: 2, maxUnavailable: 1, paused: true, inPlaceUpdateStrategy: {gracePeriodSeconds: 9}, scatterStrategy: [{key: a}]}}"),
			"{.spec.rollout}", `{"inPlace":"IfPossible","inPlaceDelay":"9s","maxSurge":2,"maxUnavailable":1,"partition":3,"paused":true,"progressDeadline":"2h"}`,
			"spec.updateStrategy.rollingUpdate.scatterStrategy: dropped",
		}, {
			"OnDelete in v1beta1", kruise("CloneSet", "updateStrategy: {type: OnDelete}, template: POD"), "{..paused}{..inPlace}", "true", "OnDelete became",
		}, {
			"OnDelete in v1alpha1", object("CloneSet", "updateStrategy: {type: OnDelete}, template: POD"), "{..paused}{..inPlace}", "true", "OnDelete became",
		}, {
			"Kruise's StatefulSet", kruise("StatefulSet", "template: POD, lifecycle: {preDelete: {markPodNotReady: true}}, updateStrategy: {rollingUpdate: "+
				"{podUpdatePolicy: InPlaceIfPossible, maxUnavailable: 20%, minReadySeconds: 7, paused: true}}"),
			"{.spec.identity} {.spec.rollout}", `Stable {"inPlace":"IfPossible","maxUnavailable":"20%","minReadySeconds":7,"paused":true,"progressDeadline":"2h"}`, "spec.lifecycle: dropped",
		}, {
			"reserved ordinals stay empty", kruise("StatefulSet", "ordinals: {start: 2}, reserveOrdinals: [1, 3, 5-6], template: POD"),
			"{.spec.remove}", `["app-0","app-1","app-3","app-5","app-6"]`, "spec.reserveOrdinals: became spec.remove",
		}, {
			"a gate that only Kruise opens goes", kruise("StatefulSet", "template: {spec: {containers: [{name: a}], readinessGates: [{conditionType: InPlaceUpdateReady}, {conditionType: lb}]}}"),
			"{..conditionType}", "lb", "InPlaceUpdateReady is dropped",
		}, {
			"from a CloneSet too", object("CloneSet", "template: {spec: {containers: [{name: a}], readinessGates: [{conditionType: InPlaceUpdateReady}]}}"),
			"{.spec.template.spec}", `{"containers":[{"name":"a"}]}`, "InPlaceUpdateReady is dropped",
		}, {
			"a StatefulSet keeps its ordinals and claims",
			object("StatefulSet", "serviceName: peers, ordinals: {start: 2}, template: POD, volumeClaimTemplates: [{metadata: {name: data}, spec: {}}]"),
			"{.spec.identity} {.spec.serviceName} {.spec.remove} {.spec.volumeClaimTemplates[0].metadata.name}", `Stable peers ["app-0","app-1"] data`, "OrderedReady",
		}, {
			"its claims keep the labels of its selector",
			object("StatefulSet", "selector: {matchLabels: {app: db}}, template: POD, volumeClaimTemplates: [{metadata: {name: data, labels: {tier: hot}}, spec: {}}]"),
			"{.spec.volumeClaimTemplates[0].metadata.labels}", `{"app":"db","tier":"hot"}`, "",
		}, {
			"and are kept from Argo CD's pruning",
			object("StatefulSet", "selector: {matchLabels: {app.kubernetes.io/instance: shop}}, template: POD, volumeClaimTemplates: [{metadata: {name: data}, spec: {}}]"),
			`{..annotations.argocd\.argoproj\.io/sync-options}`, "Prune=false,Delete=false", "before you delete the old object",
		}, {
			"beside the options that they have", object("LeaderWorkerSet", `leaderWorkerTemplate: {workerTemplate: POD, volumeClaimTemplates: [{spec: {}, metadata: {name: data,
    labels: {app.kubernetes.io/instance: shop}, annotations: {argocd.argoproj.io/sync-options: "Delete=false,Validate=false"}}}]}`),
			`{..annotations.argocd\.argoproj\.io/sync-options}`, "Validate=false,Prune=false,Delete=false", "Argo CD may prune",
		}, {
			"a PDB that would count replicas is named", object("LeaderWorkerSet", "leaderWorkerTemplate: {size: 4, workerTemplate: POD}") +
				"{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: p}, spec: {maxUnavailable: 1, selector: {}}}",
			"{.kind}", "PodSet", "poddisruptionbudget/p spec: if it selects the workers of app",
		}, {
			"a VPA needs a drain block first", object("Deployment", "template: POD") +
				"{apiVersion: autoscaling.k8s.io/v1, kind: VerticalPodAutoscaler, metadata: {name: v}, spec: {targetRef: {kind: Deployment, name: app}}}",
			"{.kind}", "PodSet", "a drain block or a PDB first",
		}, {
			"a CloneSet's pods have a Deployment's hash too", object("CloneSet",
				"template: {spec: {containers: [{name: a}], topologySpreadConstraints: [{topologyKey: zone, matchLabelKeys: [pod-template-hash]}]}}"),
			"{..matchLabelKeys}", `["changeover.dev/revision"]`, "now uses changeover.dev/revision",
		}, {
			"a queue of Kueue's is named", strings.Replace(object("Deployment", "template: POD"), "name: app", "name: app, labels: {kueue.x-k8s.io/queue-name: gpus}", 1),
			"{.kind}", "PodSet", "queue-name: kept, but Kueue does not know",
		}, {
			"exclusive placement of single pods is said to be lost", object("LeaderWorkerSet",
				"leaderWorkerTemplate: {workerTemplate: {metadata: {annotations: {leaderworkerset.sigs.k8s.io/exclusive-topology: rack}}, spec: {containers: [{name: a}]}}}"),
			"{.kind}", "PodSet", "no longer placed together; scheduling.together: rack",
		}, {
			"OnDelete does not start to roll", object("StatefulSet", "updateStrategy: {type: OnDelete}, template: POD"),
			"{.spec.rollout}", `{"maxUnavailable":1,"paused":true,"progressDeadline":"2h"}`, "OnDelete became",
		}, {
			"a CloneSet in place", object("CloneSet", "updateStrategy: {type: InPlaceIfPossible, partition: 3, inPlaceUpdateStrategy: {gracePeriodSeconds: 9}}, template: POD"),
			"{.spec.rollout}", `{"inPlace":"IfPossible","inPlaceDelay":"9s","maxSurge":0,"maxUnavailable":"20%","partition":3,"progressDeadline":"2h"}`, "20% is now rounded down",
		}, {
			"a CloneSet's claims go with the pod", object("CloneSet", "template: POD, volumeClaimTemplates: [{metadata: {name: tmp}, spec: {storageClassName: fast}}]"),
			"{.spec.template.spec.volumes}", `[{"ephemeral":{"volumeClaimTemplate":{"spec":{"storageClassName":"fast"}}},"name":"tmp"}]`, "became ephemeral volumes",
		}, {
			"size counts the leader", object("LeaderWorkerSet", "leaderWorkerTemplate: {size: 4, restartPolicy: None, workerTemplate: POD}"),
			"{.spec.workers} {.spec.restart.scope} {..env[*].name} {..env[0].value}",
			`{"count":3} Pod LWS_LEADER_ADDRESS LWS_GROUP_SIZE LWS_WORKER_INDEX $(CHANGEOVER_ENTRY_ADDRESS)`, "",
		}, {
			"a lone leader still has its variables", object("LeaderWorkerSet", "leaderWorkerTemplate: {workerTemplate: POD}"),
			"{.spec.workers}{.spec.restart}{..env[*].value} {..fieldPath}", "1 0 status.podIP", "the pod's own IP",
		}, {
			"whole groups", object("ModelServing", "rolloutStrategy: {rollingUpdateConfiguration: {partition: 1}}, recoveryPolicy: ServingGroupRecreate, "+
				"template: {restartGracePeriodSeconds: 60, roles: [{name: a, maxUnavailable: 2, entryTemplate: POD}]}"),
			"{.kind} {.spec.rollout} {.spec.restart} {..schedulerName}{.spec.roles[0].rollout}",
			`GroupSet {"maxSurge":0,"maxUnavailable":1,"partition":1,"progressDeadline":"2h"} {"gracePeriod":"60s","scope":"Group"} volcano`, "roles[0].maxUnavailable: dropped",
		}, {
			"role by role", object("ModelServing", "rolloutStrategy: {type: RoleRollingUpdate}, "+
				"template: {roles: [{name: a, partition: 50%, workerReplicas: 2, entryTemplate: POD, workerTemplate: POD}]}"),
			"{.spec.rollout} {.spec.roles[0].rollout} {.spec.roles[0].workers.count} {.spec.roles[0].workers..env[*].name}",
			`{"progressDeadline":"2h","unit":"Role"} {"maxSurge":0,"maxUnavailable":1,"partition":"50%"} 2 ENTRY_ADDRESS GROUP_SIZE WORKER_INDEX`, "volcano stays, with no gang",
		},
	})
}

func check(t *testing.T, examples []example) {
	for _, test := range examples {
		t.Run(test.name, func(t *testing.T) {
			objects, notes, err := run(t, test.source)
			if err != nil {
				t.Fatal(err)
			}
			var got strings.Builder
			path := jsonpath.New(test.name).AllowMissingKeys(true)
			if err := path.Parse(test.path); err != nil {
				t.Fatal(err)
			}
			if err := path.Execute(&got, objects[0]); err != nil || got.String() != test.want {
				t.Errorf("got  %s, %v\nwant %s", &got, err, test.want)
			}
			if !strings.Contains(notes, test.note) {
				t.Errorf("no note says %q:\n%s", test.note, notes)
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	for source, want := range map[string]string{
		object("Deployment", "replicas: three, template: POD"):                                          `document 1: deployment/app: spec.replicas is "three"`,
		object("Deployment", "replicas: 10001, template: POD"):                                          "from 0 to 10000",
		object("Deployment", "strategy: fast, template: POD"):                                           `spec.strategy is "fast"; write a block`,
		object("Deployment", "strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 0%}}"):            "both 0",
		object("Deployment", "strategy: {rollingUpdate: {maxSurge: many}}"):                             "or a percent",
		object("Deployment", "replicas: 1"):                                                             "spec.template.spec.containers is missing",
		object("Deployment", "template: {spec: {containers: [{name: a, imag: b}]}}"):                    `unknown field "containers[0].imag"`,
		object("Deployment", "template: {metadata: {labels: {v: 2}}, spec: {containers: [{name: a}]}}"): "put the value in quotes",
		object("CloneSet", "updateStrategy: {type: Magic}, template: POD"):                              "write one of ReCreate, ",
		strings.Replace(object("StatefulSet", "template: POD"), "StatefulSet", "STATEFULSET", 1):        "write kind: StatefulSet and apiVersion: apps/v1",
		strings.Replace(object("Deployment", "template: POD"), "apps/v1", "Apps/V1", 1):                 "write kind: Deployment and apiVersion: apps/v1",
		object("StatefulSet", "template: POD") + kruise("StatefulSet", "template: POD"):                 "statefulset/app becomes a PodSet of the same name",
		kruise("StatefulSet", "reserveOrdinals: [5-3], template: POD"):                                  `spec.reserveOrdinals has "5-3"`,
		kruise("StatefulSet", "reserveOrdinals: [-1], template: POD"):                                   `spec.reserveOrdinals has "-1"`,
		kruise("StatefulSet", "reserveOrdinals: [0-999999999], template: POD"):                          "at most 1000 ordinals",
		object("ModelServing", "template: {roles: [{name: Prefill, entryTemplate: POD}]}"):              `roles[0].name is "Prefill"`,
		object("Deployment", "template: POD") + object("StatefulSet", "template: POD"):                  "deployment/app becomes a PodSet of the same name",
		strings.Replace(object("Deployment", "template: POD"), "name: app", "name: a.b", 1):             "becomes part of host names",
	} {
		if _, _, err := run(t, source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", source, err, want)
		}
	}
}
