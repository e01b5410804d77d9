package admission

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/test/cluster"
)

var (
	startedCluster *cluster.Cluster
	// The cluster starts on first use, so that a run of other tests needs none.
	sharedCluster = sync.OnceValues(func() (*cluster.Cluster, error) {
		var err error
		if startedCluster, err = cluster.Start(context.Background(), cluster.Options{}); err != nil {
			return nil, err
		}
		return startedCluster, startedCluster.InstallCRDs(context.Background())
	})
)

func TestMain(m *testing.M) {
	log.SetLogger(logr.Discard())
	m.Run()
	if startedCluster != nil {
		startedCluster.Stop()
	}
}

// A site is a namespace, and webhook configurations of the same name, for one test's operator.
type site struct {
	*testing.T
	cluster *cluster.Cluster
	name    string
	config  *rest.Config
	// writes counts what the operator sends to its own objects.
	writes atomic.Int32
	// seen names the pods that reached a handler.
	seen sync.Map
}

func newSite(t *testing.T) *site {
	t.Helper()
	if testing.Short() {
		t.Skip("it needs a cluster")
	}
	s := &site{T: t}
	var err error
	s.cluster, err = sharedCluster()
	s.must(err)
	s.name, err = s.cluster.Namespace(t.Context(), t.Name())
	s.must(err)
	s.config = rest.CopyConfig(s.cluster.Config)
	s.config.Wrap(func(next http.RoundTripper) http.RoundTripper { return writeCounter{next, &s.writes} })
	t.Cleanup(func() {
		_, err := s.cluster.Kubectl(context.Background(), "", "delete", "--ignore-not-found", bothConfigurations, s.name)
		s.must(err)
	})
	return s
}

const bothConfigurations = "validatingwebhookconfiguration,mutatingwebhookconfiguration"

type writeCounter struct {
	next   http.RoundTripper
	writes *atomic.Int32
}

func (c writeCounter) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Method != http.MethodGet && !strings.Contains(r.URL.Path, "/leases") && !strings.Contains(r.URL.Path, "/events") {
		c.writes.Add(1)
	}
	return c.next.RoundTrip(r)
}

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) kubectl(stdin string, args ...string) string {
	s.Helper()
	output, err := s.cluster.Kubectl(s.Context(), strings.ReplaceAll(stdin, "SITE", s.name), append([]string{"-n", s.name}, args...)...)
	s.must(err)
	return output
}

func (s *site) eventually(condition func() error) {
	s.Helper()
	deadline := time.Now().Add(time.Minute)
	for err := condition(); err != nil; err = condition() {
		if time.Now().After(deadline) {
			s.Fatal(err)
		}
		time.Sleep(20 * time.Millisecond)
	}
}

func (s *site) waitCalled(w *Webhooks, hook Hook) {
	s.Helper()
	s.eventually(func() error { return w.Called(s.Context(), s.name, hook) })
}

func (s *site) waitNotCalled(w *Webhooks, hook Hook, reason string) {
	s.Helper()
	s.eventually(func() error {
		if err := w.Called(s.Context(), s.name, hook); err == nil || !strings.Contains(err.Error(), reason) {
			return errors.Join(fmt.Errorf("want %q for %s", reason, hook), err)
		}
		return nil
	})
}

func (s *site) freeAddress() string {
	port, err := cluster.FreePort()
	s.must(err)
	return fmt.Sprintf("127.0.0.1:%d", port)
}

func (s *site) newManager() manager.Manager {
	kinds := runtime.NewScheme()
	s.must(errors.Join(scheme.AddToScheme(kinds), v1alpha1.AddToScheme(kinds)))
	mgr, err := manager.New(s.config, manager.Options{
		Scheme:         kinds,
		Metrics:        metricsserver.Options{BindAddress: "0"},
		Controller:     config.Controller{SkipNameValidation: new(true)},
		LeaderElection: true, LeaderElectionID: "operator", LeaderElectionNamespace: s.name, LeaderElectionReleaseOnCancel: true,
	})
	s.must(err)
	return mgr
}

// startReplica returns once the replica is ready. Its handlers admit everything.
func (s *site) startReplica(options Options) (w *Webhooks, stop func()) {
	s.Helper()
	note := admission.HandlerFunc(func(_ context.Context, request admission.Request) admission.Response {
		if request.Namespace == s.name {
			s.seen.Store(request.Name, true)
		}
		return admission.Allowed("")
	})
	options.Name = s.name
	mgr := s.newManager()
	w, err := Setup(mgr, options, note, note)
	s.must(err)
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() { ended <- mgr.Start(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		s.must(<-ended)
	})
	s.Cleanup(stop)
	s.eventually(func() error { return w.Ready(nil) })
	return w, stop
}

// balance deals connections out in turn, as a Service does.
func (s *site) balance(backends ...string) string {
	listener, err := new(net.ListenConfig).Listen(s.Context(), "tcp", "127.0.0.1:0")
	s.must(err)
	s.Cleanup(func() { _ = listener.Close() })
	pipe := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		_ = to.Close()
	}
	go func() {
		for turn := 0; ; turn++ {
			front, err := listener.Accept()
			if err != nil {
				return
			}
			back, err := new(net.Dialer).DialContext(s.Context(), "tcp", backends[turn%len(backends)])
			if err != nil {
				_ = front.Close()
				continue
			}
			go pipe(front, back)
			go pipe(back, front)
		}
	}()
	return listener.Addr().String()
}
