package simulator

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"changeover.dev/changeover/api/v1alpha1"
)

// command is one line of a script. testdata/README.md lists them.
type command struct {
	verb  string
	words []string
}

func (c command) option(key string) string {
	for _, word := range c.words {
		if name, value, _ := strings.Cut(word, "="); name == key {
			return value
		}
	}
	return ""
}

func (c command) subject() string {
	if len(c.words) == 0 {
		return ""
	}
	return c.words[0]
}

const forGood = 1000 * time.Hour

// lasting is how long the command's fault lasts.
func (t *trial) lasting(c command) time.Duration {
	d := duration(cmp.Or(c.option("for"), forGood.String()))
	t.expectFaultsFor(d)
	return d
}

func (t *trial) obey(c command) {
	switch c.verb {
	case "start":
		t.begin(c)
	case "set":
		t.edit(c)
	case "run":
		t.run(duration(c.subject()))
	case "settle", "finish":
		if t.settle(); c.verb == "finish" {
			t.witnessEnd()
		}
		t.witnessTrialAtRest()
		t.witnessGangsSettled()
		t.witnessRest()
	case "conclude":
		t.conclude()
		t.witnessEnd()
		t.witnessGangsSettled()
		t.witnessRest()
	case "promote", "abort", "retry":
		t.order(c)
	case "trace":
		t.tracing = c.subject() != "off"
	case "status":
		t.printStatus()
	case "replicas":
		t.printReplicas()
	case "note-places":
		t.notedPlaces = t.placesByVersion()
	case "unmoved":
		t.witnessUnmoved()
	case "trail":
		_, status := t.object()
		for _, entry := range status.Trail {
			t.print("%s by %s: %s", entry.Reason, entry.By, entry.Message)
		}
	case "versions":
		t.printVersions()
	case "gangs":
		t.printGangs()
	case "lose-podgroups":
		t.losePodGroups()
	case "claims":
		for _, claim := range All[*corev1.PersistentVolumeClaim](t.Server) {
			t.print("%s", claim.Name+when(!claim.CreationTimestamp.Time.Before(epoch), "*")+when(t.disk > 0, " "+claim.Status.Capacity.Storage().String()))
		}
	case "crash":
		t.crashAt, t.downFor = t.writes+number(cmp.Or(c.option("after-write"), "0")), duration(cmp.Or(c.option("for"), "0s"))
		if t.crashAt == t.writes && t.Up() {
			t.crash()
		}
	case "refuse":
		t.refused.from = t.writes + number(cmp.Or(c.option("after-write"), "0"))
		t.refused.to, t.replyLost = t.refused.from+number(cmp.Or(c.option("count"), "1")), c.option("reply") == "lost"
	case "lag":
		t.Lag(c.option("kind"), duration(c.subject()))
		t.lagEnds = slices.MaxFunc([]time.Time{t.lagEnds, t.now.Add(duration(c.subject()))}, time.Time.Compare)
		t.After(duration(c.subject()), func() { t.interrupted = t.now })
	case "resync":
		t.Resync()
	case "lose-status", "garble-memory":
		t.spoilStatus(c.verb == "lose-status")
	case "orphan":
		t.orphan(c)
	case "lose-revision":
		t.revisionLost = true
		for _, revision := range All[*appsv1.ControllerRevision](t.Server) {
			if bytes.Contains(revision.Data.Raw, []byte(`"`+c.subject()+`"`)) {
				t.Delete(User, revision)
			}
		}
	case "fail":
		lasting := t.lasting(c)
		t.troubles[c.subject()] = t.now.Add(lasting)
		t.applyBudget()
		t.After(lasting, t.applyBudget)
		t.followGateway()
		t.After(lasting, t.followGateway)
	case "mend":
		delete(t.troubles, c.subject())
		t.followGateway()
		t.applyBudget()
	case "skip":
		t.skips[c.subject()], t.waived = t.now.Add(t.lasting(c)+time.Second-1).Truncate(time.Second), true
		t.edit(command{})
	case "steer":
		t.steerAlone(c)
	case "autoscale":
		t.autoscale(c)
	default:
		t.harm(c)
	}
}

// edit changes the settings, and the objects as kubectl patch would: what the operator has put on a workload stays.
func (t *trial) edit(c command) {
	before, scales := t.settings, c.option("replicas") != ""
	was := t.census()
	if t.settings.version() != t.spec.version() {
		t.settings = t.spec // the edit is of what was written, not of what has been rolled back to
	}
	for _, word := range c.words {
		key, value, _ := strings.Cut(word, "=")
		t.set(key, value)
	}
	if t.kind == "Deployment" {
		t.steer = t.steersDeployment()
	}
	if t.after && t.grouped() {
		panic(fmt.Errorf("%w: a GroupSet has no after", errScript))
	}
	objects := t.objects()
	t.Storage = t.storage
	t.addServing(objects[0])
	t.addGang(objects[0])
	t.addSchedule(objects[0])
	for _, workload := range objects[1:] {
		if stored := t.Server.stored(workload); stored != nil && scales {
			note, borrowed := stored.GetAnnotations()[v1alpha1.AnnotationSurge]
			t.overruled = t.overruled || borrowed
			if note == fmt.Sprintf(`{"replicas":%d}`, t.main.replicas-1) {
				// An owner who sets exactly the borrowed count cannot be told from no edit, as docs/drains.md says.
				t.main.replicas, scales = before.main.replicas, false
			}
		}
	}
	if len(t.skips) > 0 {
		objects[0].SetAnnotations(map[string]string{v1alpha1.AnnotationSkip: v1alpha1.FormatSkip(t.skips)})
	}
	t.addOrders(objects[0])
	t.expose()
	for i, object := range objects {
		if stored := t.Server.stored(object); stored != nil && i > 0 {
			object.SetLabels(stored.GetLabels())
			if object.SetAnnotations(stored.GetAnnotations()); !scales {
				field(object, "Spec").FieldByName("Replicas").Set(field(stored, "Spec").FieldByName("Replicas"))
			}
		}
		t.apply(object)
	}
	t.noteSpec(objects)
	t.followVerdict()
	t.Application.Latency = t.latency
	t.applyQuota()
	t.applyBudget()
	t.Reschedule()
	t.witnessEdit(&before, was)
}

func (t *trial) applyQuota() {
	quota := &corev1.ResourceQuota{ObjectMeta: named("pods")}
	if t.quota == 0 {
		t.Delete(User, quota)
		return
	}
	podCount := func(n int) corev1.ResourceList {
		return corev1.ResourceList{corev1.ResourcePods: *resource.NewQuantity(int64(n), resource.DecimalSI)}
	}
	t.apply(quota)
	Edit(t.World, User, quota, func(quota *corev1.ResourceQuota) {
		quota.Status.Hard, quota.Status.Used = podCount(t.quota), podCount(count(t.pods, func(pod *corev1.Pod) bool { return !finished(pod) }))
	})
}

func (t *trial) applyBudget() {
	least := cmp.Or(when(t.troubled("pdb"), 1000), t.pdb)
	pdb := &policyv1.PodDisruptionBudget{ObjectMeta: named("web"), Spec: policyv1.PodDisruptionBudgetSpec{
		Selector: selecting("app", "web"), MinAvailable: new(intstr.FromInt(least)), UnhealthyPodEvictionPolicy: new(policyv1.AlwaysAllow),
	}}
	if least == 0 {
		t.Delete(User, pdb)
	} else {
		t.apply(pdb)
	}
}

// spoilStatus wipes the status, or leaves a memory in it that cannot be read.
func (t *trial) spoilStatus(wipe bool) {
	object, _ := t.object()
	t.forgetful, t.counted, t.failure = true, nil, nil
	for _, notes := range t.byPod {
		notes.shed = false // nobody is left to undo its hooks
	}
	Edit(t.World, User, object, func(object client.Object) {
		for _, memory := range memoriesOf(object) {
			*memory = &runtime.RawExtension{Raw: []byte(`{"current":[],"stops":"garbled","moves":7}`)}
		}
		if wipe {
			field(object, "Status").SetZero()
		}
	})
}

// autoscale sets the count of a PodSet whose role has none.
func (t *trial) autoscale(c command) {
	sets := slices.DeleteFunc(All[*v1alpha1.PodSet](t.Server), func(set *v1alpha1.PodSet) bool {
		role := t.role(set.Labels[v1alpha1.LabelRole])
		return role == nil || role.replicas != autoscaled || !is(c.subject(), "@") && set.Name != c.subject()
	})
	if len(sets) == 0 {
		return
	}
	set, replicas, was := sets[0], number(c.option("replicas")), t.census()
	if index, byIndex := strings.CutPrefix(c.subject(), "@"); byIndex {
		set = sets[number(index)%len(sets)]
	}
	Edit(t.World, User, set, func(set *v1alpha1.PodSet) { set.Spec.Replicas = new(int32(replicas)) })
	t.autoscaled[set.UID] = replicas
	t.witnessEdit(&t.settings, was)
}

// run lets time pass.
func (t *trial) run(d time.Duration) {
	limit := t.now.Add(d)
	t.runUntil(func() time.Time { return limit })
	if !t.halted {
		t.now = limit
		t.witnessMoment()
	}
}

func (t *trial) runUntil(limit func() time.Time) {
	t.React()
	for more := true; more; more = t.Step(limit()) {
		t.witnessMoment()
	}
}

// settle runs until no pod has changed for longer than a drain's request and its time-out last, or for three hours.
func (t *trial) settle() { t.settleUnless(func() bool { return false }) }

func (t *trial) settleUnless(enough func() bool) {
	began := t.now
	t.runUntil(func() time.Time {
		if enough() {
			return t.now
		}
		quiet := slices.MaxFunc([]time.Time{began, t.lastPodChange, t.calmFrom}, time.Time.Compare).Add(25 * time.Minute)
		return slices.MinFunc([]time.Time{quiet, began.Add(3 * time.Hour)}, time.Time.Compare)
	})
	t.printStatus()
}
