package main

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	netv1alpha1 "knative.dev/networking/pkg/apis/networking/v1alpha1"
	"knative.dev/serving/pkg/apis/autoscaling/v1alpha1"
	scalerresources "knative.dev/serving/pkg/reconciler/autoscaling/resources"
	revisionresources "knative.dev/serving/pkg/reconciler/revision/resources"
	sksnames "knative.dev/serving/pkg/reconciler/serverlessservice/resources/names"
)

// add makes what Knative's controller makes for a new revision.
func (c *cluster) add(ctx context.Context, r *revision, replicas int32) (*v1alpha1.PodAutoscaler, error) {
	r.writing.Lock()
	defer r.writing.Unlock()
	c.mu.Lock()
	c.revisions[r.key] = r
	c.mu.Unlock()

	r.model.SetDefaults(ctx)
	deployment, err := revisionresources.MakeDeployment(r.model, c.config)
	if err != nil {
		return nil, err
	}
	deployment.Spec.Replicas = &replicas
	if r.deployment, err = c.kube.AppsV1().Deployments(r.key.Namespace).Create(ctx, deployment, metav1.CreateOptions{}); err != nil {
		return nil, err
	}
	pa := revisionresources.MakePA(r.model, deployment)
	pa.SetDefaults(ctx)
	return c.serving.AutoscalingV1alpha1().PodAutoscalers(r.key.Namespace).Create(ctx, pa, metav1.CreateOptions{})
}

// addAsleep makes revisions as the stock autoscaler leaves them at zero. At its 10 writes a second, it would take many minutes to get them there.
func (c *cluster) addAsleep(ctx context.Context, all []*revision) error {
	if err := each(all, func(r *revision) error { return c.putToSleep(ctx, r) }); err != nil {
		return err
	}
	return wait.PollUntilContextTimeout(ctx, time.Second, patience, true, func(context.Context) (bool, error) {
		for _, r := range all {
			if sks, err := c.services.ServerlessServices(r.key.Namespace).Get(r.key.Name); err != nil || sks.Status.ServiceName == "" {
				return false, ignoreNotFound(err)
			}
		}
		return true, nil
	})
}

func (c *cluster) putToSleep(ctx context.Context, r *revision) error {
	pa, err := c.add(ctx, r, 0)
	if err != nil {
		return err
	}
	activators := int32(3)
	if r.direct {
		activators = 2
	}
	sks := scalerresources.MakeSKS(pa, netv1alpha1.SKSOperationModeProxy, activators)
	if _, err := c.network.NetworkingV1alpha1().ServerlessServices(pa.Namespace).Create(ctx, sks, metav1.CreateOptions{}); err != nil {
		return err
	}
	setServiceStatus(sks, &routing{})

	client := c.serving.AutoscalingV1alpha1()
	metric, err := client.Metrics(pa.Namespace).Create(ctx, scalerresources.MakeMetric(pa, sks.Status.PrivateServiceName, c.config.Autoscaler), metav1.CreateOptions{})
	if err != nil {
		return err
	}
	metric.Status.ObservedGeneration = metric.Generation
	metric.Status.MarkMetricReady()
	if _, err := client.Metrics(pa.Namespace).UpdateStatus(ctx, metric, metav1.UpdateOptions{}); err != nil {
		return err
	}

	status := &pa.Status
	status.InitializeConditions()
	status.ObservedGeneration, status.DesiredScale, status.ActualScale = pa.Generation, new(int32(0)), new(int32(0))
	status.ServiceName, status.MetricsServiceName = sks.Status.ServiceName, sks.Status.PrivateServiceName
	status.MarkScaleTargetInitialized()
	status.MarkSKSNotReady(sks.Status.GetCondition(netv1alpha1.ServerlessServiceConditionReady).GetMessage())
	status.MarkInactive("NoTraffic", "The target is not receiving traffic.")
	_, err = client.PodAutoscalers(pa.Namespace).UpdateStatus(ctx, pa, metav1.UpdateOptions{})
	return err
}

// remove deletes a revision's objects, as the garbage collector would.
func (c *cluster) remove(ctx context.Context, r *revision) error {
	r.loaded.Store(false)
	r.writing.Lock()
	defer r.writing.Unlock()
	r.gone = true
	c.mu.Lock()
	delete(c.revisions, r.key)
	c.mu.Unlock()

	namespace, name, now := r.key.Namespace, r.key.Name, metav1.DeleteOptions{}
	return errors.Join(
		c.serving.AutoscalingV1alpha1().PodAutoscalers(namespace).Delete(ctx, name, now),
		c.kube.AppsV1().Deployments(namespace).Delete(ctx, r.deployment.Name, now),
		ignoreNotFound(c.serving.AutoscalingV1alpha1().Metrics(namespace).Delete(ctx, name, now)),
		ignoreNotFound(c.kube.CoreV1().Endpoints(namespace).Delete(ctx, name, now)),
		ignoreNotFound(c.kube.CoreV1().Endpoints(namespace).Delete(ctx, sksnames.PrivateService(name), now)),
		c.resize(ctx, r, 0),
	)
}

func each(all []*revision, do func(*revision) error) error {
	var group errgroup.Group
	group.SetLimit(workers)
	for _, r := range all {
		group.Go(func() error { return do(r) })
	}
	return group.Wait()
}

func ignoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
