package preview

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/cli/diff"
	"changeover.dev/changeover/internal/cli/workload"
)

type Options struct {
	MaxUnavailable, MaxSurge, Partition *intstr.IntOrString
	// Role takes the three above in place of its GroupSet.
	Role        string
	Start, Stop *time.Duration
}
type Report struct {
	workload.Ref
	Changes []diff.Change `json:"changes"`
	// StepUnit is what the steps and the four counts after it are of: replica, or group.
	StepUnit  string `json:"stepUnit"`
	Recreated int    `json:"recreated"`
	InPlace   int    `json:"inPlace"`
	Added     int    `json:"added"`
	Removed   int    `json:"removed"`

	Budget           workload.Bounds `json:"budget"`
	FewestAvailable  int             `json:"fewestAvailable"`
	LargestFootprint int             `json:"largestFootprint"`
	Seconds          float64         `json:"seconds"`
	Start            Timing          `json:"start"`
	Stop             Timing          `json:"stop"`
	Resources        []Resource      `json:"resources"`
	Steps            []Step          `json:"steps"`
	// Extrapolated counts the updates in the middle of a long rollout that Steps leaves out.
	Extrapolated int `json:"extrapolated"`

	// Reason is the one that the Ready condition will end with, and Waiting what is then left.
	Reason  string          `json:"reason"`
	Waiting []v1alpha1.Note `json:"waiting,omitempty"`
	Notes   []string        `json:"notes,omitempty"`
}
type Step struct {
	At       float64  `json:"at"`
	Action   string   `json:"action"`
	Replicas []string `json:"replicas"`
}
type Resource struct {
	Name  corev1.ResourceName `json:"name"`
	Now   resource.Quantity   `json:"now"`
	Peak  resource.Quantity   `json:"peak"`
	After resource.Quantity   `json:"after"`
	// Quota is the tightest ResourceQuota, and Room is what it leaves once the namespace's other pods are counted.
	Quota string             `json:"quota,omitempty"`
	Room  *resource.Quantity `json:"room,omitempty"`
}

func (r *Resource) Exceeds() bool { return r.Room != nil && r.Peak.Cmp(*r.Room) > 0 }

type Timing struct {
	Seconds float64 `json:"seconds"`
	Source  Source  `json:"source"`
}
type Source string

// The sources, best first.
const (
	Given       Source = "given"
	Observed    Source = "observed"
	FromPods    Source = "pod timestamps"
	GracePeriod Source = "grace period"
	Assumed     Source = "assumed"
)

func Run(context.Context, client.Reader, []Edit, Options) ([]Report, []error) {
	return nil, []error{errors.ErrUnsupported}
}
