package preview

import (
	"context"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"changeover.dev/changeover/internal/cli/workload"
)

// overlay shows the cluster as if the edits had been applied.
type overlay struct {
	client.Reader
	edits []Edit
}

func (o overlay) Get(ctx context.Context, key client.ObjectKey, into client.Object, options ...client.GetOption) error {
	for _, edit := range o.edits {
		if object := edit.Proposed; reflect.TypeOf(object) == reflect.TypeOf(into) && client.ObjectKeyFromObject(object) == key {
			reflect.ValueOf(into).Elem().Set(reflect.ValueOf(object.DeepCopyObject()).Elem())
			return nil
		}
	}
	return o.Reader.Get(ctx, key, into, options...)
}

func (o overlay) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	if err := o.Reader.List(ctx, list, options...); err != nil {
		return err
	}
	query := (&client.ListOptions{}).ApplyOptions(options)
	for _, edit := range o.edits {
		object := edit.Proposed
		if workload.RefOf(object).Kind+"List" != reflect.TypeOf(list).Elem().Name() || object.GetNamespace() != query.Namespace {
			continue
		}
		items, err := meta.ExtractList(list)
		if err != nil {
			return err
		}
		items = slices.DeleteFunc(items, func(item runtime.Object) bool { return item.(client.Object).GetName() == object.GetName() })
		if matches(query, object) {
			items = append(items, object.DeepCopyObject())
		}
		if err := meta.SetList(list, items); err != nil {
			return err
		}
	}
	return nil
}

func matches(query *client.ListOptions, object client.Object) bool {
	return (query.LabelSelector == nil || query.LabelSelector.Matches(labels.Set(object.GetLabels()))) &&
		(query.FieldSelector == nil || query.FieldSelector.Matches(fields.Set{"metadata.name": object.GetName()}))
}
