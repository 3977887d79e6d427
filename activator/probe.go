package activator

import (
	"context"
	"io"
	"net"
	"net/http"
	"time"

	nethttp "knative.dev/networking/pkg/http"
	"knative.dev/networking/pkg/http/header"

	"github.com/swell/swell/collector"
)

const (
	// A pod is probed most often while requests wait and no other pod is usable, and less often if one is.
	// While no request waits it is probed seldom, since it may keep crashing for hours.
	coldProbeInterval    = 25 * time.Millisecond
	waitingProbeInterval = 100 * time.Millisecond
	idleProbeInterval    = 500 * time.Millisecond
	// queueProxy is the value of a probe's header, and the body of a queue-proxy's answer.
	queueProxy = "queue"
)

type probeResult int

const (
	probeFailed probeResult = iota
	// probeMeshed is a failure that a mesh could be the cause of.
	probeMeshed
	probePassed
)

// prober probes one address of a revision, once.
type prober func(ctx context.Context, address string) probeResult

func (a *Activator) prober(revision collector.Key) prober {
	return func(ctx context.Context, address string) probeResult {
		ctx, cancel := context.WithTimeout(ctx, a.options.ProbeTimeout)
		defer cancel()
		if a.options.Only != nil {
			return probeListener(ctx, address)
		}
		return a.probeQueueProxy(ctx, revision, address)
	}
}

// setProbing starts or stops the probes of a pod. Each pod has its own goroutine, so that a pod that hangs delays no other.
func (s *podSet) setProbing(pod *pod, on bool) {
	switch {
	case on && pod.stopProbe == nil:
		ctx, stop := context.WithCancel(context.Background())
		pod.stopProbe = stop
		go s.keepProbing(ctx, pod)
	case !on && pod.stopProbe != nil:
		pod.stopProbe()
		pod.stopProbe = nil
	}
}

func (s *podSet) keepProbing(ctx context.Context, pod *pod) {
	tick := time.NewTicker(coldProbeInterval)
	defer tick.Stop()
	var last time.Time
	for {
		if time.Since(last) >= s.probePause() {
			s.recordProbe(ctx, pod, s.probe(ctx, pod.Address))
			last = time.Now()
		}
		select {
		case <-tick.C:
		case <-ctx.Done():
			return
		}
	}
}

// probePause is the least time between two probes. The ticker adds up to coldProbeInterval.
func (s *podSet) probePause() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.queue.len() == 0:
		return idleProbeInterval
	case len(s.usable) > 0:
		return waitingProbeInterval
	}
	return 0
}

// recordProbe ignores the result of a probe that was stopped meanwhile.
func (s *podSet) recordProbe(ctx context.Context, pod *pod, result probeResult) {
	s.mu.Lock()
	defer s.mu.Unlock()
	passed, meshed := result == probePassed, result == probeMeshed
	if ctx.Err() == nil && (passed || meshed != pod.meshed) {
		pod.passed, pod.meshed = passed, meshed
		s.changed()
	}
}

// probeQueueProxy asks a queue-proxy whether its app is ready. The connection stays open for the first request.
func (a *Activator) probeQueueProxy(ctx context.Context, revision collector.Key, address string) probeResult {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address+nethttp.HealthCheckPath, nil)
	if err != nil {
		return probeFailed
	}
	request.Header.Set(header.ProbeKey, queueProxy)
	request.Header.Set(header.UserAgentKey, header.ActivatorUserAgent)
	a.setPassthrough(request, revision)
	response, err := a.probes.Send(request, true)
	if err != nil {
		return probeMeshed // A mesh may as well reset the connection.
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, 1024))
	switch {
	case err == nil && response.StatusCode == http.StatusOK && string(body) == queueProxy:
		return probePassed
	case nethttp.IsPotentialMeshErrorResponse(response):
		return probeMeshed
	}
	return probeFailed
}

// probeListener passes a pod that accepts a connection.
func probeListener(ctx context.Context, address string) probeResult {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return probeFailed
	}
	_ = conn.Close()
	return probePassed
}
