package main

import (
	"net/netip"
	"strings"
	"testing"

	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"
)

func TestWhoMaySendStats(t *testing.T) {
	pods := cache.NewIndexer(cache.MetaNamespaceKeyFunc, nil)
	for name, status := range map[string]corev1.PodStatus{
		"starting": {Phase: corev1.PodPending, PodIPs: []corev1.PodIP{{IP: "10.0.0.1"}, {IP: "fd00::1"}}},
		"evicted":  {Phase: corev1.PodFailed, PodIPs: []corev1.PodIP{{IP: "10.0.0.2"}}},
	} {
		if err := pods.Add(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name}, Status: status}); err != nil {
			t.Fatal(err)
		}
	}
	networks, err := parseNetworks("10.1.0.0/16, 10.2.0.1/32")
	if err != nil {
		t.Fatal(err)
	}
	s := &senders{pods: corelisters.NewPodLister(pods), networks: networks, logger: zap.NewNop().Sugar()}
	for address, want := range map[string]bool{
		"10.0.0.1": true, "fd00::1": true, "10.0.0.2": false, "10.0.0.3": false, "10.1.2.3": true, "10.2.0.1": true, "10.2.0.2": false, "127.0.0.6": true,
		"::6": true, "::7": false,
	} {
		if got := s.admit(netip.MustParseAddr(address)); got != want {
			t.Errorf("%s: got %t, want %t", address, got, want)
		}
	}
	if _, err := parseNetworks("10.1.0.0/16,nodes"); err == nil || !strings.Contains(err.Error(), `STATS_NETWORKS has "nodes"`) {
		t.Errorf("got %v, want the variable and the bad value", err)
	}
}
