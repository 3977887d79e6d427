package main

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	netv1alpha1 "knative.dev/networking/pkg/apis/networking/v1alpha1"
	"knative.dev/pkg/system"
	sksresources "knative.dev/serving/pkg/reconciler/serverlessservice/resources"
	sksnames "knative.dev/serving/pkg/reconciler/serverlessservice/resources/names"

	"github.com/swell/swell/collector"
)

// reconcile follows spec.replicas with pods, and the ServerlessService with Endpoints and a status.
func (c *cluster) reconcile(ctx context.Context, key collector.Key) error {
	services := c.network.NetworkingV1alpha1().ServerlessServices(key.Namespace)
	r := c.find(key)
	if r != nil {
		r.writing.Lock()
		defer r.writing.Unlock()
	}
	if r == nil || r.gone {
		return ignoreNotFound(services.Delete(ctx, key.Name, metav1.DeleteOptions{}))
	}
	deployment, err := c.deployments.Deployments(key.Namespace).Get(r.deployment.Name)
	if err != nil {
		return ignoreNotFound(err)
	}
	if err := c.resize(ctx, r, int(*deployment.Spec.Replicas)); err != nil {
		return err
	}
	if err := c.setDeploymentStatus(ctx, deployment); err != nil {
		return err
	}
	sks, err := c.services.ServerlessServices(key.Namespace).Get(key.Name)
	if err != nil {
		return ignoreNotFound(err)
	}
	route := &routing{pods: r.serving.Load().pods}
	route.direct = sks.Spec.Mode == netv1alpha1.SKSOperationModeServe && len(route.pods) > 0
	if state := fmt.Sprint(*route); state != r.published {
		if err := c.publish(ctx, sks, route); err != nil {
			return err
		}
		r.published = state
	}
	r.serving.Store(route)
	updated := sks.DeepCopy()
	if setServiceStatus(updated, route); !equality.Semantic.DeepEqual(sks.Status, updated.Status) {
		_, err = services.UpdateStatus(ctx, updated, metav1.UpdateOptions{})
	}
	return err
}

func (c *cluster) setDeploymentStatus(ctx context.Context, deployment *appsv1.Deployment) error {
	if deployment.Status.ObservedGeneration == deployment.Generation {
		return nil
	}
	condition := func(kind appsv1.DeploymentConditionType, reason, message string) appsv1.DeploymentCondition {
		return appsv1.DeploymentCondition{Type: kind, Status: corev1.ConditionTrue, Reason: reason, Message: message, LastUpdateTime: metav1.Now(), LastTransitionTime: metav1.Now()}
	}
	deployment = deployment.DeepCopy()
	count := *deployment.Spec.Replicas
	deployment.Status = appsv1.DeploymentStatus{
		ObservedGeneration: deployment.Generation, Replicas: count, UpdatedReplicas: count, ReadyReplicas: count, AvailableReplicas: count,
		Conditions: []appsv1.DeploymentCondition{
			condition(appsv1.DeploymentAvailable, "MinimumReplicasAvailable", "All replicas are available."),
			condition(appsv1.DeploymentProgressing, "NewReplicaSetAvailable", fmt.Sprintf("The ReplicaSet %q is rolled out.", replicaSet(deployment))),
		},
	}
	_, err := c.kube.AppsV1().Deployments(deployment.Namespace).UpdateStatus(ctx, deployment, metav1.UpdateOptions{FieldManager: "kube-controller-manager"})
	return err
}

func setServiceStatus(sks *netv1alpha1.ServerlessService, route *routing) {
	status := &sks.Status
	status.InitializeConditions()
	status.ObservedGeneration, status.ServiceName, status.PrivateServiceName = sks.Generation, sks.Name, sksnames.PrivateService(sks.Name)
	if len(route.pods) > 0 {
		status.MarkEndpointsReady()
	} else {
		status.MarkEndpointsNotReady("NoHealthyBackends")
	}
	if route.direct {
		status.MarkActivatorEndpointsRemoved()
	} else {
		status.MarkActivatorEndpointsPopulated()
	}
}

// publish lists the pods in the private Endpoints, and them or the activator in the public ones.
func (c *cluster) publish(ctx context.Context, sks *netv1alpha1.ServerlessService, route *routing) error {
	service := sksresources.MakePrivateService(sks, nil)
	subsets := func(namespace string, pods ...*pod) []corev1.EndpointSubset {
		if len(pods) == 0 {
			return nil
		}
		var subset corev1.EndpointSubset
		for _, port := range service.Spec.Ports {
			subset.Ports = append(subset.Ports, corev1.EndpointPort{Name: port.Name, Port: max(port.Port, port.TargetPort.IntVal)})
		}
		for _, p := range pods {
			subset.Addresses = append(subset.Addresses, corev1.EndpointAddress{
				IP: p.ip, NodeName: new(nodeName), TargetRef: &corev1.ObjectReference{Kind: "Pod", Namespace: namespace, Name: p.name, UID: p.uid},
			})
		}
		return []corev1.EndpointSubset{subset}
	}
	private := &corev1.Endpoints{
		ObjectMeta: metav1.ObjectMeta{Namespace: service.Namespace, Name: service.Name, Labels: service.Labels},
		Subsets:    subsets(sks.Namespace, route.pods...),
	}
	source := private
	if !route.direct {
		source = &corev1.Endpoints{Subsets: subsets(system.Namespace(), &pod{name: activatorName, ip: nodeIP})}
	}
	// An update with no version replaces the object, or makes it.
	for _, endpoints := range []*corev1.Endpoints{private, sksresources.MakePublicEndpoints(sks, source)} {
		if _, err := c.kube.CoreV1().Endpoints(sks.Namespace).Update(ctx, endpoints, metav1.UpdateOptions{}); err != nil {
			return err
		}
	}
	return nil
}
