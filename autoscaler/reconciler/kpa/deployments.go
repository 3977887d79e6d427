package kpa

import (
	"context"
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	appsinformers "k8s.io/client-go/informers/apps/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"knative.dev/pkg/controller"
	"knative.dev/serving/pkg/apis/autoscaling/v1alpha1"
	"knative.dev/serving/pkg/apis/serving"
	"knative.dev/serving/pkg/client/injection/ducks/autoscaling/v1alpha1/podscalable"
)

var (
	deploymentResource = appsv1.SchemeGroupVersion.WithResource("deployments")
	ownsReplicas       = metav1.NewFieldsV1(`{"f:spec":{"f:replicas":{}}}`)
)

// watchDeployments returns a synced informer of the revisions' Deployments, as PodScalables.
// Knative's duck informer would hold all of the cluster's, whole, and read them as JSON.
func watchDeployments(ctx context.Context, client kubernetes.Interface) (cache.SharedIndexInformer, error) {
	informer := appsinformers.NewFilteredDeploymentInformer(client, metav1.NamespaceAll, 0, cache.Indexers{},
		func(list *metav1.ListOptions) { list.LabelSelector = serving.RevisionUID })
	if err := informer.SetTransform(transform(trimDeployment)); err != nil {
		return nil, err
	}
	if controller.StartInformers(ctx.Done(), informer) != nil {
		return nil, errors.New("stopped before the Deployments were listed")
	}
	return informer, nil
}

func trimDeployment(deployment *appsv1.Deployment) *v1alpha1.PodScalable {
	trimmed := &v1alpha1.PodScalable{ObjectMeta: trimMeta(deployment.ObjectMeta), Spec: v1alpha1.PodScalableSpec{Replicas: deployment.Spec.Replicas}}
	if changed := replicasChanged(deployment.ManagedFields); !changed.IsZero() {
		trimmed.ManagedFields = []metav1.ManagedFieldsEntry{{Time: &metav1.Time{Time: changed}, FieldsV1: ownsReplicas}}
	}
	return trimmed
}

// scaleListers starts a duck informer for any other kind, when a PodAutoscaler first names it.
func scaleListers(ctx context.Context, deployments cache.SharedIndexInformer) func(schema.GroupVersionResource) (cache.GenericLister, error) {
	typed := cache.NewGenericLister(deployments.GetIndexer(), deploymentResource.GroupResource())
	return func(resource schema.GroupVersionResource) (cache.GenericLister, error) {
		if resource == deploymentResource {
			return typed, nil
		}
		_, lister, err := podscalable.Get(ctx).Get(ctx, resource)
		return lister, err
	}
}
