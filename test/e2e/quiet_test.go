//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// sweep removes all of the tests' services, and their pods in seconds, where a queue-proxy would linger for half a minute.
// The kubelet keeps to a pod's first grace period, so the pods must go first, while a quota bars new ones.
func sweep(t *testing.T, all ...*service) {
	t.Helper()
	ctx, quotas := context.WithoutCancel(t.Context()), kube.CoreV1().ResourceQuotas(namespace)
	quota, err := quotas.Create(ctx, &corev1.ResourceQuota{
		ObjectMeta: metav1.ObjectMeta{Name: "no-pods"},
		Spec:       corev1.ResourceQuotaSpec{Hard: corev1.ResourceList{corev1.ResourcePods: resource.Quantity{}}},
	}, metav1.CreateOptions{})
	check(t, err)
	defer func() { check(t, quotas.Delete(ctx, quota.Name, metav1.DeleteOptions{})) }()
	eventually(t, "the quota holds", func() (bool, string) {
		current, err := quotas.Get(ctx, quota.Name, metav1.GetOptions{})
		check(t, err)
		return len(current.Status.Hard) > 0, current.Status.String()
	})

	check(t, kube.CoreV1().Pods(namespace).DeleteCollection(ctx, *metav1.NewDeleteOptions(1), metav1.ListOptions{}))
	for _, s := range all {
		s.remove()
	}
	awaitNoPods(t)
	eventually(t, "no ReplicaSet is left", func() (bool, string) {
		sets, err := kube.AppsV1().ReplicaSets(namespace).List(ctx, metav1.ListOptions{})
		check(t, err)
		return len(sets.Items) == 0, fmt.Sprint(len(sets.Items), " of them")
	})
}

// awaitNoPods returns once the tests have no pod, and none of Knative's is ending.
func awaitNoPods(t *testing.T) {
	t.Helper()
	eventually(t, "no pod is left", func() (bool, string) {
		time.Sleep(400 * time.Millisecond) // Listing competes with the kubelet.
		for _, space := range []string{namespace, system} {
			pods, err := kube.CoreV1().Pods(space).List(t.Context(), metav1.ListOptions{})
			check(t, err)
			for _, pod := range pods.Items {
				if space == namespace || pod.DeletionTimestamp != nil {
					return false, pod.Name
				}
			}
		}
		return true, ""
	})
}
