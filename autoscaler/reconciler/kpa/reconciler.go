package kpa

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	corelisters "k8s.io/client-go/listers/core/v1"
	netv1alpha1 "knative.dev/networking/pkg/apis/networking/v1alpha1"
	"knative.dev/pkg/controller"
	pkgreconciler "knative.dev/pkg/reconciler"
	"knative.dev/serving/pkg/apis/autoscaling/v1alpha1"
	"knative.dev/serving/pkg/apis/serving"
	"knative.dev/serving/pkg/client/injection/reconciler/autoscaling/v1alpha1/podautoscaler"
	"knative.dev/serving/pkg/reconciler/autoscaling"
	"knative.dev/serving/pkg/reconciler/autoscaling/resources/names"
	"knative.dev/serving/pkg/resources"

	"github.com/swell/swell/autoscaler/multiscaler"
	"github.com/swell/swell/collector"
	"github.com/swell/swell/config/settings"
)

// tracker is the part of the multiscaler that the reconciler uses.
type tracker interface {
	Track(collector.Key, multiscaler.Target, time.Time) multiscaler.Status
	Forget(collector.Key)
}

type reconciler struct {
	tracker  tracker
	config   *config
	base     *autoscaling.Base
	pods     corelisters.PodLister
	replicas replicas
	memories memories
	// activatorInPath reports what a recent probe showed, and starts another if need be.
	activatorInPath func(context.Context, *v1alpha1.PodAutoscaler, *memory) bool
	now             func() time.Time
}

var (
	_ podautoscaler.Interface           = (*reconciler)(nil)
	_ podautoscaler.ReadOnlyInterface   = (*reconciler)(nil)
	_ pkgreconciler.OnDeletionInterface = (*reconciler)(nil)
)

// view is all that one reconcile knows of a revision.
type view struct {
	pa       *v1alpha1.PodAutoscaler
	memory   *memory
	settings settings.Revision
	problems []settings.Problem
	// sks is empty until the ServerlessService exists.
	sks    *netv1alpha1.ServerlessService
	scale  scale
	ready  int32
	status multiscaler.Status
	now    time.Time
}

// ReconcileKind writes the replicas first, since a request may be waiting for them.
func (r *reconciler) ReconcileKind(ctx context.Context, pa *v1alpha1.PodAutoscaler) pkgreconciler.Event {
	ctx, cancel := context.WithTimeout(ctx, pkgreconciler.DefaultTimeout)
	defer cancel()
	v, err := r.observe(pa, false)
	if apierrors.IsNotFound(err) {
		return controller.NewRequeueAfter(time.Second) // The Deployment is made just before the PodAutoscaler.
	} else if err != nil {
		return err
	}

	next := r.plan(ctx, v)
	warn(ctx, v, next)
	if next.replicas != v.scale.replicas {
		if err := r.replicas.write(ctx, v, next.replicas); err != nil {
			return err
		}
		announce(ctx, v, next)
	}
	sks, err := r.base.ReconcileSKS(ctx, pa, mode(v, next), activators(v))
	if err != nil {
		return fmt.Errorf("reconcile the ServerlessService: %w", err)
	}
	setStatus(v, next, sks)
	if next.recheck > 0 {
		return controller.NewRequeueAfter(next.recheck)
	}
	return nil
}

// ObserveKind keeps the history of a revision that another replica scales.
func (r *reconciler) ObserveKind(_ context.Context, pa *v1alpha1.PodAutoscaler) pkgreconciler.Event {
	if _, err := r.observe(pa, true); err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	return nil
}

func (r *reconciler) ObserveDeletion(_ context.Context, key types.NamespacedName) error {
	r.forget(collector.Key(key))
	return nil
}

func (r *reconciler) forget(key collector.Key) {
	r.tracker.Forget(key)
	r.memories.forget(key)
}

// observe gathers the view from the informers' caches, and brings the multiscaler up to date with it.
func (r *reconciler) observe(pa *v1alpha1.PodAutoscaler, follower bool) (*view, error) {
	key := collector.Key{Namespace: pa.Namespace, Name: pa.Name}
	v := &view{pa: pa, memory: r.memories.of(key, pa.UID), now: r.now()}
	v.memory.annotations, v.problems = v.memory.annotations.Update(pa.Annotations)
	v.settings = settings.Resolve(r.config.load().settings, v.memory.annotations, pa.Spec.ContainerConcurrency)

	var err error
	if v.scale, err = r.replicas.read(pa, v.memory); err != nil {
		return nil, err
	}
	ready, err := resources.NewPodAccessor(r.pods, pa.Namespace, pa.Labels[serving.RevisionLabelKey]).ReadyCount()
	if err != nil {
		return nil, fmt.Errorf("count pods: %w", err)
	}
	v.ready = int32(ready)
	if v.sks, err = r.base.SKSLister.ServerlessServices(pa.Namespace).Get(names.SKS(pa.Name)); err != nil {
		v.sks = &netv1alpha1.ServerlessService{} // A lister fails only for what does not exist.
	}

	spec := &v.settings.Spec
	spec.Unreachable = pa.Spec.Reachability == v1alpha1.ReachabilityUnreachable
	if pa.Status.IsScaleTargetInitialized() {
		spec.InitialScale = 0
	}
	target := multiscaler.Target{
		UID: string(pa.UID), Spec: *spec, Count: v.scale.replicas, Ready: v.ready,
		Direct:      v.sks.Spec.Mode == netv1alpha1.SKSOperationModeServe,
		Established: pa.Status.IsScaleTargetInitialized(),
		Follower:    follower,
	}
	if pa.Status.IsInactive() {
		target.Count = 0 // A pod that is left is only waiting for its end.
	}
	v.status = r.tracker.Track(key, target, v.now)
	return v, nil
}
