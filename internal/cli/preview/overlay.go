//go:build ignore

package preview

import (
	"context"
	"errors"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"changeover.dev/changeover/internal/cli/workload"
)

// overlay shows the cluster as if the proposed objects had been applied.
type overlay struct {
	client.Reader
	proposed []client.Object
	// nodes holds all nodes after one request: the operator asks its cache for each pod's node.
	nodes map[string]*corev1.Node
	lists map[listKey]*listing
}

func (o *overlay) Get(ctx context.Context, key client.ObjectKey, into client.Object, options ...client.GetOption) error {
	if node, ok := into.(*corev1.Node); ok {
		return o.getNode(ctx, key.Name, node)
	}
	for _, object := range o.proposed {
		if reflect.TypeOf(object) == reflect.TypeOf(into) && client.ObjectKeyFromObject(object) == key {
			reflect.ValueOf(into).Elem().Set(reflect.ValueOf(object.DeepCopyObject()).Elem())
			return nil
		}
	}
	return o.Reader.Get(ctx, key, into, options...)
}

// getNode takes every node for a healthy one where the user may not list them.
func (o *overlay) getNode(ctx context.Context, name string, into *corev1.Node) error {
	if o.nodes == nil {
		var list corev1.NodeList
		if err := o.Reader.List(ctx, &list); err != nil && !apierrors.IsForbidden(err) {
			return err
		}
		o.nodes = map[string]*corev1.Node{}
		for i := range list.Items {
			o.nodes[list.Items[i].Name] = &list.Items[i]
		}
	}
	switch node := o.nodes[name]; {
	case node != nil:
		*into = *node
	case len(o.nodes) > 0:
		return apierrors.NewNotFound(corev1.Resource("nodes"), name)
	default:
		into.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
	}
	return nil
}

func (o *overlay) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	query := (&client.ListOptions{}).ApplyOptions(options)
	if err := o.list(ctx, list, query); err != nil {
		return err
	}
	for _, object := range o.proposed {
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

type listKey struct {
	kind      reflect.Type
	namespace string
}

type listing struct {
	queries int
	all     client.ObjectList
}

// fewQueries is how often a kind is asked for before all of it is read at once. A GroupSet asks once for each PodSet.
const fewQueries = 3

func (o *overlay) list(ctx context.Context, list client.ObjectList, query *client.ListOptions) error {
	key := listKey{reflect.TypeOf(list), query.Namespace}
	if o.lists[key] == nil {
		o.lists[key] = &listing{}
	}
	known := o.lists[key]
	if known.queries++; known.queries <= fewQueries {
		query.Limit = 0
		return o.Reader.List(ctx, list, query)
	}
	if known.all == nil {
		all := list.DeepCopyObject().(client.ObjectList)
		if err := o.Reader.List(ctx, all, client.InNamespace(query.Namespace)); err != nil {
			return err
		}
		known.all = all
	}
	var items []runtime.Object
	err := meta.EachListItem(known.all, func(item runtime.Object) error {
		if matches(query, item.(client.Object)) {
			items = append(items, item.DeepCopyObject())
		}
		return nil
	})
	return errors.Join(err, meta.SetList(list, items))
}

func matches(query *client.ListOptions, object client.Object) bool {
	return (query.LabelSelector == nil || query.LabelSelector.Matches(labels.Set(object.GetLabels()))) &&
		(query.FieldSelector == nil || query.FieldSelector.Matches(fields.Set{"metadata.name": object.GetName()}))
}
