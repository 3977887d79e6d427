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
	// A pod is probed most often when requests wait and there is no other, and seldom when none waits: it may crash for hours.
	coldProbes    = 25 * time.Millisecond
	waitingProbes = 100 * time.Millisecond
	idleProbes    = 500 * time.Millisecond
	// queueProxy is the name that a queue-proxy is asked by, and answers with.
	queueProxy = "queue"
)

type probeResult int

const (
	probeFailed probeResult = iota
	// probeMeshed is a failure that a mesh could be the cause of.
	probeMeshed
	probePassed
)

type prober func(ctx context.Context, revision collector.Key, address string) probeResult

// setProbing gives each pod a goroutine of its own while it is probed, so that one that hangs delays no other.
func (p *pool) setProbing(pod *pod, on bool) {
	switch {
	case on && pod.stopProbe == nil:
		ctx, stop := context.WithCancel(context.Background())
		pod.stopProbe = stop
		go p.keepProbing(ctx, pod)
	case !on && pod.stopProbe != nil:
		pod.stopProbe()
		pod.stopProbe = nil
	}
}

func (p *pool) keepProbing(ctx context.Context, pod *pod) {
	tick := time.NewTicker(coldProbes)
	defer tick.Stop()
	var last time.Time
	for {
		if time.Since(last) >= p.probePause() {
			attempt, cancel := context.WithTimeout(ctx, p.options.ProbeTimeout)
			p.noteProbe(ctx, pod, p.probe(attempt, p.revision.Load().Key, pod.address))
			cancel()
			last = time.Now()
		}
		select {
		case <-tick.C:
		case <-ctx.Done():
			return
		}
	}
}

// probePause is the least time between two probes, beside waiting for the next tick.
func (p *pool) probePause() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.waiting.Len() == 0:
		return idleProbes
	case len(p.usable) > 0:
		return waitingProbes
	}
	return 0
}

func (p *pool) noteProbe(ctx context.Context, pod *pod, result probeResult) {
	p.mu.Lock()
	defer p.mu.Unlock()
	passed, meshed := result == probePassed, result == probeMeshed
	if ctx.Err() == nil && (passed || meshed != pod.meshed) {
		pod.passed, pod.meshed = passed, meshed
		p.rebalance()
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
	a.steer(request, revision)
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

func probeListener(ctx context.Context, _ collector.Key, address string) probeResult {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return probeFailed
	}
	_ = conn.Close()
	return probePassed
}
