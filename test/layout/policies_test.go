package layout

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// admits reports whether a pod of our namespace may open a port of another.
func admits(t *testing.T, policies []networkingv1.NetworkPolicy, from, to labels.Set, port int32) bool {
	isolated := false
	for _, policy := range policies {
		if !selects(t, &policy.Spec.PodSelector, to) {
			continue
		}
		isolated = true
		for _, rule := range policy.Spec.Ingress {
			open := len(rule.Ports) == 0 || slices.ContainsFunc(rule.Ports, func(p networkingv1.NetworkPolicyPort) bool { return p.Port.IntVal == port })
			if open && (len(rule.From) == 0 || slices.ContainsFunc(rule.From, func(peer networkingv1.NetworkPolicyPeer) bool {
				if peer.NamespaceSelector != nil || peer.IPBlock != nil {
					t.Errorf("%s reaches beyond the namespace", policy.Name)
				}
				return selects(t, peer.PodSelector, from)
			})) {
				return true
			}
		}
	}
	return !isolated
}

func TestNetworkPoliciesAdmitThoseThatMustTalkAndNoOthers(t *testing.T) {
	policies, deployments := objects[networkingv1.NetworkPolicy](t, "NetworkPolicy", base), objects[appsv1.Deployment](t, "Deployment", base)
	pods := map[string]labels.Set{"stock-activator": {"app": "activator"}, "stock-autoscaler": {"app": "autoscaler"}, "stranger": {}}
	for name, pod := range pods {
		if !admits(t, policies, nil, pod, 1) {
			t.Errorf("a policy selects %s", name)
		}
	}
	for _, d := range deployments {
		pods[d.Name] = d.Spec.Template.Labels
	}
	got := map[string]string{}
	for _, d := range deployments {
		for _, port := range d.Spec.Template.Spec.Containers[0].Ports {
			admitted := slices.DeleteFunc(slices.Sorted(maps.Keys(pods)), func(from string) bool {
				return !admits(t, policies, pods[from], pods[d.Name], port.ContainerPort)
			})
			if len(admitted) < len(pods) {
				got[fmt.Sprint(d.Name, ":", port.ContainerPort)] = strings.Join(admitted, " ")
			}
		}
	}
	// All other ports are open. The kubelet reaches a pod whatever the policies say.
	want := map[string]string{
		"swell-nats:4222":      "activator autoscaler swell-collector",
		"swell-nats:6222":      "swell-nats",
		"swell-nats:8080":      "",
		"swell-collector:8080": "",
		"autoscaler:8080":      "activator autoscaler stock-activator stock-autoscaler",
	}
	if !maps.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}
