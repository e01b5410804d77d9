package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"changeover.dev/changeover/test/cluster"
	"changeover.dev/changeover/test/witness"
)

func TestAChangeOfUnitRestartsNothing(t *testing.T) {
	s := newScene(t)
	llm, w := s.launchGroups(2)
	for _, unit := range slices.Backward(groupUnits) {
		s.edit(llm, "rollout: {unit: "+unit+"}")
		s.awaitReady(llm, "Complete")
		w.untouched()
	}
	s.edit(llm, roleByRole, splitRoles(imageV2, imageV1))
	w.awaitMix(mix(0, 1, splitMix("v2", "v1")))
	s.awaitReady(llm, "Complete")
	s.edit(llm, "rollout: {unit: Group}")
	s.awaitReady(llm, "Complete")
	w.quiet()
	s.must(differs("a decode pod went", strings.Contains(fmt.Sprint(w.Names(witness.Deleted)), "decode"), false))
	w.saw(2, witness.Deleted)
}

func TestAChangeOfUnitInMidRolloutKeepsTheBudget(t *testing.T) {
	s := newScene(t)
	llm, w := s.launchGroups(3, roleByRole)
	// Every group gains a role, and keeps its old prefill.
	held := roleOn("prefill", imageV2, "rollout: {partition: 1}")
	decode, router := roleOn("decode", imageV1, "workers: {count: 1}"), roleOn("router", imageV1)
	s.edit(llm, withRoles(held, decode, router))
	w.awaitMix(mix(0, 2, map[string]int{"prefill v1": 1, "decode v1": 2, "router v1": 1}))
	s.awaitReady(llm)

	w = s.running(3, wholeGroups(4))
	s.edit(llm, "rollout: {unit: Group}", withRoles(roleOn("prefill", imageV2), decode, router))
	w.awaitMix(mix(0, 2, map[string]int{"prefill v2": 1, "decode v1": 2, "router v1": 1}))
	s.awaitReady(llm, "Complete")
	w.within(2, 3)
}

func TestAChangeOfUnitKeepsTheBudgetWhileANewRoleCannotStart(t *testing.T) {
	s := newScene(t)
	llm, w := s.launchGroups(3, roleByRole)
	prefill, decode := roleOn("prefill", imageV1), roleOn("decode", imageV1, "workers: {count: 1}")
	s.edit(llm, withRoles(prefill, decode, roleOn("router", imageBroken)))
	w.awaitMix(mix(0, 2, map[string]int{"prefill v1": 1, "decode v1": 2, "router broken (not serving)": 1}))

	w = s.watch(wholeGroups(3)) // the pods of prefill and decode
	s.edit(llm, "rollout: {unit: Group}")
	w.awaitDeleted(4)
	s.edit(llm, withRoles(prefill, decode, roleOn("router", imageV2)))
	w.awaitMix(mix(0, 2, map[string]int{"prefill v1": 1, "decode v1": 2, "router v2": 1}))
	s.awaitReady(llm, "Complete")
	w.within(2, 3)
}

func TestAChangeOfUnitThatGoesBackTakesEveryGroupBack(t *testing.T) {
	s := newScene(t)
	llm, w := s.launchGroups(3, roleByRole)
	s.annotatePod("llm-1-prefill-0", cluster.StopTime, "1h")
	s.edit(llm, splitRoles(imageV2, imageV1))
	w.awaitDeleted(2) // group 2 is done, and group 1 is held in mid-update
	s.edit(llm, "rollout: {unit: Group}", splitRoles(imageV1, imageV1))
	w.endLingering()
	w.awaitMix(mix(0, 2, splitMix("v1", "v1")))
	s.awaitReady(llm, "Complete")
}

func TestAChangeOfUnitLetsAHalfStartedGroupGoOn(t *testing.T) {
	s := newScene(t)
	roles := withRoles(roleOn("prefill", imageV1), roleOn("decode", imageV1, "startAfter: [prefill]"))
	llm := s.create(groupSet("llm", 1, roles, "rollout: {unit: Role, minReadySeconds: 3600}"))
	w := s.running(1)
	s.edit(llm, "rollout: {unit: Group, minReadySeconds: null}")
	w.awaitMix(mix(0, 0, map[string]int{"prefill v1": 1, "decode v1": 1}))
	s.awaitReady(llm, "Complete")
	w.saw(0, witness.Deleted)
}
