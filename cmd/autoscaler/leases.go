package main

import (
	"context"
	"os"
	"time"

	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	kubeclient "knative.dev/pkg/client/injection/kube/client"
	"knative.dev/pkg/logging"
	"knative.dev/pkg/system"

	"github.com/swell/swell/collector"
)

// announce tells the activators which leases are in the hands of an autoscaler that hears NATS.
func announce(ctx context.Context, leads func() []collector.Lead, publish func(collector.Lead)) {
	wait.Until(func() {
		for _, lead := range leads() {
			publish(lead)
		}
	}, collector.Interval, ctx.Done())
}

// claimService points the lease's Service at this pod. In a mesh it is the only way
// by which other autoscalers, stock ones too, can forward stats to the holder.
func claimService(term context.Context, lease string) {
	wait.UntilWithContext(term, func(ctx context.Context) {
		if err := pointService(ctx, kubeclient.Get(ctx).CoreV1(), lease, os.Getenv("POD_IP")); err == nil {
			<-ctx.Done()
		} else if ctx.Err() == nil {
			logging.FromContext(ctx).Warnw("Cannot point the lease's Service here", zap.String("lease", lease), zap.Error(err))
		}
	}, 5*time.Second)
}

func pointService(ctx context.Context, core typedcorev1.CoreV1Interface, name, ip string) error {
	const portName = "http"
	meta := metav1.ObjectMeta{Name: name}
	services, endpoints := core.Services(system.Namespace()), core.Endpoints(system.Namespace())
	_, err := services.Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		ports := []corev1.ServicePort{{Name: portName, Port: statsPort}}
		_, err = services.Create(ctx, &corev1.Service{ObjectMeta: meta, Spec: corev1.ServiceSpec{Ports: ports}}, metav1.CreateOptions{})
	}
	if err != nil {
		return err
	}
	// An update with no version replaces the object, or makes it.
	_, err = endpoints.Update(ctx, &corev1.Endpoints{ObjectMeta: meta, Subsets: []corev1.EndpointSubset{{
		Addresses: []corev1.EndpointAddress{{IP: ip}},
		Ports:     []corev1.EndpointPort{{Name: portName, Port: statsPort}},
	}}}, metav1.UpdateOptions{})
	return err
}
