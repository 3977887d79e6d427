package workload

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// trimRequests returns the CPU and memory that a pod requests while it runs, as those of the pod as a whole. It is nil if there are none.
func trimRequests(spec *corev1.PodSpec) *corev1.ResourceRequirements {
	if len(spec.Containers) == 0 {
		return spec.Resources // An informer may trim a pod twice.
	}
	sidecars := slices.DeleteFunc(slices.Clone(spec.InitContainers), func(c corev1.Container) bool { return c.RestartPolicy == nil })
	total := corev1.ResourceList{}
	for _, container := range append(sidecars, spec.Containers...) {
		for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
			if request, found := container.Resources.Requests[name]; found {
				sum := total[name]
				sum.Add(request)
				total[name] = sum
			}
		}
	}
	if len(total) == 0 {
		return nil
	}
	return &corev1.ResourceRequirements{Requests: total}
}

// Requests returns the cores and the bytes of memory that the largest of the pods requests. Both are 0 if there is no pod.
func (s PodSet) Requests() (cores, bytes float64) {
	for _, pod := range s.List(func(pod *corev1.Pod) bool { return pod.Spec.Resources != nil }) {
		requests := pod.Spec.Resources.Requests
		cores, bytes = max(cores, requests.Cpu().AsApproximateFloat64()), max(bytes, requests.Memory().AsApproximateFloat64())
	}
	return cores, bytes
}
