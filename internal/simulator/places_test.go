package simulator

import (
	"cmp"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

// The other random scripts seldom bring a hold and several drains together. These do nothing else, and so can demand
// more: each level ends with exactly as many replicas on each version as it had.
func TestNoDrainOrLossMovesAHeldPlace(t *testing.T) { soak(t, 1, 100, heldKinds, heldScriptOf) }

// TestSoakOfHeldPlaces is the same at length.
func TestSoakOfHeldPlaces(t *testing.T) {
	soakAtLength(t, max(1, *soakRuns/10), heldKinds, heldScriptOf)
}

var heldKinds = []string{"PodSet", "Roles", "StablePodSet", "Groups", "PodSet", "Roles"}

func heldScriptOf(seed int, kind string) []string {
	a := &author{below: rand.New(rand.NewPCG(uint64(seed), 2)).IntN, kind: kind, before: "v1"}
	a.start = []string{"start", "kind=" + kind, "replicas=" + strconv.Itoa(2+a.below(a.most()/2+1)), "start=20s"}
	a.settingsOfDrains()
	lines := a.heldRollout(a.heldRelease())
	for range 2 + a.below(5) {
		lines = append(lines, a.disturbance(), "run "+a.oneOf("1ms", "1s", "5s", "15s", "21s", "25s", "1m"))
	}
	return append([]string{strings.Join(a.start, " ")}, append(lines, "set room=0 quota=0", "settle", "unmoved")...)
}

func (a *author) settingsOfDrains() {
	a.maybe(1, "drain=Surge", "drain=Surge", "drain=Surge", "drain=Budget")
	a.maybe(2, "minReady=30s", "checks=healthy", "stop=20s")
	a.maybe(3, "onCordon", "onTimeout=Hold")
	a.maybe(8, "terminatingPods=Ignore")
	if a.grouped() {
		a.maybe(1, "", "role.replicas=2", "role.replicas=2", "role.replicas=3")
		a.maybe(2, "role.identity=Interchangeable")
		a.maybe(3, "scope=Group", "scope=Group gracePeriod=10s", "role.workers")
		a.maybe(2, "roles=prefill,decode,router")
		a.maybe(6, "decode.startAfter=prefill")
		a.maybe(3, when(a.kind == "Roles", "decode.replicas=3 decode.identity=Interchangeable decode.maxUnavailable=1 decode.maxSurge=0"))
	} else {
		a.maybe(3, "workers", "workers scope=Pod", "workers gracePeriod=10s", "beforeStop=shed afterReady=rejoin", "leader=handOff")
	}
}

// heldRelease changes a template, and in a GroupSet at times its shape.
func (a *author) heldRelease() string {
	choices := []string{"image=v2", "image=v2"}
	if a.grouped() {
		choices = append(choices, "image=v2 decode=v2", "image=v2 role.replicas="+a.oneOf("1", "3"), "roles=prefill", "image=v2 roles=prefill,router")
	}
	release := a.oneOf(choices...)
	if strings.Contains(release, "replicas") {
		a.before = "v4" // back on v1, the new count would hold at once
	}
	return "set " + release
}

// heldRollout brings a release to a stand, and notes the places.
func (a *author) heldRollout(release string) []string {
	byRole := a.kind == "Roles"
	partition := when(byRole, "role.") + "partition="
	switch a.below(5) {
	case 0:
		a.start = append(a.start, a.budget(), when(byRole, a.roleBudget()), partition+a.oneOf("1", "2", "50%"))
		return []string{release, "settle", "note-places"}
	case 1:
		a.start = append(a.start, a.budget(), "steps="+a.oneOf("1", "50%")+":Manual")
		return []string{release, "settle", "note-places", a.oneOf("abort", "run 1ms"), "run 1ms"}
	case 2:
		a.start = append(a.start, a.budget())
		return []string{release + a.oneOf(" paused", " frozen"), "settle", "note-places"}
	case 3:
		// A pause keeps the surge of a release, which is then abandoned.
		surge := "maxUnavailable=0 maxSurge=" + a.oneOf("1", "2")
		if byRole {
			surge = "role.identity=Interchangeable " + strings.ReplaceAll(surge, "max", "role.max")
		}
		a.start = append(a.start, surge)
		return []string{"set image=v2", "run " + a.oneOf("2s", "30s"), "set paused", "settle", "set image=" + a.oneOf("v1", "v3"), "settle", "note-places"}
	}
	// The hold comes once drains have begun, and before a replacement can be Ready.
	a.start = append(a.start, "drain=Surge stepInterval=1h maxUnavailable=1", cmp.Or(when(byRole, "role.maxUnavailable=1 role.maxSurge=0"), "maxSurge=0"))
	lines := []string{"set image=v2", "run 3m", "note-places"}
	for range a.below(3) {
		lines = append(lines, "drain @"+a.number(12)+a.oneOf("", " for=12s"), "run 2s")
	}
	hold := a.oneOf("paused", "paused", "paused image=v1", "paused image=v3", partition+"100%", partition+"100% image=v3")
	return append(lines, "set stepInterval=0s "+hold, "run 1ms")
}

// disturbance often befalls the newest replica, which may be standing in for another.
func (a *author) disturbance() string {
	target, lasting := a.oneOf(" newest", " @"+a.number(12)), " for="+a.oneOf("4s", "30s", "70s")
	return a.oneOf("drain"+target+" for=5m", "drain"+target+" for=5m", "drain"+target+" for=5m", "drain"+target+lasting, "cordon"+target+lasting, "evict"+target,
		a.oneOf("delete", "vanish", "lose-pod", "exit")+target, a.oneOf("fail healthy", "fail pdb", "unready"+target, "lose-node"+target)+lasting,
		a.oneOf("set paused", "set paused image="+a.oneOf(a.before, "v3"), "set "+a.oneOf("room=", "quota=")+strconv.Itoa(2+a.below(6))),
		a.oneOf("crash after-write="+a.number(4)+" for=3s", "lag 5s", "refuse count=2 reply=lost"))
}

// placesByVersion counts the replicas of each level by what they run. It leaves out temporary ones, which a pause may keep.
func (t *trial) placesByVersion() map[string]int {
	counts := map[string]int{}
	for _, r := range t.census().leaves() {
		if g := r.level.group; (!r.level.stable || r.needed()) && (g == nil || g.needed()) {
			counts[r.level.name+" on "+r.version]++
		}
	}
	return counts
}

func (t *trial) witnessUnmoved() {
	top := t.census()
	kept := t.held(top) || t.stepping() || t.main.partition != "" || t.roles[0].partition != ""
	now := t.placesByVersion()
	for name, was := range t.notedPlaces {
		// Once v2 is abandoned, a place of its that was empty just then may return on v1.
		if abandoned := t.main.image != "v2"; kept && now[name] != was && (!abandoned || now[name] > was != strings.HasSuffix(name, " on v1")) {
			t.fail("unmoved", "the replicas were %v, and are %v", t.notedPlaces, now)
		}
	}
}
