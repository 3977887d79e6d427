package scraper

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"time"

	nethttp "knative.dev/networking/pkg/http"
	"knative.dev/networking/pkg/http/header"
	"knative.dev/serving/pkg/autoscaler/metrics"
)

const (
	// sampleSize is how many pods of a larger revision are asked, picked anew each second.
	// Knative's formula for its sample tends to the same number.
	sampleSize = 16
	// inlineWait is the longest that a round waits for replies in its own goroutine. Slower pods get a goroutine each.
	inlineWait = 20 * time.Millisecond
	// maxPodLoad limits the in-flight requests and the requests per second that a pod may report.
	// It is far above what a pod can serve, but a pod runs its user's code and may report anything.
	maxPodLoad = 1e6
)

// errMesh marks an answer that a mesh gives when a pod is addressed directly.
var errMesh = errors.New("a mesh may be in the way")

type client struct {
	conns connPool
}

// poll is one scrape of one revision's pods. Its steps are ask, gather and result.
type poll struct {
	target Target
	calls  []call
	// late are the calls that have a goroutine, since they need a new connection or were not answered within inlineWait.
	late    sync.WaitGroup
	delayed bool
}

type call struct {
	address string
	// sent is the connection that the request went out on, or nil if there was no idle one.
	sent *podConn
	load Load
	err  error
}

// ask sends the requests, and waits for nothing.
func (c *client) ask(ctx context.Context, target Target) *poll {
	pods := target.Pods
	if len(pods) > sampleSize {
		pods = slices.Clone(pods)
		rand.Shuffle(len(pods), func(i, j int) { pods[i], pods[j] = pods[j], pods[i] })
	}
	p := &poll{target: target, calls: make([]call, min(len(pods), sampleSize))}
	for i := range p.calls {
		call := &p.calls[i]
		call.address = pods[i]
		if call.sent = c.conns.send(call.address, time.Now().Add(inlineWait)); call.sent == nil {
			c.finishLater(ctx, p, call, nil)
		}
	}
	return p
}

// gather reads the replies that come by the deadline. It reports whether result has nothing left to wait for.
func (c *client) gather(ctx context.Context, p *poll, deadline time.Time) (done bool) {
	for i := range p.calls {
		call := &p.calls[i]
		if call.sent == nil {
			continue
		}
		if !call.sent.replyStarted(deadline) {
			c.finishLater(ctx, p, call, call.sent)
		} else if r, err := c.conns.receive(call.sent, deadline); err != nil {
			c.finishLater(ctx, p, call, nil)
		} else {
			call.load, call.err = r.load(call.address, p.target.All)
		}
	}
	return !p.delayed && !p.meshed()
}

func (c *client) finishLater(ctx context.Context, p *poll, call *call, sent *podConn) {
	p.delayed = true
	p.late.Go(func() { call.load, call.err = c.finish(ctx, call.address, sent, p.target.All) })
}

func (p *poll) meshed() bool {
	return p.target.ViaMesh != nil && !slices.ContainsFunc(p.calls, func(c call) bool { return !errors.Is(c.err, errMesh) })
}

// result returns the revision's load, extrapolated from the pods that answered. It fails if they are under half of those asked.
func (p *poll) result(ctx context.Context) (Load, error) {
	p.late.Wait()
	if p.meshed() {
		return callUntilDone(ctx, p.target.ViaMesh)
	}
	var (
		sum      Load
		answered int
		failure  error
	)
	for _, call := range p.calls {
		if failure = cmp.Or(failure, call.err); call.err == nil {
			answered++
			sum.Concurrency += call.load.Concurrency
			sum.RPS += call.load.RPS
		}
	}
	if answered == 0 || 2*answered < len(p.calls) {
		return Load{}, fmt.Errorf("%d of %d pods answered: %w", answered, len(p.calls), failure)
	}
	scale := float64(len(p.target.Pods)) / float64(answered)
	return Load{sum.Concurrency * scale, sum.RPS * scale}, nil
}

// fetch asks one pod, and waits until ctx's deadline.
func (c *client) fetch(ctx context.Context, address string) (Load, error) {
	return c.finish(ctx, address, c.conns.send(address, time.Now().Add(inlineWait)), false)
}

func (c *client) finish(ctx context.Context, address string, sent *podConn, all bool) (Load, error) {
	r, err := c.conns.finish(ctx, address, sent)
	if err != nil {
		return Load{}, fmt.Errorf("ask %s: %w", address, err)
	}
	return r.load(address, all)
}

func (r reply) load(address string, all bool) (Load, error) {
	if nethttp.IsPotentialMeshErrorResponse(r.Response) {
		return Load{}, fmt.Errorf("%s answered %d: %w", address, r.StatusCode, errMesh)
	}
	if kind := r.Header.Get("Content-Type"); r.StatusCode != http.StatusOK || kind != header.ProtobufMIMEType {
		return Load{}, fmt.Errorf("%s answered %d with content type %.64q", address, r.StatusCode, kind)
	}
	var stat metrics.Stat
	if err := stat.Unmarshal(r.body); err != nil {
		return Load{}, fmt.Errorf("stat of %s: %w", address, err)
	}
	return loadOf(stat, maxPodLoad, all)
}

// loadOf converts a stat. Unless all is set, it subtracts the requests that came through an activator, which reports them itself.
func loadOf(stat metrics.Stat, limit float64, all bool) (Load, error) {
	if all {
		stat.AverageProxiedConcurrentRequests, stat.ProxiedRequestCount = 0, 0
	}
	load := Load{
		Concurrency: max(0, stat.AverageConcurrentRequests-stat.AverageProxiedConcurrentRequests),
		RPS:         max(0, stat.RequestCount-stat.ProxiedRequestCount),
	}
	if load.Concurrency <= limit && load.RPS <= limit { // False for NaN too.
		return load, nil
	}
	return Load{}, fmt.Errorf("%.64q claims concurrency %g and %g requests a second", stat.PodName, load.Concurrency, load.RPS)
}

// callUntilDone runs a scrape that takes no context, and gives up on it when ctx ends.
func callUntilDone(ctx context.Context, scrape func() (Load, error)) (Load, error) {
	var (
		load Load
		err  error
	)
	done := make(chan struct{})
	go func() {
		defer close(done)
		load, err = scrape()
	}()
	select {
	case <-done:
		return load, err
	case <-ctx.Done():
		return Load{}, ctx.Err()
	}
}
