// Package kpa turns the multiscaler's decisions into Kubernetes objects, for
// the PodAutoscalers of Knative's default class. It writes only what has changed.
package kpa

import (
	"context"
	"errors"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/record"
	networkingclient "knative.dev/networking/pkg/client/injection/client"
	sksinformer "knative.dev/networking/pkg/client/injection/informers/networking/v1alpha1/serverlessservice"
	kubeclient "knative.dev/pkg/client/injection/kube/client"
	podinformer "knative.dev/pkg/client/injection/kube/informers/core/v1/pod/filtered"
	"knative.dev/pkg/configmap"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/injection/clients/dynamicclient"
	pkgreconciler "knative.dev/pkg/reconciler"
	autoscalingapi "knative.dev/serving/pkg/apis/autoscaling"
	"knative.dev/serving/pkg/apis/autoscaling/v1alpha1"
	"knative.dev/serving/pkg/apis/serving"
	"knative.dev/serving/pkg/client/injection/ducks/autoscaling/v1alpha1/podscalable"
	painformer "knative.dev/serving/pkg/client/injection/informers/autoscaling/v1alpha1/podautoscaler"
	"knative.dev/serving/pkg/client/injection/reconciler/autoscaling/v1alpha1/podautoscaler"
	"knative.dev/serving/pkg/reconciler/autoscaling"

	"github.com/swell/swell/autoscaler/multiscaler"
	"github.com/swell/swell/collector"
)

// workers mostly wait for the API server. With several, a wake-up does not queue behind other writes.
const workers = 16

// NewController returns the controller and its multiscaler, which the caller feeds and runs.
// ctx must carry Knative's injected informers, with a pod informer filtered by serving.RevisionUID.
func NewController(ctx context.Context, configMaps configmap.Watcher) (*controller.Impl, *multiscaler.Multiscaler, error) {
	broadcaster := record.NewBroadcaster(record.WithContext(ctx))
	broadcaster.StartRecordingToSink(&typedcorev1.EventSinkImpl{Interface: kubeclient.Get(ctx).CoreV1().Events("")})
	ctx = controller.WithEventRecorder(ctx, broadcaster.NewRecorder(scheme.Scheme, corev1.EventSource{Component: "swell"}))

	autoscalers, services, pods := painformer.Get(ctx), sksinformer.Get(ctx), podinformer.Get(ctx, serving.RevisionUID)
	r := &reconciler{
		config: newConfig(),
		base:   &autoscaling.Base{NetworkingClient: networkingclient.Get(ctx), SKSLister: services.Lister()},
		pods:   pods.Lister(),
		replicas: replicas{dynamicclient.Get(ctx), func(resource schema.GroupVersionResource) (cache.GenericLister, error) {
			_, lister, err := podscalable.Get(ctx).Get(ctx, resource)
			return lister, err
		}},
		activatorInPath: probeActivator,
		now:             time.Now,
	}
	impl := podautoscaler.NewImpl(ctx, r, autoscalingapi.KPA)
	impl.Concurrency = workers
	scaler := multiscaler.New(func(key collector.Key) { impl.EnqueueKey(types.NamespacedName(key)) })
	r.tracker = scaler

	deployments, _, err := podscalable.Get(ctx).Get(ctx, appsv1.SchemeGroupVersion.WithResource("deployments"))
	if err != nil {
		return nil, nil, fmt.Errorf("watch Deployments: %w", err)
	}
	ourClass := pkgreconciler.AnnotationFilterFunc(autoscalingapi.ClassAnnotationKey, autoscalingapi.KPA, false)
	owned := controller.FilterController(&v1alpha1.PodAutoscaler{})
	labelled := pkgreconciler.LabelExistsFilterFunc(serving.RevisionLabelKey)
	byLabel := controller.HandleAll(impl.EnqueueLabelOfNamespaceScopedResource("", serving.RevisionLabelKey))
	err = errors.Join(
		on(autoscalers.Informer(), ourClass, controller.HandleAll(impl.Enqueue)),
		on(autoscalers.Informer(), ourClass, cache.ResourceEventHandlerFuncs{DeleteFunc: r.dropped}),
		on(services.Informer(), owned, controller.HandleAll(impl.EnqueueControllerOf)),
		on(pods.Informer(), labelled, byLabel),
		on(deployments, labelled, byLabel),
		watchActivators(ctx, scaler),
	)
	r.config.watch(ctx, configMaps, func() { impl.FilteredGlobalResync(ourClass, autoscalers.Informer()) })
	return impl, scaler, err
}

// dropped forgets a PodAutoscaler that has moved to another class. The generated reconciler says nothing of those.
func (r *reconciler) dropped(object any) {
	if name, err := cache.DeletionHandlingObjectToName(object); err == nil {
		r.forget(collector.Key(name))
	}
}

func on(informer cache.SharedIndexInformer, filter func(any) bool, handler cache.ResourceEventHandler) error {
	// A filter cannot see into the tombstone of an object whose deletion was missed.
	filterOrTombstone := func(object any) bool {
		if tombstone, ok := object.(cache.DeletedFinalStateUnknown); ok {
			object = tombstone.Obj
		}
		return filter(object)
	}
	_, err := informer.AddEventHandler(cache.FilteringResourceEventHandler{FilterFunc: filterOrTombstone, Handler: handler})
	return err
}
