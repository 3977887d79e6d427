package main

import (
	"maps"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/features"
	featuretesting "k8s.io/client-go/features/testing"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/swell/swell/cmd/internal/natsauth"
	"github.com/swell/swell/test/wait"
)

func TestOnlyEmptySecretsGetAPassword(t *testing.T) {
	featuretesting.SetFeatureDuringTest(t, features.WatchListClient, false) // A fake client cannot stream a list.
	kube := fake.NewClientset()
	for _, role := range roles {
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "system", Name: natsauth.SecretName(role)}}
		if role == routes {
			secret.Data = map[string][]byte{natsauth.PasswordKey: []byte("kept")}
		}
		check(t, kube.Tracker().Add(secret))
	}
	passwords := watchPasswords(t.Context(), kube.CoreV1().Secrets("system"))
	wait.For(t, "a list and a watch of each", func() bool { return len(kube.Actions()) == 2*len(roles) })
	wait.For(t, "all have one of their own", func() bool {
		got := slices.Compact(slices.Sorted(maps.Values(passwords())))
		return len(got) == len(roles) && got[0] != ""
	})
	if got := passwords(); got[routes] != "kept" || len(got["collector"]) < 26 {
		t.Errorf("got %q", got)
	}
}

func TestThePeersAreTheOtherEndpointsOfTheRoutesService(t *testing.T) {
	featuretesting.SetFeatureDuringTest(t, features.WatchListClient, false) // A fake client cannot stream a list.
	slice := func(name, service string, pods map[string]string) *discoveryv1.EndpointSlice {
		s := &discoveryv1.EndpointSlice{ObjectMeta: metav1.ObjectMeta{Namespace: "system", Name: name, Labels: map[string]string{discoveryv1.LabelServiceName: service}}}
		for pod, ip := range pods {
			s.Endpoints = append(s.Endpoints, discoveryv1.Endpoint{Addresses: []string{ip}, TargetRef: &corev1.ObjectReference{Name: pod}})
		}
		return s
	}
	peers := watchPeers(t.Context(), fake.NewClientset(
		slice("one", "swell-nats-routes", map[string]string{"self": "192.0.2.1", "b": "192.0.2.2"}),
		slice("two", "swell-nats-routes", map[string]string{"b": "192.0.2.2", "c": "2001:db8::3"}),
		slice("three", "webhook", map[string]string{"d": "192.0.2.4"}),
	).DiscoveryV1().EndpointSlices("system"), "self")
	wait.For(t, "the list", func() bool { _, known := peers(); return known })
	if got, _ := peers(); !slices.Equal(got, []string{"192.0.2.2:6222", "[2001:db8::3]:6222"}) {
		t.Errorf("got %q", got)
	}
}
