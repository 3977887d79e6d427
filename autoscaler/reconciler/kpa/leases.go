package kpa

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"go.uber.org/zap"
	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/hash"
	"knative.dev/pkg/injection"
	"knative.dev/pkg/leaderelection"
	"knative.dev/pkg/logging"
	pkgreconciler "knative.dev/pkg/reconciler"
	"knative.dev/pkg/system"
	"knative.dev/serving/pkg/autoscaler/bucket"

	"github.com/swell/swell/autoscaler/internal/election"
	"github.com/swell/swell/collector"
)

// leases are the stock autoscaler's own, so that it and Swell never write at the same time.
type leases struct {
	// client has a rate limit of its own, so that no renewal waits behind the reconciler's writes.
	client  kubernetes.Interface
	buckets *hash.BucketSet
	byName  map[string]*election.Lease
}

func newLeases(ctx context.Context) (*leases, error) {
	client, err := kubernetes.NewForConfig(injection.GetConfig(ctx))
	if err != nil {
		return nil, err
	}
	identity, err := bucket.Identity()
	if err != nil {
		return nil, err
	}
	var data map[string]string
	if cm, err := client.CoreV1().ConfigMaps(system.Namespace()).Get(ctx, leaderelection.ConfigMapName(), metav1.GetOptions{}); err == nil {
		data = cm.Data
	} else if !apierrors.IsNotFound(err) {
		return nil, err
	}
	count, timings, err := electionSettings(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", leaderelection.ConfigMapName(), err)
	}
	l := &leases{client, bucket.AutoscalerBucketSet(count), map[string]*election.Lease{}}
	for _, name := range l.buckets.BucketList() {
		l.byName[name], err = election.NewLease(&resourcelock.LeaseLock{
			LeaseMeta:  metav1.ObjectMeta{Namespace: system.Namespace(), Name: name},
			Client:     client.CoordinationV1(),
			LockConfig: resourcelock.ResourceLockConfig{Identity: identity},
		}, timings)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", leaderelection.ConfigMapName(), err)
		}
	}
	return l, nil
}

// electionSettings has our own timings unless the user has set one. The three belong together, so the others are then Knative's.
func electionSettings(data map[string]string) (buckets uint32, timings election.Timings, err error) {
	config, err := leaderelection.NewConfigFromMap(data)
	if err != nil {
		return 0, timings, err
	}
	for _, key := range []string{"lease-duration", "renew-deadline", "retry-period", "leaseDuration", "renewDeadline", "retryPeriod"} {
		if _, set := data[key]; set {
			return config.Buckets, election.Timings{Lease: config.LeaseDuration, Renew: config.RenewDeadline, Retry: config.RetryPeriod}, nil
		}
	}
	return config.Buckets, election.Default, nil
}

// watch keeps the holders up to date until ctx ends.
func (l *leases) watch(ctx context.Context) error {
	var errs []error
	for name, lease := range l.byName {
		factory := informers.NewSharedInformerFactoryWithOptions(l.client, 0, informers.WithNamespace(system.Namespace()),
			informers.WithTweakListOptions(func(list *metav1.ListOptions) { list.FieldSelector = "metadata.name=" + name }))
		_, err := factory.Coordination().V1().Leases().Informer().AddEventHandler(controller.HandleAll(func(object any) {
			if seen, ok := object.(*coordinationv1.Lease); ok {
				lease.Observe(*resourcelock.LeaseSpecToLeaderElectionRecord(&seen.Spec))
			}
		}))
		errs = append(errs, err)
		factory.Start(ctx.Done())
	}
	return errors.Join(errs...)
}

// inTerm runs work with a context that ends with the term of the revision's lease.
func (l *leases) inTerm(ctx context.Context, key string, work func(context.Context) error) error {
	return l.byName[l.buckets.Owner(key)].Do(ctx, work)
}

// fenced hides the reconciler from Knative's elector, and lets it write only within a term.
type fenced struct {
	leases *leases
	inner  controller.Reconciler
}

func (f fenced) Reconcile(ctx context.Context, key string) error {
	return f.leases.inTerm(ctx, key, func(ctx context.Context) error { return f.inner.Reconcile(ctx, key) })
}

// Run scales the revisions whose leases it wins, and follows the others. When ctx ends it hands its leases over.
// It calls won in a goroutine with each term's context.
func (c *Controller) Run(ctx context.Context, won func(term context.Context, lease string)) error {
	leader, ok := c.impl.Reconciler.(pkgreconciler.LeaderAware)
	if !ok {
		return errors.New("the controller has run before")
	}
	c.impl.Reconciler = fenced{c.leases, c.impl.Reconciler}
	if err := c.leases.watch(ctx); err != nil {
		return err
	}
	var (
		electing sync.WaitGroup
		sharing  sync.Mutex
	)
	defer electing.Wait()
	reshare := func() {
		sharing.Lock()
		defer sharing.Unlock()
		c.Scaler.Hold(float64(len(c.Leads()))/float64(len(c.leases.byName)), time.Now())
	}
	for _, b := range c.leases.buckets.Buckets() {
		logger := logging.FromContext(ctx).With(zap.String("lease", b.Name()))
		electing.Go(func() {
			c.leases.byName[b.Name()].Run(ctx, func(term context.Context) {
				logger.Info("Began to lead")
				reshare()
				_ = leader.Promote(b, c.impl.MaybeEnqueueBucketKey) // A lister cannot fail to list.
				go won(term, b.Name())
			}, func() {
				leader.Demote(b)
				reshare()
				logger.Info("Stopped leading")
				if ctx.Err() == nil {
					c.resync()
				}
			})
		})
	}
	return c.impl.Run(ctx)
}

// Leads returns the leases that this replica holds.
func (c *Controller) Leads() (leads []collector.Lead) {
	for name, lease := range c.leases.byName {
		if _, held := lease.Holder(); held {
			leads = append(leads, collector.Lead{Lease: name, Leases: uint32(len(c.leases.byName))})
		}
	}
	return leads
}

// Holder returns the lease of a revision, and the address of the pod that holds it. That is empty if it is not known, or this one.
func (c *Controller) Holder(key collector.Key) (lease, ip string) {
	lease = c.leases.buckets.Owner(key.String())
	identity, held := c.leases.byName[lease].Holder()
	if own, _ := bucket.Identity(); !held && identity != own {
		_, ip, _ = bucket.ExtractPodNameAndIP(identity)
	}
	return lease, ip
}
