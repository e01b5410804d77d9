// Package revision keeps the history of a set's templates in ControllerRevisions, and compares them.
package revision

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/plan"
)

// Content is what a revision covers. Its JSON form only ever gains fields.
type Content[T any] interface {
	// Same reports whether two contents make the same pods.
	Same(other T) bool
}

// Replica is the content of a PodSet's revision.
type Replica struct {
	Template   v1alpha1.PodTemplate `json:"template"`
	Workers    *v1alpha1.Workers    `json:"workers,omitempty"`
	ClaimNames []string             `json:"claimNames,omitempty"`
}

// Group is the content of a GroupSet's revision. Its roles are in name order.
type Group struct {
	Roles []Role `json:"roles"`
}

// Role is one role of a Group.
type Role struct {
	Name     v1alpha1.RoleName `json:"name"`
	Identity v1alpha1.Identity `json:"identity,omitempty"`
	Replica
}

// OfReplica returns the part of a spec that a revision covers.
func OfReplica(spec *v1alpha1.ReplicaSpec) Replica {
	content := Replica{Template: spec.Template, Workers: spec.Workers}
	for i := range spec.VolumeClaimTemplates {
		content.ClaimNames = append(content.ClaimNames, spec.VolumeClaimTemplates[i].Metadata.Name)
	}
	slices.Sort(content.ClaimNames)
	return content
}

// OfGroup returns the part of a GroupSet's roles that a revision covers.
func OfGroup(roles []v1alpha1.Role) Group {
	var content Group
	for i := range roles {
		role := Role{Name: roles[i].Name, Replica: OfReplica(&roles[i].ReplicaSpec)}
		if roles[i].Identity == v1alpha1.IdentityStable {
			role.Identity = v1alpha1.IdentityStable
		}
		content.Roles = append(content.Roles, role)
	}
	slices.SortFunc(content.Roles, func(a, b Role) int { return cmp.Compare(a.Name, b.Name) })
	return content
}

// Templates are a Replica's templates in Kubernetes' form.
type Templates struct {
	Entry, Worker corev1.PodTemplateSpec
	Workers       int
	ClaimNames    []string
}

// Decode returns the templates, or an error that names the field that cannot be read.
func (r Replica) Decode() (*Templates, error) {
	entry, err := r.Template.Decode()
	if err != nil {
		return nil, fmt.Errorf("template.spec is not a pod spec: %w", err)
	}
	t := &Templates{Entry: entry, ClaimNames: r.ClaimNames}
	if r.Workers == nil {
		return t, nil
	}
	t.Workers, t.Worker = int(r.Workers.Count), entry
	if r.Workers.Template != nil {
		if t.Worker, err = r.Workers.Template.Decode(); err != nil {
			return nil, fmt.Errorf("workers.template.spec is not a pod spec: %w", err)
		}
	}
	return t, nil
}

// Of returns the template of one pod of the replica; 0 is the entry.
func (t *Templates) Of(worker int) *corev1.PodTemplateSpec {
	if worker == 0 {
		return &t.Entry
	}
	return &t.Worker
}

// Pod returns one pod of the replica under a name, with its claims mounted.
func (t *Templates) Pod(namespace, name string, worker int) *corev1.Pod {
	template := t.Of(worker).DeepCopy()
	pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	pod.Namespace, pod.Name = namespace, name
	for _, claim := range t.ClaimNames {
		pod.Spec.Volumes = append(slices.DeleteFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == claim }), corev1.Volume{
			Name:         claim,
			VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: ClaimName(claim, name)}},
		})
	}
	return pod
}

// Samples returns the worker index of one pod of each template.
func (t *Templates) Samples() []int { return []int{0, 1}[:min(t.Workers, 1)+1] }

// Claim returns the claim that a template makes for a pod. Its error is a *plan.Wait.
func Claim(template *v1alpha1.ClaimTemplate, namespace, pod string) (*corev1.PersistentVolumeClaim, error) {
	claim, err := template.Decode()
	if err != nil {
		return nil, &plan.Wait{Reason: plan.TemplateRejected, Message: fmt.Sprintf("the spec of claim template %s is not a claim spec: %v", claim.Name, err)}
	}
	claim.Name, claim.Namespace = ClaimName(claim.Name, pod), namespace
	return &claim, nil
}

// ClaimName is a StatefulSet's, so that a PodSet of the same name finds its data.
func ClaimName(template, pod string) string { return template + "-" + pod }

// Same decodes both sides with today's library, so it does not matter how either was once serialised.
func (r Replica) Same(other Replica) bool {
	a, errA := r.Decode()
	b, errB := other.Decode()
	if errors.Join(errA, errB) != nil {
		return bytes.Equal(canonical(r), canonical(other))
	}
	return equality.Semantic.DeepEqual(a, b)
}

// Same reports whether both have the same roles, each making the same pods.
func (g Group) Same(other Group) bool {
	return slices.EqualFunc(g.Roles, other.Roles, func(a, b Role) bool {
		return a.Name == b.Name && a.Identity == b.Identity && a.Same(b.Replica)
	})
}

// Role returns the role of a name, or nil.
func (g Group) Role(name v1alpha1.RoleName) *Role {
	if i := slices.IndexFunc(g.Roles, func(r Role) bool { return r.Name == name }); i >= 0 {
		return &g.Roles[i]
	}
	return nil
}

// canonical returns JSON with sorted keys. No Kubernetes type has a say in it, so no library upgrade changes it.
// Content comes from the API server as JSON, and so cannot fail to be encoded.
func canonical(content any) []byte {
	text, _ := json.Marshal(content)
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var plain any
	_ = decoder.Decode(&plain)
	text, _ = json.Marshal(plain)
	return text
}
