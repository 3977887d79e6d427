package scraper

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"knative.dev/serving/pkg/apis/autoscaling"
	"knative.dev/serving/pkg/apis/autoscaling/v1alpha1"
	"knative.dev/serving/pkg/apis/serving"
)

// identity is what an informer needs of an object. It has none of the weight of a whole one.
type identity struct{ namespace, name, version string }

func identify(meta metav1.ObjectMeta) identity {
	return identity{meta.Namespace, meta.Name, meta.ResourceVersion}
}

// GetObjectMeta implements metav1.ObjectMetaAccessor.
func (i identity) GetObjectMeta() metav1.Object {
	return &metav1.ObjectMeta{Namespace: i.namespace, Name: i.name, ResourceVersion: i.version}
}

// autoscaler is what matters of a PodAutoscaler.
type autoscaler struct {
	identity
	service, configuration, privateService string
	ours, inactive                         bool
}

// endpoints are the ready addresses of a public Service.
type endpoints struct {
	identity
	ips []string
}

// trim is the informers' transform. Pods stay pods, for Knative's scraper.
func trim(object any) (any, error) {
	switch whole := object.(type) {
	case *v1alpha1.PodAutoscaler:
		return &autoscaler{
			identity: identify(whole.ObjectMeta), privateService: whole.Status.MetricsServiceName,
			service: whole.Labels[serving.ServiceLabelKey], configuration: whole.Labels[serving.ConfigurationLabelKey],
			ours: whole.Class() == autoscaling.KPA, inactive: whole.Status.IsInactive(),
		}, nil
	case *corev1.Endpoints:
		trimmed := &endpoints{identity: identify(whole.ObjectMeta)}
		for _, subset := range whole.Subsets {
			for _, address := range subset.Addresses {
				trimmed.ips = append(trimmed.ips, address.IP)
			}
		}
		return trimmed, nil
	case *corev1.Pod:
		return trimPod(whole), nil
	}
	return object, nil
}

func trimPod(pod *corev1.Pod) *corev1.Pod {
	trimmed := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: pod.Namespace, Name: pod.Name, ResourceVersion: pod.ResourceVersion, DeletionTimestamp: pod.DeletionTimestamp,
			Labels: map[string]string{serving.RevisionLabelKey: pod.Labels[serving.RevisionLabelKey]},
		},
		Status: corev1.PodStatus{Phase: pod.Status.Phase, PodIP: pod.Status.PodIP, StartTime: pod.Status.StartTime},
	}
	if isReady(pod) {
		trimmed.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	}
	return trimmed
}

func isReady(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && pod.Status.PodIP != "" && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}
