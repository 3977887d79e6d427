package workload

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
)

func TestAPodRequestsWhatItsContainersAndSidecarsDo(t *testing.T) {
	indexer := cache.NewIndexer(cache.MetaNamespaceKeyFunc, cache.Indexers{})
	pods, err := IndexPods(indexer, label)
	if err != nil {
		t.Fatal(err)
	}
	container := corev1.Container{Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{
		corev1.ResourceCPU: resource.MustParse("250m"), corev1.ResourceMemory: resource.MustParse("1Gi"),
	}}}
	sidecar := container
	sidecar.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
	if err := indexer.Add(pods.Trim(pods.Trim(&corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "pod", Labels: map[string]string{label: "hello"}},
		Spec:       corev1.PodSpec{InitContainers: []corev1.Container{container, sidecar}, Containers: []corev1.Container{container, container, {}}},
	}))); err != nil {
		t.Fatal(err)
	}
	if cores, bytes := pods.Of("default", "hello").Requests(); cores != 0.75 || bytes != 3<<30 {
		t.Errorf("got %v cores and %v bytes", cores, bytes)
	}
}
