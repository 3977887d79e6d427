package workload

import (
	"context"
	"errors"
	"sync"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/hash"
	"knative.dev/pkg/reconciler"

	"github.com/swell/swell/autoscaler/internal/election"
	"github.com/swell/swell/collector"
)

// Leases divides the workloads into buckets, each with a lease of the same name. Only a lease's holder writes the bucket's workloads.
type Leases struct {
	buckets *hash.BucketSet
	byName  map[string]*election.Lease
}

// NewLeases fails if the timings contradict each other.
func NewLeases(buckets *hash.BucketSet, timings election.Timings, newLock func(name string) resourcelock.Interface) (*Leases, error) {
	l := &Leases{buckets, map[string]*election.Lease{}}
	for _, name := range buckets.BucketList() {
		var err error
		if l.byName[name], err = election.NewLease(newLock(name), timings); err != nil {
			return nil, err
		}
	}
	return l, nil
}

// Watch passes every change of the leases to Observe, in the background, until ctx ends.
func (l *Leases) Watch(ctx context.Context, client kubernetes.Interface, namespace string) error {
	var errs []error
	for name := range l.byName {
		factory := informers.NewSharedInformerFactoryWithOptions(client, 0, informers.WithNamespace(namespace),
			informers.WithTweakListOptions(func(list *metav1.ListOptions) { list.FieldSelector = "metadata.name=" + name }))
		_, err := factory.Coordination().V1().Leases().Informer().AddEventHandler(controller.HandleAll(func(object any) {
			if seen, ok := object.(*coordinationv1.Lease); ok {
				l.Observe(name, *resourcelock.LeaseSpecToLeaderElectionRecord(&seen.Spec))
			}
		}))
		errs = append(errs, err)
		factory.Start(ctx.Done())
	}
	return errors.Join(errs...)
}

// Observe records a lease's state, so that its holder is known and a free lease is taken at once.
func (l *Leases) Observe(name string, record resourcelock.LeaderElectionRecord) {
	l.byName[name].Observe(record)
}

// Run competes for every lease until ctx ends, and then gives up those that it holds. It calls begin and end around each term.
func (l *Leases) Run(ctx context.Context, begin func(term context.Context, bucket reconciler.Bucket), end func(reconciler.Bucket)) {
	var electing sync.WaitGroup
	for _, bucket := range l.buckets.Buckets() {
		electing.Go(func() {
			l.byName[bucket.Name()].Run(ctx, func(term context.Context) { begin(term, bucket) }, func() { end(bucket) })
		})
	}
	electing.Wait()
}

// InTerm runs work with a context that ends with the term of the workload's lease. Outside a term, it has ended already.
func (l *Leases) InTerm(ctx context.Context, key string, work func(context.Context) error) error {
	return l.byName[l.buckets.Owner(key)].Do(ctx, work)
}

// Fence returns a reconciler that can write only within a term. It also hides inner from Knative's own elector.
func (l *Leases) Fence(inner controller.Reconciler) controller.Reconciler { return fenced{l, inner} }

type fenced struct {
	leases *Leases
	inner  controller.Reconciler
}

func (f fenced) Reconcile(ctx context.Context, key string) error {
	return f.leases.InTerm(ctx, key, func(ctx context.Context) error { return f.inner.Reconcile(ctx, key) })
}

// Held returns the leases that this autoscaler holds.
func (l *Leases) Held() (leads []collector.Lead) {
	for name, lease := range l.byName {
		if _, held := lease.Holder(); held {
			leads = append(leads, collector.Lead{Lease: name, Leases: uint32(len(l.byName))})
		}
	}
	return leads
}

// Share is the part of the leases, from 0 to 1, that this autoscaler holds.
func (l *Leases) Share() float64 { return float64(len(l.Held())) / float64(len(l.byName)) }

// Holder returns a workload's lease, the identity last observed in it, and whether this autoscaler holds it.
func (l *Leases) Holder(key collector.Key) (lease, identity string, held bool) {
	lease = l.buckets.Owner(key.String())
	identity, held = l.byName[lease].Holder()
	return lease, identity, held
}
