package boot

import (
	"context"
	"time"

	"go.uber.org/zap"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
)

// clusterID tells this cluster from others on the same NATS, or is empty if it cannot be read. It is the UID of the
// API server's own Service, which is as old as the cluster. Knative's activator may read that, and may not read namespaces.
func (c *Component) clusterID(ctx context.Context, core coreclient.ServicesGetter) string {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	service, err := core.Services(metav1.NamespaceDefault).Get(ctx, "kubernetes", metav1.GetOptions{})
	if err != nil {
		c.Logger.Warnw("Cannot identify this cluster, so NATS messages of other clusters will not be recognized", zap.Error(err))
		return ""
	}
	return string(service.UID)
}
