package databases

import (
	"context"
	"flag"
	"log"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"changeover.dev/changeover/test/cluster"
	"changeover.dev/changeover/test/witness"
)

var (
	all    = flag.Bool("all", false, "run every database, which installs them and takes minutes")
	shared *cluster.Cluster
)

func TestMain(m *testing.M) {
	var err error
	if shared, err = cluster.Start(context.Background(), cluster.Options{}); err != nil {
		log.Fatal(err)
	}
	defer shared.Stop()
	if err := shared.InstallCRDs(context.Background()); err != nil {
		log.Panic(err)
	}
	if _, err := shared.StartOperator(cluster.OperatorOptions{}); err != nil {
		log.Panic(err)
	}
	m.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T, database Database, manifest string) *Scene {
	t.Helper()
	s, err := Start(t.Context(), shared, database, manifest)
	must(t, err)
	t.Cleanup(s.Close)
	must(t, shared.AwaitReady(t.Context(), s.Namespace, manifest))
	return s
}

// wantHarmlessRollout demands that no more members are down at once than the recipe allows.
func wantHarmlessRollout(t *testing.T, s *Scene, fewest int) {
	t.Helper()
	outcome, err := s.Roll(t.Context())
	must(t, err)
	t.Logf("%+v", outcome)
	if outcome.Elections > 1 || outcome.FewestServing < fewest || outcome.Lost > 0 {
		t.Errorf("want at most 1 election, at least %d serving members and no lost write", fewest)
	}
	if seen := s.Pods.Report().FewestAvailable; seen != fewest {
		t.Errorf("fewest available is %d, want %d", seen, fewest)
	}
	if order := s.Pods.Names(witness.Deleted); len(order) != s.Replicas || order[len(order)-1] != outcome.Leader {
		t.Errorf("pods went in the order %v, want each once and the leader %s last", order, outcome.Leader)
	}
}

func TestEtcdRollsTwoAtATimeAndLosesNothing(t *testing.T) {
	wantHarmlessRollout(t, start(t, Etcd, Etcd.Manifest()), 3)
}

// The pods are Ready before their members have joined, so only the recipe's checks keep a second member from stopping.
func TestChecksAloneKeepAMajority(t *testing.T) {
	for _, database := range []Database{Redis, Patroni, ZooKeeper, NATS, MongoDB} {
		t.Run(database.Name, func(t *testing.T) {
			if !*all && database.Name != Redis.Name {
				t.Skip("make test-databases runs it")
			}
			s := start(t, database, database.Manifest())
			s.ReadyAtOnce()
			wantHarmlessRollout(t, s, 2)
		})
	}
}

// The other tests trust a report of no harm, so this one does each kind of harm.
func TestReportShowsElectionsStopsAndLostWrites(t *testing.T) {
	s, ctx := start(t, Etcd, Etcd.Plain()), t.Context()
	outcome, err := s.Measure(ctx, func(leader string) error {
		must(t, call(ctx, etcdURL(s.address(leader), "kv/deleterange"), everyKey, nil))
		gone, err := s.Kubectl(ctx, "get", "pod", leader, "-o", "jsonpath={.metadata.uid}")
		must(t, err)
		_, err = s.Kubectl(ctx, "delete", "pod", leader, "--wait=false") // kubectl may wait for the one that follows
		must(t, err)
		return s.settle(ctx, func(pod *corev1.Pod) bool { return string(pod.UID) != gone })
	})
	must(t, err)
	if outcome.Elections < 1 || outcome.FewestServing != 4 || outcome.Lost < 1 || outcome.Lost > outcome.Acknowledged {
		t.Errorf("after a wipe and a restart of the leader, the report is %+v", outcome)
	}
}
