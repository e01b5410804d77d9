package chaos

import (
	"errors"
	"fmt"
	"net/http"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/test/cluster"
	"changeover.dev/changeover/test/workloads"
)

const healthCheck = "checks: [{name: healthy, http: {port: 8080}}]"

// A checker passes every check. It is hurt when a group's first pod stops with no check since the last stop in another.
type checker struct {
	mu        sync.Mutex
	asked     bool
	lastGroup string
	harm      []error
}

func newChecker(namespace string) *checker {
	c := &checker{}
	servers := workloads.Serve(8080, func(http.ResponseWriter, *http.Request, string) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.asked = true
	})
	shared.SetRuntime(namespace, cluster.Runtime{OnStart: servers.OnStart, OnStop: func(pod *corev1.Pod) {
		servers.OnStop(pod)
		c.mu.Lock()
		defer c.mu.Unlock()
		group := pod.Labels[v1alpha1.LabelGroup]
		if group != c.lastGroup && !c.asked {
			c.harm = append(c.harm, fmt.Errorf("%s stopped with no check before its group's turn", pod.Name))
		}
		c.asked, c.lastGroup = false, group
	}})
	return c
}

func (c *checker) verdict() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return errors.Join(c.harm...)
}
