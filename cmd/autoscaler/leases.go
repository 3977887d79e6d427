package main

import (
	"context"
	"os"
	"sync"
	"time"

	"go.uber.org/zap"
	"k8s.io/apimachinery/pkg/util/wait"
	kubeclient "knative.dev/pkg/client/injection/kube/client"
	"knative.dev/pkg/logging"
	"knative.dev/pkg/system"

	"github.com/swell/swell/collector"
)

// announce tells the activators every second which leases this autoscaler holds, so that they know that reports over NATS reach a writer.
func announce(ctx context.Context, leads func() []collector.Lead, publish func(collector.Lead)) {
	wait.Until(func() {
		for _, lead := range leads() {
			publish(lead)
		}
	}, collector.Interval, ctx.Done())
}

const (
	// backendCheck is how often a holder looks at its Service again. An upgrade of Knative changes the role, and deletes Endpoints.
	backendCheck = 30 * time.Second
	backendRetry = 2 * time.Second
	// withdrawTimeout bounds the clean-up after a term, for which a stopping process waits.
	withdrawTimeout = 2 * time.Second
)

// serviceClaims lets the process wait until the terms that have ended are cleaned up.
type serviceClaims struct{ running sync.RWMutex }

func (c *serviceClaims) claim(term context.Context, lease string) {
	c.running.RLock()
	defer c.running.RUnlock()
	claimService(term, lease)
}

// wait also keeps any later claim from starting.
func (c *serviceClaims) wait() { c.running.Lock() }

// claimService points the lease's Service at this pod for the term. In a mesh it is the only way
// by which other autoscalers, stock ones too, can forward stats to the holder.
func claimService(term context.Context, lease string) {
	logger := logging.FromContext(term).With(zap.String("lease", lease))
	backend := newLeaseBackend(kubeclient.Get(term), system.Namespace(), lease, os.Getenv("POD_IP"))
	for term.Err() == nil {
		pause := backendCheck
		if err := backend.publish(term); err != nil && term.Err() == nil {
			logger.Warnw("Cannot point the lease's Service here", zap.Error(err))
			pause = backendRetry
		}
		select {
		case <-time.After(pause):
		case <-term.Done():
		}
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(term), withdrawTimeout)
	defer cancel()
	if err := backend.withdraw(ctx); err != nil {
		logger.Warnw("Cannot remove this pod from the lease's Service", zap.Error(err))
	}
}
