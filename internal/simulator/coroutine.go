package simulator

import (
	"iter"
	"time"
)

// coroutines are the operator's goroutines. One runs at a time, until it ends or sleeps, so a write is done
// when the call that starts it returns, and only a question to the application takes time.
type coroutines struct {
	*clock
	running *coroutine
	// idle ones are used again, since growing a new stack costs more than most of their jobs.
	all, idle []*coroutine
}

type coroutine struct {
	job    func()
	resume func() (struct{}, bool)
	yield  func(struct{}) bool
	stop   func()
}

// Go implements engine.Process.
func (cs *coroutines) Go(job func()) {
	if len(cs.idle) == 0 {
		cs.add()
	}
	c := cs.idle[len(cs.idle)-1]
	cs.idle, c.job = cs.idle[:len(cs.idle)-1], job
	cs.enter(c)
}

func (cs *coroutines) add() {
	c := &coroutine{}
	c.resume, c.stop = iter.Pull(func(yield func(struct{}) bool) {
		c.yield = yield
		for more := true; more; more = yield(struct{}{}) {
			c.job()
			cs.idle = append(cs.idle, c)
		}
	})
	cs.all, cs.idle = append(cs.all, c), append(cs.idle, c)
}

func (cs *coroutines) enter(c *coroutine) {
	caller := cs.running
	cs.running = c
	c.resume()
	cs.running = caller
}

// Sleep implements engine.Process. Only what Go has started may sleep.
func (cs *coroutines) Sleep(d time.Duration) {
	c := cs.running
	cs.After(d, func() { cs.enter(c) })
	c.yield(struct{}{})
}

// close wakes those that sleep, and lets them run to their end.
func (cs *coroutines) close() {
	for i := 0; i < len(cs.all); i++ {
		cs.running, cs.idle = cs.all[i], nil
		cs.running.stop()
	}
}
