package clusterpolicy

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"changeover.dev/changeover/api/v1alpha1"
	"changeover.dev/changeover/internal/alike"
	"changeover.dev/changeover/internal/kinds"
	"changeover.dev/changeover/internal/plan"
)

const concurrentWrites = 8

// Keeper makes, changes and deletes the RolloutPolicies that follow from the cluster's policies, and writes the status of those.
// It looks at all in one pass, and so has one request and one worker.
type Keeper struct {
	// Client reads from a cache.
	Client client.Client
	// Home is the operator's namespace, and Watched is empty where it serves all.
	Home    string
	Watched []string
	// Targets reports whether a policy takes in a workload of its namespace.
	Targets func(*v1alpha1.RolloutPolicy, client.Object) bool
	Fence   func() error
	Now     func() time.Time

	// reported is what this process last found of each policy.
	reported map[string]v1alpha1.ClusterRolloutPolicyStatus
}

// pass is one look at the cluster.
type pass struct {
	*Keeper
	policies []Policy
	findings map[string]*findings
	// written holds the policies of people by namespace, and made those of ours that no workload has been found for yet.
	written map[string][]*v1alpha1.RolloutPolicy
	made    map[client.ObjectKey]*v1alpha1.RolloutPolicy
	writes  []write
}

// write is one change to a RolloutPolicy, on behalf of the cluster policy that from names.
type write struct {
	from string
	do   func(context.Context) error
}

// Reconcile implements reconcile.Reconciler.
func (k *Keeper) Reconcile(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
	p := &pass{Keeper: k, findings: map[string]*findings{}, written: map[string][]*v1alpha1.RolloutPolicy{}, made: map[client.ObjectKey]*v1alpha1.RolloutPolicy{}}
	if err := p.read(ctx); err != nil {
		return reconcile.Result{}, err
	}
	for _, kind := range slices.Concat(kinds.Governable, []string{v1alpha1.KindPodSet, v1alpha1.KindGroupSet}) {
		if err := p.cover(ctx, kinds.Named(kind)); err != nil {
			return reconcile.Result{}, err
		}
	}
	for _, needless := range p.made {
		if p.isInvalid(needless.MadeFrom()) {
			continue
		}
		p.writes = append(p.writes, write{needless.MadeFrom(), func(ctx context.Context) error {
			return k.Client.Delete(ctx, needless.DeepCopy(), client.Preconditions{UID: &needless.UID})
		}})
	}
	return reconcile.Result{}, errors.Join(p.write(ctx), p.report(ctx))
}

func (p *pass) read(ctx context.Context) (err error) {
	if p.policies, err = List(ctx, p.Client); err != nil {
		return err
	}
	for i := range p.policies {
		policy := &p.policies[i]
		policy.ClusterRolloutPolicy = policy.DeepCopy()
		p.findings[policy.Name] = &findings{stored: *policy.Status.DeepCopy()}
		policy.Status.OperatorNamespace = p.Home
	}
	var all v1alpha1.RolloutPolicyList
	err = p.Client.List(ctx, &all, client.UnsafeDisableDeepCopy)
	for i := range all.Items {
		if policy := &all.Items[i]; policy.MadeFrom() != "" {
			p.made[client.ObjectKeyFromObject(policy)] = policy
		} else if policy.DeletionTimestamp == nil {
			p.written[policy.Namespace] = append(p.written[policy.Namespace], policy)
		}
	}
	return err
}

// isInvalid reports whether a cluster policy has a selector that cannot be read. What has been made from it then stays as it is.
func (p *pass) isInvalid(name string) bool {
	return slices.ContainsFunc(p.policies, func(policy Policy) bool { return policy.Name == name && policy.invalid != nil })
}

// cover goes through the workloads of one kind.
func (p *pass) cover(ctx context.Context, kind *kinds.Kind) error {
	if !slices.ContainsFunc(p.policies, func(policy Policy) bool { return slices.Contains(policy.Spec.Target.Kinds, kind.Kind) }) {
		return nil
	}
	list, namespaces := kind.NewList(), map[string]*corev1.Namespace{}
	if err := p.Client.List(ctx, list, client.UnsafeDisableDeepCopy); err != nil {
		return err
	}
	return meta.EachListItem(list, func(item runtime.Object) (err error) {
		workload := item.(client.Object)
		name := workload.GetNamespace()
		if namespaces[name] == nil {
			namespaces[name], err = namespaceNamed(ctx, p.Client, name)
		}
		if namespace := namespaces[name]; namespace.DeletionTimestamp == nil {
			p.coverOne(kinds.Of(workload), slices.DeleteFunc(slices.Clone(p.policies), func(policy Policy) bool { return !policy.selects(namespace, workload) }))
		}
		return err
	})
}

func (p *pass) coverOne(workload kinds.Object, selecting []Policy) {
	name := workload.GetNamespace() + "/" + strings.ToLower(workload.Kind.Kind) + "/" + workload.GetName()
	written := p.written[workload.GetNamespace()]
	overriding := slices.DeleteFunc(slices.Clone(written), func(policy *v1alpha1.RolloutPolicy) bool { return !p.Targets(policy, workload.Object) })
	abandoned := len(overriding) > 0 && !slices.ContainsFunc(overriding, func(policy *v1alpha1.RolloutPolicy) bool {
		return !kinds.WaitsFor(&policy.Status.Status, plan.TargetUnsuitable)
	})
	for _, policy := range selecting {
		if p.findings[policy.Name].selected++; policy.Spec.Schedule != nil && (workload.RollsAlone() || abandoned) {
			p.findings[policy.Name].unbound.add(name)
		}
	}
	wanted := PolicyFor(selecting, workload.Object)
	if wanted == nil || len(overriding) > 0 {
		return
	}
	if givers := withDefaults(selecting, workload); len(givers) > 1 {
		for _, giver := range givers {
			p.findings[giver.Name].contested.add(fmt.Sprintf("%s, which takes those of %s and not of %s", name, givers[0].Name, givers[1].Name))
		}
	}
	from, key := wanted.MadeFrom(), client.ObjectKeyFromObject(wanted)
	found, stored := p.findings[from], p.made[key]
	if delete(p.made, key); p.isInvalid(from) || stored != nil && p.isInvalid(stored.MadeFrom()) {
		return
	}
	switch found.governed++; {
	case slices.ContainsFunc(written, func(policy *v1alpha1.RolloutPolicy) bool { return policy.Name == key.Name }):
		found.taken.add(key.String())
	case stored == nil:
		found.pending.add(name)
		p.writes = append(p.writes, write{from, func(ctx context.Context) error { return p.Client.Create(ctx, wanted) }})
	case !alike.Equal(&stored.Spec, &wanted.Spec) || !alike.Equal(stored.OwnerReferences, wanted.OwnerReferences) || stored.Labels[v1alpha1.LabelClusterPolicy] != from:
		found.pending.add(name)
		p.writes = append(p.writes, write{from, func(ctx context.Context) error { return p.update(ctx, stored, wanted) }})
	case !InForce(stored):
		found.pending.add(name)
	}
}

// InForce reports whether the engine has taken up a policy's spec, and the webhooks that it needs are called.
func InForce(policy *v1alpha1.RolloutPolicy) bool {
	return policy.Status.ObservedGeneration >= policy.Generation && !kinds.WaitsFor(&policy.Status.Status, plan.WebhookPending)
}

// update keeps the annotations, which hold people's commands.
func (p *pass) update(ctx context.Context, stored, wanted *v1alpha1.RolloutPolicy) error {
	changed := stored.DeepCopy()
	if changed.Spec, changed.OwnerReferences = wanted.Spec, wanted.OwnerReferences; changed.Labels == nil {
		changed.Labels = map[string]string{}
	}
	changed.Labels[v1alpha1.LabelClusterPolicy] = wanted.MadeFrom()
	return p.Client.Patch(ctx, changed, client.MergeFromWithOptions(stored, client.MergeFromWithOptimisticLock{}))
}

// write tries all, whichever fail, and returns one of the errors.
func (p *pass) write(ctx context.Context) error {
	var running errgroup.Group
	var noting sync.Mutex
	running.SetLimit(concurrentWrites)
	for _, w := range p.writes {
		running.Go(func() error {
			err := p.Fence()
			if err == nil {
				err = client.IgnoreAlreadyExists(client.IgnoreNotFound(w.do(ctx))) // the cache is behind, and its event brings another pass
			}
			noting.Lock()
			defer noting.Unlock()
			if found := p.findings[w.from]; found != nil && err != nil && !apierrors.IsConflict(err) {
				found.refused.add(err.Error())
			}
			return err
		})
	}
	return running.Wait()
}
