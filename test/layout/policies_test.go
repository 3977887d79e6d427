package layout

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// In Istio's ambient mode, traffic between pods arrives on one port, and the kubelet's probes come from fixed addresses.
const ambientPort = 15008

var ambientProbeSources = []string{"169.254.7.127/32", "fd16:9254:7127:1337:ffff:ffff:ffff:ffff/128"}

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
				if peer.NamespaceSelector != nil || peer.IPBlock != nil && !slices.Contains(ambientProbeSources, peer.IPBlock.CIDR) {
					t.Errorf("%s reaches beyond the namespace", policy.Name)
				}
				return peer.PodSelector != nil && selects(t, peer.PodSelector, from)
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

func TestAnAmbientMeshReachesThePodsForThoseThatMustTalk(t *testing.T) {
	policies := objects[networkingv1.NetworkPolicy](t, "NetworkPolicy", base, shadow)
	pods := map[string]labels.Set{"stranger": {}}
	for _, d := range objects[appsv1.Deployment](t, "Deployment", base, shadow) {
		pods[d.Name] = d.Spec.Template.Labels
	}
	for to, want := range map[string]string{
		"swell-nats": "activator autoscaler swell-collector swell-nats",
		"autoscaler": "activator autoscaler",
		// These two serve only ports that are open to all.
		"swell-collector": "activator autoscaler autoscaler-hpa stranger swell-collector swell-nats swell-shadow",
		"swell-shadow":    "activator autoscaler autoscaler-hpa stranger swell-collector swell-nats swell-shadow",
	} {
		admitted := slices.DeleteFunc(slices.Sorted(maps.Keys(pods)), func(from string) bool { return !admits(t, policies, pods[from], pods[to], ambientPort) })
		if got := strings.Join(admitted, " "); got != want {
			t.Errorf("%s admits %q, want %q", to, got, want)
		}
	}
}

func TestProbesPassInAnAmbientMesh(t *testing.T) {
	policies := objects[networkingv1.NetworkPolicy](t, "NetworkPolicy", base, shadow)
	admitsSource := func(pod labels.Set, source string, port int32) bool {
		return admits(t, policies, nil, pod, port) || slices.ContainsFunc(policies, func(policy networkingv1.NetworkPolicy) bool {
			return selects(t, &policy.Spec.PodSelector, pod) && slices.ContainsFunc(policy.Spec.Ingress, func(rule networkingv1.NetworkPolicyIngressRule) bool {
				return slices.ContainsFunc(rule.Ports, func(p networkingv1.NetworkPolicyPort) bool { return p.Port.IntVal == port }) &&
					slices.ContainsFunc(rule.From, func(peer networkingv1.NetworkPolicyPeer) bool {
						return peer.IPBlock != nil && peer.IPBlock.CIDR == source
					})
			})
		})
	}
	for _, d := range objects[appsv1.Deployment](t, "Deployment", base, shadow) {
		c := d.Spec.Template.Spec.Containers[0]
		for _, probe := range []*corev1.Probe{c.ReadinessProbe, c.LivenessProbe} {
			port := probe.HTTPGet.Port.IntVal
			if i := slices.IndexFunc(c.Ports, func(p corev1.ContainerPort) bool { return p.Name == probe.HTTPGet.Port.StrVal }); i >= 0 {
				port = c.Ports[i].ContainerPort
			}
			for _, source := range ambientProbeSources {
				if !admitsSource(d.Spec.Template.Labels, source, port) {
					t.Errorf("a probe from %s cannot reach port %d of %s", source, port, d.Name)
				}
			}
		}
	}
}

func TestIstiosPoliciesAdmitTheAccountsOfThePodsThatNetworkPoliciesAdmit(t *testing.T) {
	type authorizationPolicy struct {
		Spec struct {
			Selector metav1.LabelSelector
			Rules    []struct {
				From []struct{ Source struct{ Principals []string } }
				To   []struct{ Operation struct{ Ports []string } }
			}
		}
	}
	authorizations := objects[authorizationPolicy](t, "", root+"/config/istio/*.yaml")
	authorized := func(account string, to labels.Set, port int32) bool {
		for _, policy := range authorizations {
			for _, rule := range policy.Spec.Rules {
				if selects(t, &policy.Spec.Selector, to) && slices.Contains(rule.To[0].Operation.Ports, fmt.Sprint(port)) &&
					(len(rule.From) == 0 || slices.Contains(rule.From[0].Source.Principals, "*/ns/knative-serving/sa/"+account)) {
					return true
				}
			}
		}
		return false
	}
	policies, deployments := objects[networkingv1.NetworkPolicy](t, "NetworkPolicy", base, shadow), objects[appsv1.Deployment](t, "Deployment", base, shadow)
	for _, to := range deployments {
		pod := to.Spec.Template
		if admits(t, policies, nil, pod.Labels, 1) {
			continue // It has no NetworkPolicy, and keeps the mesh's rules for Knative's own.
		}
		for _, port := range pod.Spec.Containers[0].Ports {
			want := map[string]bool{"stranger": admits(t, policies, nil, pod.Labels, port.ContainerPort)}
			for _, from := range deployments {
				account := from.Spec.Template.Spec.ServiceAccountName
				want[account] = want[account] || admits(t, policies, from.Spec.Template.Labels, pod.Labels, port.ContainerPort)
			}
			for account, admitted := range want {
				if authorized(account, pod.Labels, port.ContainerPort) != admitted {
					t.Errorf("%s to port %d of %s: want admitted to be %t", account, port.ContainerPort, to.Name, admitted)
				}
			}
		}
	}
}
