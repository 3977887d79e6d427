package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"maps"
	"os"
	"slices"
	"sync"

	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	appslisters "k8s.io/client-go/listers/apps/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/workqueue"
	netclient "knative.dev/networking/pkg/client/clientset/versioned"
	netinformers "knative.dev/networking/pkg/client/informers/externalversions"
	netlisters "knative.dev/networking/pkg/client/listers/networking/v1alpha1"
	"knative.dev/pkg/configmap/informer"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/kmeta"
	"knative.dev/pkg/system"
	"knative.dev/serving/pkg/apis/serving"
	servingclient "knative.dev/serving/pkg/client/clientset/versioned"
	revisionconfig "knative.dev/serving/pkg/reconciler/revision/config"

	"github.com/swell/swell/collector"
)

const workers = 8

// cluster does for the revisions what Knative's controller and Kubernetes' would.
type cluster struct {
	kube        kubernetes.Interface
	serving     servingclient.Interface
	network     netclient.Interface
	config      *revisionconfig.Config
	deployments appslisters.DeploymentLister
	services    netlisters.ServerlessServiceLister
	queue       workqueue.TypedRateLimitingInterface[collector.Key]
	node        node

	mu        sync.Mutex
	revisions map[collector.Key]*revision
}

func newCluster(ctx context.Context) (*cluster, error) {
	config, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	if err != nil {
		return nil, err
	}
	config.QPS, config.UserAgent, config.WarningHandler = -1, "controller", rest.NoWarnings{}
	c := &cluster{
		kube: kubernetes.NewForConfigOrDie(config), serving: servingclient.NewForConfigOrDie(config), network: netclient.NewForConfigOrDie(config),
		queue:     workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedItemBasedRateLimiter[collector.Key]()),
		revisions: map[collector.Key]*revision{},
	}
	store, configMaps := revisionconfig.NewStore(zap.NewNop().Sugar()), informer.NewInformedWatcher(c.kube, system.Namespace())
	store.WatchConfigs(configMaps)
	if err := errors.Join(configMaps.Start(ctx.Done()), c.makeNamespaces(ctx), c.watch(ctx), c.node.serve()); err != nil {
		return nil, err
	}
	c.config = store.Load()
	for range workers {
		go c.follow(ctx)
	}
	return c, nil
}

func (c *cluster) makeNamespaces(ctx context.Context) error {
	names := []string{system.Namespace()}
	for i := range *namespaces {
		names = append(names, namespace(i))
	}
	for _, name := range names {
		_, err := c.kube.CoreV1().Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
		if err == nil || apierrors.IsAlreadyExists(err) {
			_, err = c.kube.CoreV1().ServiceAccounts(name).Create(ctx, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "default"}}, metav1.CreateOptions{})
		}
		if err != nil {
			return fmt.Errorf("the namespace %s: %w", name, err)
		}
	}
	return nil
}

func (c *cluster) watch(ctx context.Context) error {
	deployments := informers.NewSharedInformerFactory(c.kube, 0).Apps().V1().Deployments()
	services := netinformers.NewSharedInformerFactory(c.network, 0).Networking().V1alpha1().ServerlessServices()
	c.deployments, c.services = deployments.Lister(), services.Lister()
	enqueue := controller.HandleAll(func(changed any) {
		if object, err := kmeta.DeletionHandlingAccessor(changed); err == nil {
			c.queue.Add(collector.Key{Namespace: object.GetNamespace(), Name: object.GetLabels()[serving.RevisionLabelKey]})
		}
	})
	_, first := deployments.Informer().AddEventHandler(enqueue)
	_, second := services.Informer().AddEventHandler(enqueue)
	return errors.Join(first, second, controller.StartInformers(ctx.Done(), deployments.Informer(), services.Informer()))
}

func (c *cluster) follow(ctx context.Context) {
	for {
		key, _ := c.queue.Get()
		if err := c.reconcile(ctx, key); err != nil {
			if !apierrors.IsConflict(err) {
				log.Printf("Will retry %s: %v", key, err)
			}
			c.queue.AddRateLimited(key)
		} else {
			c.queue.Forget(key)
		}
		c.queue.Done(key)
	}
}

func (c *cluster) find(key collector.Key) *revision {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.revisions[key]
}

func (c *cluster) all() []*revision {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Collect(maps.Values(c.revisions))
}
