package simulator

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// author writes a random script: a workload, edits and faults, and then a spec that can be met.
type author struct {
	// below draws a number from 0 up to but without n.
	below func(n int) int
	kind  string
	start []string
	// images counts the revisions so far, image is the last, and before the one before it.
	images        int
	image, before string
	// decode is the image of a GroupSet's second role.
	decode string
}

func (a *author) oneOf(choices ...string) string { return choices[a.below(len(choices))] }

// rarely draws true once in n times.
func (a *author) rarely(n int) bool { return a.below(n) == n-1 }

func (a *author) number(n int) string { return strconv.Itoa(a.below(n)) }

func (a *author) among(kinds ...string) bool { return slices.Contains(kinds, a.kind) }

func (a *author) has(prefix string) bool {
	return slices.ContainsFunc(a.start, func(word string) bool { return strings.HasPrefix(word, prefix) })
}

// maybe adds one of some settings, once in n times.
func (a *author) maybe(n int, choices ...string) {
	if a.rarely(n) {
		a.start = append(a.start, strings.Fields(a.oneOf(choices...))...)
	}
}

func compose(kind string, below, belowForCanary func(int) int) []string {
	a := &author{below: below, kind: kind, images: 1, image: "v1"}
	a.start = []string{"start", "kind=" + kind, "replicas=" + strconv.Itoa(1+below(a.most()))}
	a.settings()
	lines := []string{strings.Join(a.start, " ")}
	first := a.below(3)
	for i := range 3 + a.below(7) {
		if i == first {
			lines = append(lines, a.release())
		} else {
			lines = append(lines, strings.Split(a.event(), "\n")...)
		}
		if !a.rarely(3) {
			lines = append(lines, "run "+a.oneOf("1ms", "15ms", "35ms", "500ms", "1s", "1100ms", "2s", "3s", "5s", "20s", "3m"))
		}
	}
	last := "set paused=false after=false room=0 quota=0 pdb=0"
	if bad(a.image) {
		last += " image=" + a.oneOf("v1", "v99")
	}
	lines = a.schedules(a.volumes(a.components(a.gangs(a.serving(lines)))))
	lines[0] = strings.Join(a.start, " ")
	a.below = belowForCanary
	return a.canary(append(lines, last+when(bad(a.decode), " decode=v99"), "finish"))
}

func (a *author) grouped() bool { return a.among("Groups", "Roles") }

func (a *author) most() int {
	if a.grouped() {
		return 3
	}
	return 6
}

func (a *author) budget() string {
	switch a.kind {
	case "StatefulSet", "Roles":
		return "maxUnavailable=" + a.oneOf("1", "2", "3", "10%", "50%", "100%")
	case "ReplicaSet":
		return ""
	default:
		return a.oneOf("maxUnavailable=1 maxSurge=0", "maxUnavailable=0 maxSurge=1", "maxUnavailable=1 maxSurge=1", "maxUnavailable=2 maxSurge=0",
			"maxUnavailable=0 maxSurge=2", "maxUnavailable=25% maxSurge=25%", "maxUnavailable=10% maxSurge=0", "maxUnavailable=100% maxSurge=0",
			"maxUnavailable=0 maxSurge=100%", "maxUnavailable=50% maxSurge=1")
	}
}

func (a *author) roleBudget() string {
	return a.oneOf("role.maxUnavailable=1 role.maxSurge=0", "role.maxUnavailable=0 role.maxSurge=1", "role.maxUnavailable=2 role.maxSurge=1")
}

func (a *author) settings() {
	if !a.rarely(4) {
		a.maybe(1, a.budget())
	}
	a.maybe(3, "start=2500ms", "start=100ms", "stop=3s", "stop=0s", "start=4s stop=2s")
	a.maybe(4, "reversed")
	a.maybe(6, "minReady=3s")
	if !a.rarely(3) {
		a.maybe(1, "drain=Surge", "drain=Surge", "drain=Budget")
		a.maybe(3, "drainTimeout=10s")
		a.maybe(4, "onTimeout=Hold")
		a.maybe(4, "onCordon")
		a.maybe(10, "cannotSurge")
		a.maybe(10, "pdb="+strconv.Itoa(1+a.below(4)))
	}
	if a.among("PodSet", "StablePodSet", "Groups") {
		a.maybe(6, "terminatingPods=Ignore")
		a.maybe(12, "claims=Delete")
		a.maybe(3, "partition=1", "partition=2", "partition=50%")
	}
	switch a.kind {
	case "PodSet", "StablePodSet":
		a.maybe(6, "surgeFirst")
		a.maybe(6, "holdScaleIn")
		a.maybe(4, "workers", "workers scope=Pod", "workers gracePeriod=3s")
		a.maybe(10, "room="+strconv.Itoa(2+a.below(5)))
		a.steering()
	case "StatefulSet":
		a.maybe(5, "pool=2")
		a.maybe(5, "partition=1", "partition=50%")
		if a.maybe(6, "steer=false"); !a.has("steer") {
			a.steering()
		}
	case "Deployment":
		a.maybe(2, "gates")
		a.maybe(12, "recreate")
		alone := len(a.start)
		if a.maybe(6, "checks=healthy", "beforeStop=shed afterReady=rejoin", "leader=handOff"); a.has("recreate") {
			a.start = a.start[:alone] // those need steering, for which Recreate is unsuitable
		}
	case "Groups", "Roles":
		a.groups()
	}
}

func (a *author) groups() {
	a.maybe(1, "", "role.replicas=2", "role.replicas=2", "role.replicas=3", "role.replicas=auto")
	a.maybe(3, "role.identity=Interchangeable", "role.identity=Interchangeable decode.identity=Interchangeable")
	a.maybe(6, "decode.replicas=2")
	a.maybe(8, "role.workers", "role.workers", "role.workers scope=Pod")
	a.maybe(4, "scope=Group", "scope=Group", "scope=Group gracePeriod=3s", "scope=Group gracePeriod=40s")
	a.maybe(5, "checks=healthy", "checks=healthy latency=700ms")
	a.maybe(8, "stepInterval=3s")
	a.maybe(6, "brokenAfter=0s", "brokenAfter=5s")
	a.maybe(6, "decode.startAfter=prefill", "role.startAfter=decode")
	a.maybe(12, "roles=prefill,decode,router")
	if a.kind == "Roles" {
		a.maybe(2, a.roleBudget())
		a.maybe(3, "role.partition=1", "role.partition=50%")
	}
}

// release is a new image, at times with a hold or, in a GroupSet, with another shape.
func (a *author) release() string {
	line := "set image=" + a.nextImage()
	switch n := a.below(6); {
	case a.grouped() && n == 0:
		line += " size=" + a.oneOf("1", "2") + when(!a.has("role.replicas=auto"), " role.replicas="+strconv.Itoa(1+a.below(3)))
	case a.grouped() && n == 1:
		a.decode = a.oneOf("v", "v", "v", "crashing", "rejected") + strconv.Itoa(a.images)
		line += " decode=" + a.decode
	case a.among("PodSet", "StablePodSet", "Groups", "Roles") && a.rarely(8):
		line += " paused"
	}
	return line
}

func (a *author) steering() {
	a.maybe(5, "inPlace", "inPlace leave=2s")
	a.maybe(8, "stepInterval=3s")
	a.maybe(6, "brokenAfter=0s", "brokenAfter=5s")
	a.maybe(5, "topologyKey=zone zones=2", "topologyKey=zone zones=3", "topologyKey=zone zones=3 drift")
	a.maybe(4, "leader", "leader=handOff", "leader=handOff")
	a.maybe(4, "checks=healthy", "checks=healthy,synced", "checks=healthy:BeforeBatch")
	if a.has("leader") && !a.has("checks") {
		a.maybe(4, "checks=healthy:Leader")
	}
	if a.has("topologyKey") && !a.has("checks") {
		a.maybe(4, "checks=healthy:BeforeDomain")
	}
	a.maybe(4, "beforeStop=shed afterReady=rejoin", "beforeStop=store,shed afterReady=warm,rejoin", "beforeStop=shed", "afterReady=rejoin",
		"beforeStop=shed:2s:Continue afterReady=rejoin:2s:Continue")
	a.maybe(6, "latency=700ms", "latency=3s")
}

func (a *author) nextImage() string {
	a.images++
	earlier := a.before
	a.before = a.image
	switch fresh := strconv.Itoa(a.images); {
	case a.rarely(4) && a.images > 2:
		a.image = a.oneOf("v1", earlier)
	case a.rarely(5):
		a.image = a.oneOf("crashing", "crashing", cmp.Or(when(a.has("inPlace"), "crashing"), "huge")) + fresh // a pod that is updated in place needs no room
	case a.rarely(10) && a.among("PodSet", "StablePodSet", "StatefulSet", "Groups", "Roles"):
		a.image = "rejected" + fresh
	case a.rarely(12) && !a.has("inPlace") && a.among("PodSet", "StablePodSet", "Groups", "Roles", "Deployment"):
		a.image = "urgent" + fresh
	case a.has("inPlace"):
		a.image = a.oneOf("v", "v", "env", "cpu", "bulky") + fresh
	default:
		a.image = "v" + fresh
	}
	if a.kind == "ReplicaSet" {
		a.image = "v" + strconv.Itoa(a.images) // nothing would ever replace a bad pod
	}
	if a.has("steer") && bad(a.image) {
		a.image = "v1"
	}
	return a.image
}

func (a *author) event() string {
	target, lasting := " @"+a.number(12), " for="+a.oneOf("1s", "4s", "12s", "30s")
	if a.has("workers") || a.has("role.workers") {
		target += " pod=" + a.number(2)
	}
	switch n := a.below(14); {
	case n == 13:
		return a.neighbour(target, lasting)
	case n < 2:
		return a.release()
	case n < 4 || n == 12:
		return a.change()
	case n < 6:
		if a.rarely(8) {
			return a.oneOf("lose-node", "unreachable") + target + " for=20m"
		}
		return a.oneOf("delete", "vanish", "exit", "unready", "unready", "crash-loop", "lose-node", "unreachable", "lose-pod") + target + lasting
	case n < 8:
		return a.oneOf("crash after-write="+a.number(8)+a.oneOf("", " for=3s"), "lag "+a.oneOf("1s", "5s")+a.oneOf("", "", " kind=Pod", " kind="+a.watchedKind()),
			"refuse after-write="+a.number(6)+" count="+a.oneOf("1", "3")+a.oneOf("", " reply=lost"))
	case n < 11 && a.has("drain"):
		return a.oneOf("evict"+target, "drain"+target+lasting, "drain"+target+" for=5m every=20s", "drain"+target+" cordon=false"+lasting,
			"cordon"+target+lasting, "drain"+target+" for=2m")
	default:
		return a.trouble(target, lasting)
	}
}

func (a *author) watchedKind() string {
	switch {
	case a.grouped():
		return a.oneOf("GroupSet", "PodSet", "PodSet", "ControllerRevision")
	case a.among("PodSet", "StablePodSet"):
		return a.oneOf("PodSet", "ControllerRevision", "Node")
	default:
		return a.oneOf(a.kind, "RolloutPolicy")
	}
}

func (a *author) change() string {
	switch {
	case a.has("role.replicas=auto") && a.rarely(2):
		return "autoscale @" + a.number(3) + " replicas=" + strconv.Itoa(1+a.below(3))
	case a.rarely(8):
		return "set " + a.oneOf("quota=", "room=") + strconv.Itoa(2+a.below(8))
	case a.rarely(25):
		return "garble-memory"
	case a.rarely(25) && a.among("PodSet", "StablePodSet", "Groups", "Roles"):
		return "orphan"
	default:
		return "set " + a.edit()
	}
}

func (a *author) trouble(target, lasting string) string {
	choices := []string{"crash after-write=" + a.number(12)}
	if a.has("drain") {
		choices = append(choices, "fail pdb"+lasting)
	}
	if a.has("leader") {
		choices = append(choices, "elect"+target, "elect"+target, a.oneOf("fail no-leader", "fail two-leaders", "fail hand-off", "fail exec", "skip leader")+lasting)
	}
	if a.has("checks") {
		choices = append(choices, "fail healthy"+lasting, a.oneOf("fail", "skip")+" healthy"+lasting)
	}
	if a.has("beforeStop") || a.has("afterReady") {
		choices = append(choices, "fail shed"+lasting, a.oneOf("fail rejoin", "fail exec", "skip shed")+lasting)
	}
	return a.oneOf(choices...)
}

func (a *author) edit() string {
	scale := "replicas=" + a.number(a.most()+1)
	choices := []string{scale, scale, a.budget()}
	if a.among("PodSet", "StablePodSet", "Groups") || a.kind == "StatefulSet" && !a.has("steer") {
		choices = append(choices, "paused", "paused=false", "partition="+a.number(4))
	}
	switch a.kind {
	case "PodSet", "StablePodSet":
		choices = append(choices, "remove="+a.number(8), "remove="+a.number(4)+" "+scale, "remove=", "after")
	case "StatefulSet":
		choices = append(choices, "after")
	case "Deployment":
		choices = append(choices, "paused", "paused=false")
	case "Roles":
		choices = append(choices, "paused", "paused", "paused=false", "role.partition="+a.number(3), a.roleBudget())
	}
	if a.grouped() {
		choices = append(choices, "role.replicas="+a.number(4), "decode.replicas="+a.oneOf("1", "2"), "unit="+a.oneOf("Group", "Role"),
			"roles="+a.oneOf("prefill,decode", "prefill,decode,router", "prefill,decode,router"))
	}
	if a.has("drain") && a.rarely(4) {
		choices = append(choices, "drain=none", "drain=Budget", "drain=Surge")
	}
	return a.oneOf(choices...)
}
