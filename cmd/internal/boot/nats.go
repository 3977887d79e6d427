package boot

import (
	"context"
	"crypto/rand"
	"fmt"
	"sync"
	"time"

	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubeclient "knative.dev/pkg/client/injection/kube/client"
	"knative.dev/pkg/network"
	"knative.dev/pkg/system"

	"github.com/swell/swell/collector/bus"
)

// natsName is that of the Service and of the Secret. config/nats.yaml reads the Secret's keys too.
const natsName = "swell-nats"

// lookupTimeout leaves time for the rest of the handshake.
const lookupTimeout = 500 * time.Millisecond

// Bus connects to the cluster's NATS. lost may be nil.
//
// The credentials come from the API server, not from a volume: the pod can start
// before they exist, and a new password needs no restart.
func (c *Component) Bus(ctx context.Context, lost func()) (*bus.Bus, error) {
	var (
		mu   sync.Mutex
		last map[string][]byte
	)
	return bus.Connect(bus.Options{
		URL:  "nats://" + network.GetServiceHostname(natsName, system.Namespace()) + ":4222",
		Name: c.Pod, Logger: c.Logger, Lost: lost,
		Credentials: func() (user, password string) {
			mu.Lock()
			defer mu.Unlock()
			ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
			defer cancel()
			if secret, err := kubeclient.Get(ctx).CoreV1().Secrets(system.Namespace()).Get(ctx, natsName, metav1.GetOptions{}); err == nil {
				last = secret.Data
			} else {
				c.Logger.Warnw("Cannot read the NATS credentials; trying the last known", zap.Error(err))
			}
			return string(last[corev1.BasicAuthUsernameKey]), string(last[corev1.BasicAuthPasswordKey])
		},
	})
}

// MakeCredentials creates the Secret with a random password, unless it exists.
func MakeCredentials(ctx context.Context) error {
	_, err := kubeclient.Get(ctx).CoreV1().Secrets(system.Namespace()).Create(ctx, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{
			Name:   natsName,
			Labels: map[string]string{"app.kubernetes.io/part-of": "swell"},
		},
		Type: corev1.SecretTypeBasicAuth,
		StringData: map[string]string{
			corev1.BasicAuthUsernameKey: "swell",
			corev1.BasicAuthPasswordKey: "swell" + rand.Text(), // NATS would read a leading digit as a number.
		},
	}, metav1.CreateOptions{})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return fmt.Errorf("create the Secret %s: %w", natsName, err)
	}
	return nil
}
