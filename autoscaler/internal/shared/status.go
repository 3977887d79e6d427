package shared

import (
	netv1alpha1 "knative.dev/networking/pkg/apis/networking/v1alpha1"
	"knative.dev/serving/pkg/apis/autoscaling/v1alpha1"
)

// MirrorService copies into a PodAutoscaler's status what its Revision needs to know of the ServerlessService.
func MirrorService(status *v1alpha1.PodAutoscalerStatus, sks *netv1alpha1.ServerlessService) {
	status.ServiceName, status.MetricsServiceName = sks.Status.ServiceName, sks.Status.PrivateServiceName
	if sks.IsReady() {
		status.MarkSKSReady()
	} else {
		status.MarkSKSNotReady(sks.Status.GetCondition(netv1alpha1.ServerlessServiceConditionReady).GetMessage())
	}
}
