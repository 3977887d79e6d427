// Package activator holds requests until a pod has a free slot, and proxies them to it.
//
// It talks to no API server: whoever knows the revisions and their pods tells it.
package activator

import (
	"net/http"
	"net/http/httputil"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/swell/swell/collector"
)

// Options configure an Activator.
type Options struct {
	Meter  *collector.Meter
	Logger *zap.SugaredLogger
	// Only, if set, is the revision of every request, and its pods are plain HTTP
	// servers: they have no queue-proxy, and are not probed.
	Only *collector.Key
}

// Revision is what the activator needs to know of a revision.
type Revision struct {
	Key collector.Key
	// Concurrency is the requests that a pod takes at once, or 0 for any number.
	Concurrency int
	// Timeout limits a whole request, waiting included. All three are off at 0.
	Timeout, ResponseStartTimeout, IdleTimeout time.Duration
	// FullDuplex lets an HTTP/1 response start before the request's body is read.
	FullDuplex bool
	Pods       Pods
	Share      Share
}

// Pods are the addresses, as host:port, at which a revision can be reached.
type Pods struct {
	Ready []string
	// Starting pods are not ready yet. One is used as soon as it passes a probe.
	Starting []string
	// Service, if set, balances over the ready pods. It is used when a mesh keeps us from reaching them one by one.
	Service string
}

// Share places this activator among the Count that serve a revision. The zero value is alone.
type Share struct {
	Index, Count int
}

// Activator is an http.Handler. It is safe for concurrent use.
type Activator struct {
	options   Options
	transport *transport
	proxy     *httputil.ReverseProxy
	timed     http.Handler

	mu    sync.RWMutex
	pools map[collector.Key]*pool
}

// New returns an activator that knows no revision yet.
func New(options Options) *Activator {
	a := &Activator{options: options, transport: newTransport(), pools: map[collector.Key]*pool{}}
	a.proxy = a.newProxy()
	a.timed = a.withTimeouts(http.HandlerFunc(a.forward))
	return a
}

// Set adds a revision or updates it. Requests that are running on a pod it no longer lists go on.
func (a *Activator) Set(revision Revision) {
	a.mu.Lock()
	p := a.pools[revision.Key]
	if p == nil {
		probe := a.transport.probeQueueProxy
		if a.options.Only != nil {
			probe = probeListener
		}
		p = newPool(revision, a.options.Meter, probe, a.options.Only != nil)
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

// Running returns how many requests run at an address of a revision, even if it is no longer listed.
func (a *Activator) Running(key collector.Key, address string) int {
	if p := a.pool(key); p != nil {
		return p.running(address)
	}
	return 0
}

func (a *Activator) pool(key collector.Key) *pool {
	a.mu.RLock()
	defer a.mu.RUnlock()
	return a.pools[key]
}
