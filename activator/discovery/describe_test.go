package discovery

import (
	"reflect"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	netconfig "knative.dev/networking/pkg/config"
	"knative.dev/serving/pkg/apis/config"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"

	"github.com/swell/swell/activator"
	"github.com/swell/swell/collector"
	"github.com/swell/swell/config/settings"
)

func revisionWith(containers ...corev1.Container) *servingv1.Revision {
	return &servingv1.Revision{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "hello"},
		Spec:       servingv1.RevisionSpec{PodSpec: corev1.PodSpec{Containers: containers}},
	}
}

func endpoints(port corev1.EndpointPort, ready []string, notReady ...string) *corev1.Endpoints {
	subset := corev1.EndpointSubset{Ports: []corev1.EndpointPort{{Name: "http-autometric", Port: 9090}, port}}
	for _, ip := range ready {
		subset.Addresses = append(subset.Addresses, corev1.EndpointAddress{IP: ip})
	}
	for _, ip := range notReady {
		subset.NotReadyAddresses = append(subset.NotReadyAddresses, corev1.EndpointAddress{IP: ip})
	}
	return &corev1.Endpoints{Subsets: []corev1.EndpointSubset{subset}}
}

func TestDescribe(t *testing.T) {
	revision := revisionWith(corev1.Container{})
	revision.Annotations = map[string]string{config.AllowHTTPFullDuplexFeatureKey: "enabled"}
	revision.Spec.ContainerConcurrency, revision.Spec.IdleTimeoutSeconds = new(int64(4)), new(int64(7))
	want := activator.Revision{
		Key: collector.Key{Namespace: "default", Name: "hello"}, Concurrency: 4, FullDuplex: true, MaxQueued: 9,
		Timeout: 5 * time.Minute, IdleTimeout: 7 * time.Second,
	}
	if got := describe(revision, settings.Revision{MaxQueued: 9}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestTheObjectiveIsTheDeadline(t *testing.T) {
	cluster, _ := settings.Cluster{}.Update(map[string]string{"objective": "p99 wait 1s"})
	for annotation, want := range map[string]collector.Deadline{
		"p95 latency 500ms": {Within: 500 * time.Millisecond, Latency: true},
		"none":              {},
		"malformed":         {Within: time.Second},
	} {
		annotations, _ := settings.Annotations{}.Update(map[string]string{"autoscaling.knative.dev/objective": annotation})
		if got := describe(revisionWith(corev1.Container{}), settings.Resolve(cluster, annotations, 0)).Deadline; got != want {
			t.Errorf("%s: got %+v, want %+v", annotation, got, want)
		}
	}
}

func TestPodsOf(t *testing.T) {
	http1 := endpoints(corev1.EndpointPort{Name: "http", Port: 8012}, []string{"192.0.2.1"}, "192.0.2.2")
	h2c := endpoints(corev1.EndpointPort{Name: "http2", Port: 8013}, []string{"2001:db8::1"})
	exec := &corev1.Probe{ProbeHandler: corev1.ProbeHandler{Exec: &corev1.ExecAction{}}}
	onlyReady := activator.Pods{Ready: []string{"192.0.2.1:8012"}}
	for name, c := range map[string]struct {
		revision  *servingv1.Revision
		endpoints *corev1.Endpoints
		want      activator.Pods
	}{
		"starting pods are probed":  {revisionWith(corev1.Container{}), http1, activator.Pods{Ready: onlyReady.Ready, Starting: []string{"192.0.2.2:8012"}}},
		"not with an exec probe":    {revisionWith(corev1.Container{ReadinessProbe: exec}), http1, onlyReady},
		"nor with a start-up probe": {revisionWith(corev1.Container{Ports: []corev1.ContainerPort{{}}}, corev1.Container{StartupProbe: &corev1.Probe{}}), http1, onlyReady},
		"h2c on IPv6":               {revisionWith(corev1.Container{Ports: []corev1.ContainerPort{{Name: "h2c"}}}), h2c, activator.Pods{Ready: []string{"[2001:db8::1]:8013"}}},
		"another protocol's port":   {revisionWith(corev1.Container{}), h2c, activator.Pods{}},
	} {
		if got := podsOf(c.revision, c.endpoints); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestTheActivatorsAreTheReadyAddressesInOrder(t *testing.T) {
	public := endpoints(corev1.EndpointPort{}, []string{"192.0.2.3", "192.0.2.1", "192.0.2.3"}, "192.0.2.0")
	if got := addressesOf(public); !reflect.DeepEqual(got, []string{"192.0.2.1", "192.0.2.3"}) {
		t.Errorf("got %v", got)
	}
}

func TestEachMeshModeHasItsWayToThePods(t *testing.T) {
	for _, c := range []struct {
		mode, addressable, service string
		only                       bool
	}{{"auto", "false", "service", false}, {"enabled", "false", "service", true}, {"disabled", "false", "", false}, {"auto", "true", "", false}} {
		network, err := netconfig.NewConfigFromMap(map[string]string{"mesh-compatibility-mode": c.mode, "enable-mesh-pod-addressability": c.addressable})
		if err != nil {
			t.Fatal(err)
		}
		if service, only := meshFallback(network, "service"); service != c.service || only != c.only {
			t.Errorf("%+v: got %q, %t", c, service, only)
		}
	}
}
