package workload

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Ref names an object.
type Ref struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// String is the form that kubectl prints and takes.
func (r Ref) String() string { return strings.ToLower(r.Kind) + "/" + r.Name }

// Arguments name the object in a command to paste.
func (r Ref) Arguments() string { return r.String() + " -n " + r.Namespace }

// Key is the object's namespace and name.
func (r Ref) Key() client.ObjectKey { return client.ObjectKey{Namespace: r.Namespace, Name: r.Name} }

// RefOf names a typed object, whose own kind field a client leaves empty.
func RefOf(object client.Object) Ref {
	return Ref{Kind: reflect.TypeOf(object).Elem().Name(), Namespace: object.GetNamespace(), Name: object.GetName()}
}

// ParseKind reads a kind as kubectl does: singular, plural or short, with or without its version and group.
func ParseKind(word string, allowed []string) (string, error) {
	resource, group, qualified := strings.Cut(strings.ToLower(word), ".")
	for _, name := range allowed {
		kind := kindNamed(name)
		if slices.Contains(kind.Spellings, resource) &&
			(!qualified || group == kind.Group || group == kind.Version+"."+kind.Group) {
			return name, nil
		}
	}
	return "", fmt.Errorf("this command does not take the kind %.80q; write one of %s", word, strings.ToLower(strings.Join(allowed, ", ")))
}

// ParseRef reads KIND/NAME or KIND NAME from the start of a command's arguments, and returns the others.
func ParseRef(args []string, namespace string, allowed []string) (Ref, []string, error) {
	if len(args) == 0 || (len(args) == 1 && !strings.Contains(args[0], "/")) {
		return Ref{}, nil, fmt.Errorf("name the object as KIND/NAME, such as %s/web", strings.ToLower(allowed[0]))
	}
	word, name, joined := strings.Cut(args[0], "/")
	if args = args[1:]; !joined {
		name, args = args[0], args[1:]
	}
	kind, err := ParseKind(word, allowed)
	if err == nil && len(validation.IsDNS1123Subdomain(name)) > 0 {
		err = fmt.Errorf("%.80q is not the name of an object; write lower-case letters, digits, dashes and dots", name)
	}
	if kind == KindNode {
		namespace = ""
	}
	return Ref{Kind: kind, Namespace: namespace, Name: name}, args, err
}
