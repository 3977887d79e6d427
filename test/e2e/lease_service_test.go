//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"knative.dev/serving/pkg/autoscaler/bucket"
)

// holderIsTheOnlyBackend reads every slice of the lease's Service, as kube-proxy and a mesh do. It holds for Knative's autoscaler too.
func holderIsTheOnlyBackend(t *testing.T) func() (bool, string) {
	name := bucket.AutoscalerBucketName(0, 1)
	return func() (bool, string) {
		lease, err := kube.CoordinationV1().Leases(system).Get(t.Context(), name, metav1.GetOptions{})
		check(t, err)
		holder, ip, _ := strings.Cut(ptr.Deref(lease.Spec.HolderIdentity, ""), "_")
		live := slices.ContainsFunc(livePods(t, system, "app=autoscaler"), func(pod corev1.Pod) bool { return pod.Name == holder && pod.Status.PodIP == ip })
		list, err := kube.DiscoveryV1().EndpointSlices(system).List(t.Context(), metav1.ListOptions{LabelSelector: discoveryv1.LabelServiceName + "=" + name})
		check(t, err)
		var backends, names []string
		for _, slice := range list.Items {
			names = append(names, slice.Name)
			for _, endpoint := range slice.Endpoints {
				backends = append(backends, endpoint.Addresses...)
			}
		}
		return live && slices.Equal(backends, []string{ip}), fmt.Sprintf("the holder %q at %s (live: %t), and the backends %v in the slices %v", holder, ip, live, backends, names)
	}
}

// It is not parallel, because it replaces the leader.
func TestTheLeasesServiceHasOnlyTheLiveHolderAsItsBackend(t *testing.T) {
	eventually(t, "the holder is the only backend", holderIsTheOnlyBackend(t))
	if testing.Short() {
		return
	}
	for _, pod := range livePods(t, system, "app=autoscaler") {
		check(t, kube.CoreV1().Pods(system).Delete(t.Context(), pod.Name, metav1.DeleteOptions{}))
	}
	eventually(t, "the next holder is the only backend", holderIsTheOnlyBackend(t))
	kubectl(t, "-n", system, "rollout", "status", "deployment", "autoscaler", "--timeout", patience.String())
}
