package simulator

import (
	"slices"
	"sort"
	"time"
)

// clock is virtual time. It moves only from one timer to the next.
type clock struct {
	now time.Time
	// timers are sorted with the next one last.
	timers []*timer
}

type timer struct {
	at time.Time
	// fire is nil once the timer has been called off.
	fire func()
}

// Now is the virtual time.
func (c *clock) Now() time.Time { return c.now }

// After schedules a change. Those of one moment happen in the order in which they were scheduled.
func (c *clock) After(delay time.Duration, fire func()) { c.schedule(delay, fire) }

func (c *clock) schedule(delay time.Duration, fire func()) *timer {
	t := &timer{at: c.now.Add(max(delay, 0)), fire: fire}
	i := sort.Search(len(c.timers), func(i int) bool { return !c.timers[i].at.After(t.at) })
	c.timers = slices.Insert(c.timers, i, t)
	return t
}

// callOff accepts nil.
func (t *timer) callOff() {
	if t != nil {
		t.fire = nil
	}
}

// advance fires the timers of the next moment. It reports false if there is none up to the limit.
func (c *clock) advance(limit time.Time) (fired bool) {
	for len(c.timers) > 0 {
		next := c.timers[len(c.timers)-1]
		if next.fire != nil && next.at.After(limit) {
			break
		}
		if c.timers = c.timers[:len(c.timers)-1]; next.fire != nil {
			c.now, limit, fired = next.at, next.at, true
			next.fire()
		}
	}
	return fired
}
