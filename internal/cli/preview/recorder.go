package preview

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// recorder keeps a copy of each object that is read through it. What an adapter reads is what the simulator needs, whatever the kind.
type recorder struct {
	client.Reader
	objects []client.Object
}

func (r *recorder) Get(ctx context.Context, key client.ObjectKey, into client.Object, options ...client.GetOption) error {
	if err := r.Reader.Get(ctx, key, into, options...); err != nil {
		return err
	}
	return r.keep(into)
}

func (r *recorder) List(ctx context.Context, into client.ObjectList, options ...client.ListOption) error {
	if err := r.Reader.List(ctx, into, options...); err != nil {
		return err
	}
	return meta.EachListItem(into, r.keep)
}

func (r *recorder) keep(object runtime.Object) error {
	r.objects = append(r.objects, object.DeepCopyObject().(client.Object))
	return nil
}
