// Package discovery tells an activator of the revisions in Kubernetes, and of their pods.
package discovery

import (
	"context"
	"errors"
	"fmt"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/kmeta"
	"knative.dev/serving/pkg/apis/serving"
	servingclient "knative.dev/serving/pkg/client/clientset/versioned"
	servinginformers "knative.dev/serving/pkg/client/informers/externalversions"
	servinglisters "knative.dev/serving/pkg/client/listers/serving/v1"
	"knative.dev/serving/pkg/networking"
	"knative.dev/serving/pkg/reconciler/serverlessservice/resources/names"

	"github.com/swell/swell/activator"
	"github.com/swell/swell/collector"
)

// Options configure Start.
type Options struct {
	Kube    kubernetes.Interface
	Serving servingclient.Interface
	// IP is this activator's own, by which it finds its place among the others.
	IP string
	// Mesh allows the fall back to a revision's cluster IP.
	Mesh bool
}

type watcher struct {
	Options
	target    *activator.Activator
	revisions servinglisters.RevisionLister
	endpoints corelisters.EndpointsLister
	services  corelisters.ServiceLister
	// mu keeps an older view from being set after a newer one: each informer has its own goroutine.
	mu sync.Mutex
}

// Start keeps the activator up to date until ctx ends. It returns once the activator knows all that exists.
func Start(ctx context.Context, target *activator.Activator, options Options) error {
	core := informers.NewSharedInformerFactoryWithOptions(options.Kube, 0,
		informers.WithTweakListOptions(func(list *metav1.ListOptions) { list.LabelSelector = networking.ServiceTypeKey }))
	knative := servinginformers.NewSharedInformerFactory(options.Serving, 0)
	revisions, endpoints, services := knative.Serving().V1().Revisions(), core.Core().V1().Endpoints(), core.Core().V1().Services()
	w := &watcher{Options: options, target: target, revisions: revisions.Lister(), endpoints: endpoints.Lister(), services: services.Lister()}

	ownName := func(o metav1.Object) string { return o.GetName() }
	label := func(o metav1.Object) string { return o.GetLabels()[serving.RevisionLabelKey] }
	var synced []cache.InformerSynced
	for informer, revisionName := range map[cache.SharedIndexInformer]func(metav1.Object) string{
		revisions.Informer(): ownName, endpoints.Informer(): label, services.Informer(): label,
	} {
		registration, err := informer.AddEventHandler(controller.HandleAll(func(object any) {
			if o, err := kmeta.DeletionHandlingAccessor(object); err == nil {
				w.sync(collector.Key{Namespace: o.GetNamespace(), Name: revisionName(o)})
			}
		}))
		if err != nil {
			return fmt.Errorf("watch revisions and their endpoints: %w", err)
		}
		synced = append(synced, registration.HasSynced)
	}
	core.Start(ctx.Done())
	knative.Start(ctx.Done())
	if !cache.WaitForCacheSync(ctx.Done(), synced...) {
		return errors.New("stopped before revisions and their endpoints were listed")
	}
	return nil
}

func (w *watcher) sync(key collector.Key) {
	w.mu.Lock()
	defer w.mu.Unlock()
	revision, err := w.revisions.Revisions(key.Namespace).Get(key.Name)
	if err != nil { // A lister fails only for what does not exist.
		w.target.Remove(key)
		return
	}
	described := describe(revision)
	private := names.PrivateService(key.Name)
	if endpoints, err := w.endpoints.Endpoints(key.Namespace).Get(private); err == nil {
		described.Pods = podsOf(revision, endpoints)
	}
	if service, err := w.services.Services(key.Namespace).Get(private); err == nil && w.Mesh {
		described.Pods.Service = clusterAddress(revision, service)
	}
	if endpoints, err := w.endpoints.Endpoints(key.Namespace).Get(key.Name); err == nil {
		described.Share = shareOf(w.IP, endpoints)
	}
	w.target.Set(described)
}
