package boot

import (
	"context"
	"fmt"

	"go.uber.org/zap"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/cache"
	kubeclient "knative.dev/pkg/client/injection/kube/client"
	"knative.dev/pkg/network"
	"knative.dev/pkg/system"

	"github.com/swell/swell/cmd/internal/natsauth"
	"github.com/swell/swell/collector/bus"
)

// Bus connects to the user's own NATS if a Secret names one, and else to the bundled one. lost may be nil.
//
// The Secrets are watched, not mounted: the pod can start before they have a value, and
// a change applies at once. A bad value is logged, and leaves the connection as it is.
func (c *Component) Bus(ctx context.Context, lost func()) (*bus.Bus, error) {
	if bus.Permissions()[c.name] == nil {
		return nil, fmt.Errorf("%s has no NATS user", c.name)
	}
	b := bus.New(bus.Options{Name: c.Pod, Logger: c.Logger, Lost: lost, Cluster: c.clusterID(ctx, kubeclient.Get(ctx).CoreV1())})
	bundled := "nats://" + network.GetServiceHostname("swell-nats", system.Namespace()) + ":4222"
	go c.followAccess(ctx, kubeclient.Get(ctx).CoreV1().Secrets(system.Namespace()), bundled, b.Use)
	return b, nil
}

// followAccess calls use with each new way to NATS until ctx ends.
func (c *Component) followAccess(ctx context.Context, secrets coreclient.SecretInterface, bundledURL string, use func(bus.Access) error) {
	changes := make(chan struct{}, 1)
	changed := func() {
		select {
		case changes <- struct{}{}:
		default:
		}
	}
	own, bundled := natsauth.Watch(ctx, secrets, "swell-own-nats-"+c.name, changed), natsauth.Watch(ctx, secrets, natsauth.SecretName(c.name), changed)
	if !cache.WaitForCacheSync(ctx.Done(), own.Known, bundled.Known) {
		return
	}
	var last *bus.Access
	apply := func(from string, access bus.Access, err error) {
		if err == nil && (last == nil || access != *last) {
			if err = use(access); err == nil {
				last = &access
				c.Logger.Infow("Using new NATS credentials", "secret", from)
			}
		}
		if err != nil {
			c.Logger.Errorw("Cannot use the Secret "+from+"; keeping the last good one, if any", zap.Error(err))
		}
	}
	for {
		if secret := own.Get(); secret != nil {
			access, err := bus.ParseAccess(secret.Data)
			apply(own.Name, access, err)
		} else if secret := bundled.Get(); secret == nil {
			c.Logger.Warnf("There is neither a Secret %s nor %s", bundled.Name, own.Name)
		} else if password := string(secret.Data[natsauth.PasswordKey]); password != "" {
			apply(bundled.Name, bus.Access{URL: bundledURL, Username: natsauth.Username(c.name, password), Password: password}, nil)
		} else {
			c.Logger.Infof("Waiting for NATS to put a password into the Secret %s", bundled.Name)
		}
		select {
		case <-changes:
		case <-ctx.Done():
			return
		}
	}
}
