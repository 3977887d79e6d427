package main

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
	kubeclient "knative.dev/pkg/client/injection/kube/client"
	"knative.dev/pkg/logging"
)

const testNamespace, testLease = "knative-serving", "autoscaler-bucket-00-of-01"

var leaseMeta = metav1.ObjectMeta{Namespace: testNamespace, Name: testLease}

func stockEndpoints(ip string) *corev1.Endpoints {
	return &corev1.Endpoints{ObjectMeta: leaseMeta, Subsets: []corev1.EndpointSubset{{Addresses: []corev1.EndpointAddress{{IP: ip}}}}}
}

func stockSlice(ip string) *discoveryv1.EndpointSlice {
	return &discoveryv1.EndpointSlice{ObjectMeta: leaseMeta, AddressType: discoveryv1.AddressTypeIPv4, Endpoints: []discoveryv1.Endpoint{{Addresses: []string{ip}}}}
}

// leaseCluster is a cluster in which this pod holds the lease.
type leaseCluster struct {
	*fake.Clientset
	t *testing.T
	// slicesForbidden gives the role of Knative 1.21.
	slicesForbidden atomic.Bool
	endTerm         func()
}

func holdLease(t *testing.T, ip string, slicesForbidden bool, left ...runtime.Object) *leaseCluster {
	t.Setenv("SYSTEM_NAMESPACE", testNamespace)
	t.Setenv("POD_IP", ip)
	c := &leaseCluster{Clientset: fake.NewClientset(left...), t: t}
	c.slicesForbidden.Store(slicesForbidden)
	c.PrependReactor("*", "endpointslices", func(action clienttesting.Action) (bool, runtime.Object, error) {
		return c.slicesForbidden.Load(), nil, apierrors.NewForbidden(action.GetResource().GroupResource(), testLease, errors.New("no such right"))
	})
	term, cancel := context.WithCancel(logging.WithLogger(context.WithValue(t.Context(), kubeclient.Key{}, c.Clientset), zap.NewNop().Sugar()))
	c.endTerm = cancel
	go claimService(term, testLease)
	synctest.Wait()
	return c
}

// expect compares all backends of the Service. Kubernetes mirrors Endpoints into a slice, so both kinds count.
func (c *leaseCluster) expect(want ...string) {
	c.t.Helper()
	synctest.Wait()
	var got []string
	object, _ := c.Tracker().Get(discoveryv1.SchemeGroupVersion.WithResource("endpointslices"), testNamespace, testLease)
	if slice, ok := object.(*discoveryv1.EndpointSlice); ok {
		for _, endpoint := range slice.Endpoints {
			got = append(got, string(slice.AddressType)+" slice "+endpoint.Addresses[0])
		}
	}
	object, _ = c.Tracker().Get(corev1.SchemeGroupVersion.WithResource("endpoints"), testNamespace, testLease)
	if endpoints, ok := object.(*corev1.Endpoints); ok {
		got = append(got, "Endpoints "+endpoints.Subsets[0].Addresses[0].IP)
	}
	if !slices.Equal(got, want) {
		c.t.Errorf("the backends are %q, want %q", got, want)
	}
}

func TestTheHolderIsTheOnlyBackendOfTheLeasesServiceForItsTerm(t *testing.T) {
	const dead = "10.0.0.9"
	for name, c := range map[string]struct {
		ip              string
		slicesForbidden bool
		left            []runtime.Object
		want            string
	}{
		"new on 1.21":            {"10.0.0.1", true, nil, "Endpoints 10.0.0.1"},
		"after stock 1.21":       {"10.0.0.1", true, []runtime.Object{stockEndpoints(dead)}, "Endpoints 10.0.0.1"},
		"new on 1.24":            {"10.0.0.1", false, nil, "IPv4 slice 10.0.0.1"},
		"after stock 1.24":       {"10.0.0.1", false, []runtime.Object{stockSlice(dead)}, "IPv4 slice 10.0.0.1"},
		"both kinds left behind": {"10.0.0.1", false, []runtime.Object{stockSlice(dead), stockEndpoints(dead)}, "IPv4 slice 10.0.0.1"},
		"another IP family":      {"fd00::1", false, []runtime.Object{stockSlice(dead)}, "IPv6 slice fd00::1"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				cluster := holdLease(t, c.ip, c.slicesForbidden, c.left...)
				cluster.expect(c.want)
				if _, err := cluster.CoreV1().Services(testNamespace).Get(t.Context(), testLease, metav1.GetOptions{}); err != nil {
					t.Error(err)
				}
				cluster.ClearActions()
				time.Sleep(5 * time.Minute)
				for _, action := range cluster.Actions() {
					if action.GetVerb() != "get" {
						t.Errorf("with nothing to change: %s %s", action.GetVerb(), action.GetResource().Resource)
					}
				}
				cluster.endTerm()
				cluster.expect()
			})
		})
	}
}

func TestTheBackendFollowsAnUpgradeOfKnativesRole(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster := holdLease(t, "10.0.0.1", true)
		cluster.slicesForbidden.Store(false)
		time.Sleep(time.Minute)
		cluster.expect("IPv4 slice 10.0.0.1")
	})
}

func TestAFormerHolderLeavesItsSuccessorsBackend(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster := holdLease(t, "10.0.0.1", false)
		_, sliceErr := cluster.DiscoveryV1().EndpointSlices(testNamespace).Update(t.Context(), stockSlice("10.0.0.2"), metav1.UpdateOptions{})
		_, endpointsErr := cluster.CoreV1().Endpoints(testNamespace).Create(t.Context(), stockEndpoints("10.0.0.2"), metav1.CreateOptions{})
		if err := errors.Join(sliceErr, endpointsErr); err != nil {
			t.Fatal(err)
		}
		cluster.endTerm()
		cluster.expect("IPv4 slice 10.0.0.2", "Endpoints 10.0.0.2")
	})
}
