package policy

import (
	"context"
	"errors"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"changeover.dev/changeover/internal/pods"
	"changeover.dev/changeover/internal/revision"
)

// changeFrom returns nil where pods of the revision cannot reach the wanted one in place.
func changeFrom(ctx context.Context, direct client.Reader, set *appsv1.StatefulSet, name string) (*revision.Change, error) {
	from, to, err := templatesOf(ctx, direct, set, name)
	if from == nil {
		return nil, err
	}
	change, possible := revision.InPlace(from, to)
	if !possible {
		return nil, nil
	}
	change.Labels[appsv1.StatefulSetRevisionLabel] = &set.Status.UpdateRevision
	return &change, nil
}

func (p *pool) findInPlace(ctx context.Context, direct client.Reader) error {
	possible := map[string]bool{}
	for i := range p.Snapshot.Replicas {
		r, pod := &p.Snapshot.Replicas[i], p.Pods[i][0]
		if _, known := possible[revisionOf(pod)]; !known && r.Revision != p.Snapshot.Update {
			change, err := changeFrom(ctx, direct, p.setOf(pod), revisionOf(pod))
			if err != nil {
				return err
			}
			possible[revisionOf(pod)] = change != nil
		}
		r.InPlace.Possible = possible[revisionOf(pod)]
	}
	return nil
}

func (p *pool) change(direct client.Reader) func(context.Context, *pods.Pod) (revision.Change, error) {
	return func(ctx context.Context, pod *pods.Pod) (revision.Change, error) {
		set := p.setOf(pod)
		if set != nil && (revisionOf(pod) == set.Status.UpdateRevision || p.updated[revisionOf(pod)]) {
			return revision.Change{}, nil
		}
		if set != nil {
			if change, err := changeFrom(ctx, direct, set, revisionOf(pod)); change != nil {
				return *change, nil
			} else if err != nil {
				return revision.Change{}, err
			}
		}
		return revision.Change{}, errors.New("it can no longer be updated in place")
	}
}

func (p *pool) setOf(pod *pods.Pod) *appsv1.StatefulSet {
	if i := slices.IndexFunc(p.sets, func(set *appsv1.StatefulSet) bool { return set.UID == pod.Owner.UID }); i >= 0 {
		return p.sets[i]
	}
	return nil
}
