package chaos

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"testing"
	"time"

	"changeover.dev/changeover/test/faultproxy"
)

// A fault runs a path to its end with something in its way.
type fault struct {
	name string
	run  func(*run)
}

var faults = []fault{
	{"409", onEveryThirdWrite(faultproxy.Fault{Refuse: http.StatusConflict})},
	{"429", onEveryThirdWrite(faultproxy.Fault{Refuse: http.StatusTooManyRequests})},
	{"500", onEveryThirdWrite(faultproxy.Fault{Refuse: http.StatusInternalServerError})},
	{"lost-replies", onEveryThirdWrite(faultproxy.Fault{LoseReply: true})},
	{"slow-replies", slowReplies},
	{"held-events", forAWhile(faultproxy.Flow{Hold: true}, false)},
	{"lagging-events", forAWhile(faultproxy.Flow{Lag: time.Second}, false)},
	{"dropped-events", forAWhile(faultproxy.Flow{Drop: true}, false)},
	{"expired-watch", forAWhile(faultproxy.Flow{Hold: true}, true)},
}

func TestPaths(t *testing.T) {
	t.Parallel()
	t.Cleanup(func() {
		if missed, survived := crashesMissed.Load(), crashesSurvived.Load(); missed > 3+survived/4 {
			t.Errorf("%d runs never met their crash point, against %d that did", missed, survived)
		}
	})
	random := rand.New(rand.NewPCG(*seed, 0))
	dealt := random.Perm(len(paths))
	for i, p := range paths {
		share := random.Float64()
		t.Run(p.name, func(t *testing.T) {
			t.Parallel()
			faultFree, writes := runFaultFree(t, p)
			try := func(f fault) {
				t.Run(f.name, func(t *testing.T) {
					t.Parallel()
					r := newRun(t, p)
					r.begin()
					f.run(r)
					r.endsLike(faultFree)
					r.checkPromises()
				})
			}
			// The last writes are a status and its event, which the sample spares itself.
			for n := 1; n <= writes; n++ {
				if *all || n == 1+int(share*float64(writes-2)) {
					try(fault{fmt.Sprintf("crash-after-%d", n), crashAfter(n)})
				}
			}
			for j, f := range faults {
				if *all || j == dealt[i] {
					try(f)
				}
			}
		})
	}
}

func runFaultFree(t *testing.T, p path) (r *run, writes int) {
	r = newRun(t, p)
	r.begin()
	before := r.proxy.Writes()
	r.start()()
	r.awaitIdle(0, 500*time.Millisecond)
	if r.checkPromises(); t.Failed() {
		t.FailNow()
	}
	return r, r.proxy.Writes() - before
}

func crashAfter(n int) func(*run) {
	return func(r *run) {
		killed := r.proxy.KillAfter(n, r.process.Kill)
		finish := r.start()
		// How often status is written depends on timing, so this run may have fewer writes than the first.
		count, since := 0, time.Now()
		r.await("the crash or the end", func() bool {
			if writes := r.proxy.Writes(); writes != count {
				count, since = writes, time.Now()
			}
			return count >= n || time.Since(since) > 10*time.Second
		})
		if count < n {
			r.proxy.OnWrite(nil)
			r.t.Logf("not reached: this run had %d writes", count)
			crashesMissed.Add(1)
			finish()
			return
		}
		r.t.Log("killed after", <-killed)
		r.crashed = true
		earlier := len(r.proxy.Requests())
		r.must(r.process.Start())
		finish()
		r.awaitIdle(earlier, 500*time.Millisecond)
		r.t.Cleanup(func() {
			if !r.t.Failed() {
				crashesSurvived.Add(1)
			}
		})
	}
}

// onEveryThirdWrite stops in the end, or a retry that takes three writes would meet the fault for ever.
func onEveryThirdWrite(f faultproxy.Fault) func(*run) {
	return func(r *run) {
		r.proxy.OnWrite(func(write faultproxy.Request) faultproxy.Fault {
			if write.Write%3 == 2 && write.Write < 30 {
				return f
			}
			return faultproxy.Fault{}
		})
		r.start()()
	}
}

// slowReplies has the operator plan again while writes are under way that its view does not show yet.
func slowReplies(r *run) {
	r.proxy.SetFlow("pods", faultproxy.Flow{Lag: 200 * time.Millisecond})
	r.proxy.OnWrite(func(write faultproxy.Request) faultproxy.Fault {
		return faultproxy.Fault{BeforeReply: func() { time.Sleep(time.Duration(write.Write%3) * 400 * time.Millisecond) }}
	})
	r.start()()
}

// forAWhile disturbs the events of pods and of what owns them, from the operator's second write on.
func forAWhile(flow faultproxy.Flow, expire bool) func(*run) {
	return func(r *run) {
		set := func(flow faultproxy.Flow) {
			for _, resource := range []string{"pods", "podsets", "replicasets", "statefulsets"} {
				r.proxy.SetFlow(resource, flow)
			}
		}
		begun := make(chan struct{})
		r.proxy.OnWrite(func(write faultproxy.Request) (f faultproxy.Fault) {
			if write.Write == 2 {
				f.BeforeReply = func() { set(flow); close(begun) }
			}
			return f
		})
		finish := r.start()
		r.await("the second write", func() bool { return r.proxy.Writes() >= 2 })
		<-begun
		time.Sleep(3 * time.Second)
		if expire && r.proxy.Expire() == 0 {
			r.t.Error("there was no watch to expire")
		}
		set(faultproxy.Flow{})
		finish()
	}
}
