package reconcile

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	"go.uber.org/zap"
	"knative.dev/networking/pkg/apis/networking"
	nethttp "knative.dev/networking/pkg/http"
	"knative.dev/networking/pkg/http/header"
	"knative.dev/networking/pkg/prober"
	"knative.dev/pkg/logging"
	"knative.dev/pkg/network"
	"knative.dev/serving/pkg/activator"
	"knative.dev/serving/pkg/apis/autoscaling/v1alpha1"
)

const (
	probeTimeout = 5 * time.Second
	// probeLasts is how long a passed probe counts. It is shorter than any window, so no probe counts for two scale-downs to zero.
	probeLasts = 5 * time.Second
)

var probeTransport = network.NewProberTransport()

// Probe is the state of one revision's probes.
type Probe struct {
	mu      sync.Mutex
	running bool
	passed  time.Time
}

// ProbeActivator reports whether a recent probe of the revision's Service reached an activator. If none did, it starts another.
// It never waits for the network, because a revision that cannot be reached would hold up the others.
func ProbeActivator(ctx context.Context, pa *v1alpha1.PodAutoscaler, state *Probe) bool {
	state.mu.Lock()
	defer state.mu.Unlock()
	if time.Since(state.passed) < probeLasts {
		return true
	}
	if state.running || pa.Status.ServiceName == "" {
		return false
	}
	state.running = true
	url := fmt.Sprintf("http://%s:%d%s", network.GetServiceHostname(pa.Status.ServiceName, pa.Namespace),
		networking.ServicePort(pa.Spec.ProtocolType), nethttp.HealthCheckPath)
	go state.run(context.WithoutCancel(ctx), url)
	return false
}

func (s *Probe) run(ctx context.Context, url string) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	passed, err := prober.Do(ctx, probeTransport, url,
		prober.WithHeader(header.ProbeKey, activator.Name),
		prober.WithHeader(header.UserAgentKey, header.AutoscalingUserAgent),
		prober.ExpectsStatusCodes([]int{http.StatusOK}),
		prober.ExpectsBody(activator.Name))
	s.mu.Lock()
	defer s.mu.Unlock()
	s.running = false
	if passed {
		s.passed = time.Now()
	} else {
		logging.FromContext(ctx).Debugw("The activator is not in the request path", zap.Error(err))
	}
}
