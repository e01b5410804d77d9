// Package inmemory gives unit tests a client that needs no API server.
package inmemory

import (
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"changeover.dev/changeover/api/v1alpha1"
)

func init() { utilruntime.Must(v1alpha1.AddToScheme(scheme.Scheme)) }

// Client holds the objects, which may be of Kubernetes' kinds or of ours.
func Client(objects ...client.Object) client.Client {
	return fake.NewClientBuilder().WithObjects(objects...).Build()
}
