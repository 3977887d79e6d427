package boot

import (
	"testing"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"
)

func TestAClusterIsKnownByItsAPIServersServiceOrNotAtAll(t *testing.T) {
	core, logs := observer.New(zap.WarnLevel)
	c := &Component{Logger: zap.New(core).Sugar()}
	service := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "kubernetes", UID: "east"}}
	if id := c.clusterID(t.Context(), fake.NewClientset(service).CoreV1()); id != "east" || logs.Len() != 0 {
		t.Errorf("got %q and %v", id, logs.All())
	}
	if id := c.clusterID(t.Context(), fake.NewClientset().CoreV1()); id != "" || logs.Len() != 1 {
		t.Errorf("without the Service, got %q and %v", id, logs.All())
	}
}
