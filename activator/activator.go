// Package activator holds requests until a pod has a free slot, and proxies them to it.
//
// A slot is room for one request on a pod, so a pod has as many slots as its revision's Concurrency.
// Each revision has one queue. A request takes a free slot at once, or waits in the queue for the first slot
// that becomes free on any pod. A pod gets requests once it has passed a probe. A request is sent to
// another pod only if it provably has not reached the first.
//
// The activator talks to no API server. Its caller connects it to the rest of the system:
//
//   - [Activator.Set] and [Activator.Remove] tell it of revisions and their pods.
//   - [Options.Meter] counts its requests for the autoscaler.
//   - [Activator.Join] and [Activator.Hear] let several activators share a revision's slots.
//   - [Activator.Answer] tells the autoscaler which pods are busy before a scale-down.
//   - [Activator.NoteMemory] keeps it within its memory limit.
package activator

import (
	"cmp"
	"context"
	"io"
	"maps"
	"net"
	"net/http/httputil"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"
	"go.uber.org/zap"

	"github.com/swell/swell/activator/internal/transport"
	"github.com/swell/swell/collector"
)

// Options configure an Activator. Only Meter and Logger must be set.
type Options struct {
	Meter  *collector.Meter
	Logger *zap.SugaredLogger
	// Only, if set, is the revision of every request, and its pods are plain HTTP
	// servers: they have no queue-proxy, and are not probed.
	Only *collector.Key
	// Memory is the bytes that all requests together may take. Beyond it, a reserve of a seventh more
	// is left for the short requests of revisions that have few. See also NoteMemory.
	Memory int64

	// IdleConnections and IdleConnectionsPerPod limit the connections to pods that are kept open for later requests.
	IdleConnections, IdleConnectionsPerPod int
	ProbeTimeout                           time.Duration
	// Passthrough asks a mesh to deliver to the very pod that was dialled.
	Passthrough bool
	// DialTLS, if set, makes the connections for requests. address has the unencrypted port of a pod or, if service is true, of the revision's Service.
	DialTLS func(ctx context.Context, revision collector.Key, address string, service bool) (net.Conn, error)
	// DialTLSHTTP2, if set, takes the place of DialTLS for HTTP/2 requests. It must offer the protocol "h2" in the handshake.
	DialTLSHTTP2 func(ctx context.Context, revision collector.Key, address string, service bool) (net.Conn, error)

	// Metrics and Traces are off if they are nil. A trace's headers are passed on either way.
	Metrics metric.MeterProvider
	Traces  trace.TracerProvider
	// RequestLog gets a line for each request once SetRequestLog has given a template.
	RequestLog io.Writer
}

// Revision is what the activator needs to know of a revision.
type Revision struct {
	Key collector.Key
	// Service and Configuration name its owners in logs and metrics.
	Service, Configuration string
	// Concurrency is how many requests a pod takes at once, or 0 for no limit.
	Concurrency int
	// Timeout limits a whole request, including its wait. Each of the three timeouts is off at 0.
	Timeout, ResponseStartTimeout, IdleTimeout time.Duration
	// MaxQueued is how many requests may wait in this activator; 0 means 10,000, as in Knative.
	// MaxWait is how long a request may wait; at 0, only the timeouts limit that.
	MaxQueued int
	MaxWait   time.Duration
	// Deadline is what the meter judges each request against. It ends no request.
	Deadline collector.Deadline
	// Requests for IgnoredPaths do not count as load, and are refused while no pod is ready. A path that ends in * is a prefix.
	IgnoredPaths []string
	// Paused says that no pod will come, so that every request is refused.
	Paused bool
	// FullDuplex lets an HTTP/1 response start before the request's body is read.
	FullDuplex bool
	Pods       Pods
	// Activators are the sorted IP addresses of the activators that the ingress sends the revision's requests to.
	Activators []string
}

// Pods are the addresses, as host:port, at which a revision can be reached.
type Pods struct {
	Ready []string
	// Starting pods are not ready in Kubernetes yet. Each is used as soon as it passes a probe.
	Starting []string
	// Service, if set, balances over the ready pods. It is used when a mesh keeps us
	// from reaching them one by one, and with ServiceOnly from the start.
	Service     string
	ServiceOnly bool
}

// Activator is an http.Handler. It is safe for concurrent use.
type Activator struct {
	options Options
	// Probes are never encrypted, even if requests are.
	probes, requests *transport.Client
	proxy            *httputil.ReverseProxy
	telemetry        telemetry
	budget           *memoryBudget
	link             atomic.Pointer[Link]

	mu    sync.RWMutex
	pools map[collector.Key]*pool
}

// New returns an activator that knows no revision yet.
func New(options Options) *Activator {
	// These two defaults are Knative's.
	options.IdleConnections, options.IdleConnectionsPerPod = cmp.Or(options.IdleConnections, 1000), cmp.Or(options.IdleConnectionsPerPod, 100)
	// Knative gives a probe 300 ms, which an app with a slow readiness check would never pass.
	options.ProbeTimeout = cmp.Or(options.ProbeTimeout, time.Second)
	a := &Activator{options: options, pools: map[collector.Key]*pool{}}
	a.budget = newBudget(cmp.Or(options.Memory, defaultMemory), a.allPools)
	a.link.Store(&Link{})
	a.probes, a.requests = newClients(&options)
	a.proxy = a.newProxy()
	a.instrument()
	return a
}

// Set adds a revision or updates it. Requests that are running on a pod that it no longer lists continue.
func (a *Activator) Set(revision Revision) {
	a.mu.Lock()
	p := a.pools[revision.Key]
	if p == nil {
		p = newPool(a, revision)
		a.pools[revision.Key] = p
	}
	a.mu.Unlock()
	p.update(revision)
}

// Remove forgets a revision, and fails the requests that wait for it.
func (a *Activator) Remove(key collector.Key) {
	a.mu.Lock()
	p := a.pools[key]
	delete(a.pools, key)
	a.mu.Unlock()
	if p != nil {
		p.close()
	}
}

func (a *Activator) pool(key collector.Key) *pool {
	a.mu.RLock()
	defer a.mu.RUnlock()
	return a.pools[key]
}

func (a *Activator) allPools() []*pool {
	a.mu.RLock()
	defer a.mu.RUnlock()
	return slices.Collect(maps.Values(a.pools))
}
