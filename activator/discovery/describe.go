package discovery

import (
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"knative.dev/networking/pkg/apis/networking"
	netconfig "knative.dev/networking/pkg/config"
	"knative.dev/serving/pkg/apis/config"
	"knative.dev/serving/pkg/apis/serving"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"

	"github.com/swell/swell/activator"
	"github.com/swell/swell/collector"
	"github.com/swell/swell/config/settings"
)

func describe(revision *servingv1.Revision, own settings.Revision) activator.Revision {
	seconds := func(n *int64, unset int64) time.Duration { return time.Duration(ptr.Deref(n, unset)) * time.Second }
	return activator.Revision{
		Key:                  collector.Key{Namespace: revision.Namespace, Name: revision.Name},
		Service:              revision.Labels[serving.ServiceLabelKey],
		Configuration:        revision.Labels[serving.ConfigurationLabelKey],
		MaxQueued:            int(own.MaxQueued),
		IgnoredPaths:         own.IgnoredPaths,
		Paused:               own.Spec.Pause.AtZero(ptr.Deref(revision.Status.DesiredReplicas, 1)),
		MaxWait:              own.MaxQueueWait,
		Deadline:             collector.Deadline{Within: own.Spec.Objective.Within, Latency: own.Spec.Objective.Latency},
		Concurrency:          int(revision.Spec.GetContainerConcurrency()),
		Timeout:              seconds(revision.Spec.TimeoutSeconds, config.DefaultRevisionTimeoutSeconds),
		ResponseStartTimeout: seconds(revision.Spec.ResponseStartTimeoutSeconds, 0),
		IdleTimeout:          seconds(revision.Spec.IdleTimeoutSeconds, 0),
		FullDuplex:           strings.EqualFold(revision.Annotations[config.AllowHTTPFullDuplexFeatureKey], string(config.Enabled)),
	}
}

// podsOf returns the pods in the Endpoints of a revision's private Service.
func podsOf(revision *servingv1.Revision, endpoints *corev1.Endpoints) activator.Pods {
	var pods activator.Pods
	name, early := networking.ServicePortName(revision.GetProtocol()), queueProxyKnowsReadiness(revision)
	for _, subset := range endpoints.Subsets {
		i := slices.IndexFunc(subset.Ports, func(port corev1.EndpointPort) bool { return port.Name == name })
		if i < 0 {
			continue
		}
		for _, address := range subset.Addresses {
			pods.Ready = append(pods.Ready, hostPort(address.IP, subset.Ports[i].Port))
		}
		for _, address := range subset.NotReadyAddresses {
			if early {
				pods.Starting = append(pods.Starting, hostPort(address.IP, subset.Ports[i].Port))
			}
		}
	}
	return pods
}

// queueProxyKnowsReadiness is false if readiness also depends on something that the queue-proxy cannot check:
// a readiness gate, a startup probe or an exec probe.
func queueProxyKnowsReadiness(revision *servingv1.Revision) bool {
	return len(revision.Spec.ReadinessGates) == 0 && !slices.ContainsFunc(revision.Spec.Containers, func(c corev1.Container) bool {
		return c.StartupProbe != nil || c.ReadinessProbe != nil && c.ReadinessProbe.Exec != nil
	})
}

func clusterAddress(revision *servingv1.Revision, service *corev1.Service) string {
	if net.ParseIP(service.Spec.ClusterIP) == nil {
		return ""
	}
	for _, port := range service.Spec.Ports {
		if port.Name == networking.ServicePortName(revision.GetProtocol()) {
			return hostPort(service.Spec.ClusterIP, port.Port)
		}
	}
	return ""
}

// meshFallback returns the Service's address if config-network lets us fall back to it, and whether pods must be reached only through it.
func meshFallback(network *netconfig.Config, address string) (service string, only bool) {
	if network.EnableMeshPodAddressability || network.MeshCompatibilityMode == netconfig.MeshCompatibilityModeDisabled {
		return "", false
	}
	return address, address != "" && network.MeshCompatibilityMode == netconfig.MeshCompatibilityModeEnabled
}

// addressesOf returns the sorted IP addresses in the Endpoints of a revision's public Service.
func addressesOf(endpoints *corev1.Endpoints) []string {
	var ips []string
	for _, subset := range endpoints.Subsets {
		for _, address := range subset.Addresses {
			ips = append(ips, address.IP)
		}
	}
	slices.Sort(ips)
	return slices.Compact(ips)
}

func hostPort(ip string, port int32) string { return net.JoinHostPort(ip, strconv.Itoa(int(port))) }
