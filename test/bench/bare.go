package main

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/clientcmd"

	"changeover.dev/changeover/test/cluster"
	"changeover.dev/changeover/test/witness"
)

const bareReplicaLabel = "replica"

// A bareLoop does the least that any controller must: one delete and one create for each pod, sent the moment that
// the watch allows. It has no object, status or plan, so what it loses to the floor is the control plane's doing.
type bareLoop struct {
	*rollout
	client corev1client.PodInterface
	// milestones holds a channel for each event of each pod, which is closed when that has been seen.
	milestones sync.Map
}

// bare does the same work as a PodSet.
func bare(like *rollout) *rollout {
	r := *like
	r.label, r.Kind, r.Spec, r.bare = "A bare loop", "Pod", nil, true
	return &r
}

// bareDeletes does the same work as a policy: it only deletes, and the StatefulSet makes the pods.
func bareDeletes(like *rollout) *rollout {
	r := *like
	r.label, r.Policy, r.bare = "StatefulSet with a bare loop", nil, true
	return &r
}

func newBareLoop(r *rollout) (*bareLoop, error) {
	config, err := clientcmd.BuildConfigFromFlags("", r.site.OperatorKubeconfig)
	if err != nil {
		return nil, err
	}
	config.ContentType, config.QPS = runtime.ContentTypeProtobuf, -1
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	l := &bareLoop{rollout: r, client: client.CoreV1().Pods(r.namespace)}
	r.pods.Observe(func(event witness.Event, _ witness.Counts) {
		close(l.milestone(event.Pod.Name, event.Pod.Spec.Containers[0].Image, event.Kind))
	})
	return l, nil
}

func (l *bareLoop) milestone(pod, image string, kind witness.Kind) chan struct{} {
	reached, _ := l.milestones.LoadOrStore([3]string{pod, image, string(kind)}, make(chan struct{}))
	return reached.(chan struct{})
}

// run gives each slot of the budget a goroutine, which takes one replica after another.
func (l *bareLoop) run(ctx context.Context) error {
	if l.Kind == "StatefulSet" {
		if err := l.apply(ctx); err != nil || l.version == 0 {
			return err
		}
	}
	var slots [][]func(context.Context, int) error
	for slot := range l.maxSurge + l.maxUnavailable {
		switch {
		case l.Kind == "StatefulSet":
			slots = append(slots, []func(context.Context, int) error{l.restart})
		case l.version == 0:
			slots = append(slots, []func(context.Context, int) error{l.add})
		case slot < l.maxSurge:
			slots = append(slots, []func(context.Context, int) error{l.add, l.remove})
		default:
			slots = append(slots, []func(context.Context, int) error{l.remove, l.add})
		}
	}
	var taken atomic.Int64
	return sideBySide(ctx, slots, func(ctx context.Context, steps []func(context.Context, int) error) error {
		for replica := int(taken.Add(1)); replica <= l.Replicas; replica = int(taken.Add(1)) {
			for _, step := range steps {
				if err := step(ctx, replica); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func (l *bareLoop) add(ctx context.Context, replica int) error {
	return l.each(ctx, l.version, replica, witness.TurnedReady, func(name string) error {
		_, err := l.client.Create(ctx, &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{
				Name: name, Labels: map[string]string{bareReplicaLabel: fmt.Sprint(l.version, "-", replica)},
				Annotations: map[string]string{cluster.StartTime: l.Start.String(), cluster.StopTime: l.Stop.String()},
			},
			Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: imageOf(l.version)}}},
		}, metav1.CreateOptions{})
		return err
	})
}

func (l *bareLoop) remove(ctx context.Context, replica int) error {
	return l.each(ctx, l.version-1, replica, witness.Gone, func(name string) error { return l.client.Delete(ctx, name, metav1.DeleteOptions{}) })
}

func (l *bareLoop) restart(ctx context.Context, replica int) error {
	name := fmt.Sprint("app0-", l.Replicas-replica)
	if err := l.client.Delete(ctx, name, metav1.DeleteOptions{}); err != nil {
		return err
	}
	return l.await(ctx, name, l.version, witness.TurnedReady)
}

// each writes to every pod of a replica, and waits for the outcome.
func (l *bareLoop) each(ctx context.Context, version, replica int, outcome witness.Kind, write func(pod string) error) error {
	names := make([]string, max(l.size, 1))
	for i := range names {
		names[i] = fmt.Sprintf("v%d-%d-%d", version, replica, i)
	}
	return sideBySide(ctx, names, func(ctx context.Context, name string) error {
		if err := write(name); err != nil {
			return err
		}
		return l.await(ctx, name, version, outcome)
	})
}

func (l *bareLoop) await(ctx context.Context, pod string, version int, outcome witness.Kind) error {
	select {
	case <-l.milestone(pod, imageOf(version), outcome):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
