// Package revision keeps the history of a set's templates in ControllerRevisions, and compares them.
package revision

import (
	"bytes"
	"cmp"
	"errors"
	"slices"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/alike"
)

// Content is what a revision covers. Its JSON form only ever gains fields.
type Content[T any] interface {
	Replica | Group
	// Same reports whether two contents make the same pods.
	Same(other T) bool
	clone() T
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

// Same decodes both sides with today's library, so it does not matter how either was once serialised.
func (r Replica) Same(other Replica) bool {
	if same := alike.Equal(&r, &other); same || !alike.Equal(&r.Template.Metadata, &other.Template.Metadata) {
		return same
	}
	a, errA := r.decodeShared()
	b, errB := other.decodeShared()
	if errors.Join(errA, errB) != nil {
		return bytes.Equal(spell(r).data, spell(other).data)
	}
	return alike.Equal(a, b)
}

// Same reports whether both have the same roles, each making the same pods.
func (g Group) Same(other Group) bool {
	return slices.EqualFunc(g.Roles, other.Roles, func(a, b Role) bool {
		return a.Name == b.Name && a.Identity == b.Identity && a.Same(b.Replica)
	})
}

func (r Replica) clone() Replica {
	r.Template, r.Workers, r.ClaimNames = *r.Template.DeepCopy(), r.Workers.DeepCopy(), slices.Clone(r.ClaimNames)
	return r
}

func (g Group) clone() Group {
	g.Roles = slices.Clone(g.Roles)
	for i := range g.Roles {
		g.Roles[i].Replica = g.Roles[i].clone()
	}
	return g
}

// Role returns the role of a name, or nil.
func (g Group) Role(name v1alpha1.RoleName) *Role {
	if i := slices.IndexFunc(g.Roles, func(r Role) bool { return r.Name == name }); i >= 0 {
		return &g.Roles[i]
	}
	return nil
}
