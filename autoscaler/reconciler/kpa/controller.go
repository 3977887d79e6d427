// Package kpa turns the multiscaler's decisions into Kubernetes objects, for
// the PodAutoscalers of Knative's default class. It writes only what has changed.
package kpa

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"go.opentelemetry.io/otel"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	networkingclient "knative.dev/networking/pkg/client/injection/client"
	sksinformer "knative.dev/networking/pkg/client/injection/informers/networking/v1alpha1/serverlessservice"
	kubeclient "knative.dev/pkg/client/injection/kube/client"
	podinformer "knative.dev/pkg/client/injection/kube/informers/core/v1/pod/filtered"
	"knative.dev/pkg/configmap"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/injection"
	"knative.dev/pkg/injection/clients/dynamicclient"
	pkgreconciler "knative.dev/pkg/reconciler"
	autoscalingapi "knative.dev/serving/pkg/apis/autoscaling"
	"knative.dev/serving/pkg/apis/serving"
	"knative.dev/serving/pkg/client/injection/ducks/autoscaling/v1alpha1/podscalable"
	"knative.dev/serving/pkg/client/injection/reconciler/autoscaling/v1alpha1/podautoscaler"
	"knative.dev/serving/pkg/reconciler/autoscaling"

	"github.com/swell/swell/autoscaler/internal/workload"
	"github.com/swell/swell/autoscaler/multiscaler"
	"github.com/swell/swell/autoscaler/reconciler/internal/shared"
	"github.com/swell/swell/collector"
	"github.com/swell/swell/internal/kube"
)

// workers mostly wait for the API server. With several, a wake-up does not queue behind other writes.
const workers = 16

// Surveyor sums the expected number of answers, or those that come before ctx ends. It returns nil if none comes.
type Surveyor func(ctx context.Context, survey collector.Survey, expected int) collector.Occupancy

// Controller is the controller with the parts that its caller feeds, runs and serves.
type Controller struct {
	Scaler *multiscaler.Multiscaler
	// Explainer serves the routes of package explain.
	Explainer http.Handler

	impl   *controller.Impl
	leases *workload.Leases
	// leaseClient has a rate limit of its own, so that no renewal waits behind the reconciler's writes.
	leaseClient kubernetes.Interface
	resync      func()
}

// NewController needs a ctx that carries Knative's injected informers, with a pod informer filtered by serving.RevisionUID.
func NewController(ctx context.Context, configMaps configmap.Watcher, survey Surveyor) (*Controller, error) {
	leaseClient, err := kubernetes.NewForConfig(injection.GetConfig(ctx))
	if err != nil {
		return nil, err
	}
	leases, err := stockLeases(ctx, leaseClient)
	if err != nil {
		return nil, err
	}
	ctx = shared.WithRecorder(ctx)
	pods := podinformer.Get(ctx, serving.RevisionUID)
	indexed, err := workload.IndexPods(pods.Informer().GetIndexer(), serving.RevisionLabelKey)
	if err = errors.Join(err, pods.Informer().SetTransform(kube.Transform(indexed.Trim))); err != nil {
		return nil, fmt.Errorf("index pods: %w", err)
	}
	deployments, err := workload.WatchDeployments(ctx, kubeclient.Get(ctx), serving.RevisionUID, serving.RevisionLabelKey)
	if err != nil {
		return nil, err
	}
	r := &reconciler{
		base:            &autoscaling.Base{NetworkingClient: networkingclient.Get(ctx), SKSLister: sksinformer.Get(ctx).Lister()},
		pods:            indexed,
		replicas:        workload.Replicas{Client: dynamicclient.Get(ctx), Listers: workload.NewListers(ctx, deployments.GetIndexer(), podscalable.Get(ctx))},
		victims:         workload.Victims{Survey: survey, Client: kubeclient.Get(ctx).CoreV1()},
		activatorInPath: probeActivator,
		now:             time.Now,
	}
	impl := podautoscaler.NewImpl(ctx, r, autoscalingapi.KPA)
	impl.Concurrency = workers
	scaler := multiscaler.New(func(key collector.Key) { impl.EnqueueKey(types.NamespacedName(key)) })
	r.tracker, r.victims.Jobs = scaler, workload.NewJobs(leases, impl.EnqueueKey)

	resync, err := shared.WatchClass(ctx, impl, autoscalingapi.KPA, r.forget)
	r.config.watch(ctx, configMaps, resync)
	labelled := pkgreconciler.LabelExistsFilterFunc(serving.RevisionLabelKey)
	byLabel := controller.HandleAll(impl.EnqueueLabelOfNamespaceScopedResource("", serving.RevisionLabelKey))
	err = errors.Join(err, shared.On(pods.Informer(), labelled, byLabel), shared.On(deployments, labelled, byLabel), r.export(otel.GetMeterProvider()),
		watchActivators(ctx, func(ready []string, alive int) {
			scaler.Expect(ready, time.Now())
			r.victims.Activators.Store(int32(alive))
		}))
	return &Controller{scaler, r.explainer(), impl, leases, leaseClient, resync}, err
}
