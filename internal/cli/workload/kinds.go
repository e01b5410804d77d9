// Package workload finds what a command names and reads its state from the API server, never from the operator.
package workload

import (
	"context"
	"reflect"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"changeover.dev/changeover/api/v1alpha1"
)

// Kinds that only the command why takes.
const (
	KindPod  = "Pod"
	KindNode = "Node"
)

// The kinds that a command may take.
var (
	Ours       = []string{v1alpha1.KindPodSet, v1alpha1.KindGroupSet, v1alpha1.KindRolloutPolicy}
	Governable = []string{v1alpha1.KindDeployment, v1alpha1.KindStatefulSet, v1alpha1.KindReplicaSet}
	Workloads  = slices.Concat(Ours, Governable)
)

var kinds = map[string]struct {
	version   schema.GroupVersion
	spellings []string
}{
	v1alpha1.KindPodSet:        {v1alpha1.GroupVersion, []string{"podset", "podsets"}},
	v1alpha1.KindGroupSet:      {v1alpha1.GroupVersion, []string{"groupset", "groupsets"}},
	v1alpha1.KindRolloutPolicy: {v1alpha1.GroupVersion, []string{"rolloutpolicy", "rolloutpolicies"}},
	v1alpha1.KindDeployment:    {appsv1.SchemeGroupVersion, []string{"deployment", "deployments", "deploy"}},
	v1alpha1.KindStatefulSet:   {appsv1.SchemeGroupVersion, []string{"statefulset", "statefulsets", "sts"}},
	v1alpha1.KindReplicaSet:    {appsv1.SchemeGroupVersion, []string{"replicaset", "replicasets", "rs"}},
	KindPod:                    {corev1.SchemeGroupVersion, []string{"pod", "pods", "po"}},
	KindNode:                   {corev1.SchemeGroupVersion, []string{"node", "nodes", "no"}},
}

var scheme = func() *runtime.Scheme {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(corev1.AddToScheme, appsv1.AddToScheme, policyv1.AddToScheme, v1alpha1.AddToScheme)
	utilruntime.Must(builder.AddToScheme(scheme))
	return scheme
}()

// Connect returns a client that knows its kinds already, and so spends no time on discovery.
func Connect(config *rest.Config) (client.WithWatch, error) {
	mapper := meta.NewDefaultRESTMapper(nil)
	for kind := range scheme.AllKnownTypes() {
		if kind.Kind == KindNode || kind.Kind == "Namespace" || kind.Kind == "PersistentVolume" {
			mapper.Add(kind, meta.RESTScopeRoot)
		} else {
			mapper.Add(kind, meta.RESTScopeNamespace)
		}
	}
	return client.NewWithWatch(config, client.Options{Scheme: scheme, Mapper: mapper})
}

// Is says whether a kind is one of the given ones, in its own API group.
func Is(kind schema.GroupVersionKind, among ...string) bool {
	return slices.Contains(among, kind.Kind) && kinds[kind.Kind].version.Group == kind.Group
}

// New returns an empty object of a kind that this package names.
func New(kind string) client.Object {
	object, _ := reflect.New(scheme.AllKnownTypes()[kinds[kind].version.WithKind(kind)]).Interface().(client.Object)
	return object
}

func newList(kind string) client.ObjectList {
	list, _ := reflect.New(scheme.AllKnownTypes()[kinds[kind].version.WithKind(kind+"List")]).Interface().(client.ObjectList)
	return list
}

// List returns the objects of a kind, in the server's order of namespace and name.
func List(ctx context.Context, c client.Reader, kind string, options ...client.ListOption) ([]client.Object, error) {
	list := newList(kind)
	if err := c.List(ctx, list, options...); err != nil {
		return nil, err
	}
	var objects []client.Object
	err := meta.EachListItem(list, func(item runtime.Object) error {
		if object, ok := item.(client.Object); ok {
			objects = append(objects, object)
		}
		return nil
	})
	return objects, err
}
