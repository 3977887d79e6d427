package scraper

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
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
	// maxStat is several times the size of a real one.
	maxStat = 4 << 10
	// maxPodLoad is far above what one pod can serve. A pod runs its user's code, and may say anything.
	maxPodLoad = 1e6
)

// errMesh marks an answer that a mesh gives when a pod is addressed directly.
var errMesh = errors.New("a mesh may be in the way")

type client struct {
	transport *http.Transport
}

func newClient() *client {
	return &client{&http.Transport{MaxIdleConnsPerHost: 1, IdleConnTimeout: 30 * time.Second}}
}

// measure returns a revision's load. The pods that answer stand for the rest, unless they are under half of those asked.
func (c *client) measure(ctx context.Context, target Target) (Load, error) {
	asked := rand.Perm(len(target.Pods))[:min(len(target.Pods), sampleSize)]
	loads, errs := make([]Load, len(asked)), make([]error, len(asked))
	var fetches sync.WaitGroup
	for i, pod := range asked {
		fetches.Go(func() { loads[i], errs[i] = c.fetch(ctx, target.Pods[pod]) })
	}
	fetches.Wait()

	var sum Load
	answered, meshed := 0, 0
	for i, err := range errs {
		if err == nil {
			answered++
			sum.Concurrency += loads[i].Concurrency
			sum.RPS += loads[i].RPS
		} else if errors.Is(err, errMesh) {
			meshed++
		}
	}
	switch {
	case meshed == len(asked) && target.ViaMesh != nil:
		return until(ctx, target.ViaMesh)
	case answered == 0 || 2*answered < len(asked):
		return Load{}, fmt.Errorf("%d of %d pods answered: %w", answered, len(asked), cmp.Or(errs...))
	}
	scale := float64(len(target.Pods)) / float64(answered)
	return Load{sum.Concurrency * scale, sum.RPS * scale}, nil
}

func (c *client) fetch(ctx context.Context, address string) (Load, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address+"/metrics", nil)
	if err != nil {
		return Load{}, err
	}
	request.Header.Set("Accept", header.ProtobufMIMEType)
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return Load{}, err
	}
	defer response.Body.Close()
	if nethttp.IsPotentialMeshErrorResponse(response) {
		return Load{}, fmt.Errorf("%s answered %s: %w", address, response.Status, errMesh)
	}
	if kind := response.Header.Get("Content-Type"); response.StatusCode != http.StatusOK || kind != header.ProtobufMIMEType {
		return Load{}, fmt.Errorf("%s answered %d with content type %.64q", address, response.StatusCode, kind)
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxStat))
	if err != nil {
		return Load{}, err
	}
	var stat metrics.Stat
	if err := stat.Unmarshal(body); err != nil {
		return Load{}, fmt.Errorf("stat of %s: %w", address, err)
	}
	return direct(stat, maxPodLoad)
}

// direct leaves out the requests that came through an activator, which reports them itself.
func direct(stat metrics.Stat, limit float64) (Load, error) {
	load := Load{
		Concurrency: max(0, stat.AverageConcurrentRequests-stat.AverageProxiedConcurrentRequests),
		RPS:         max(0, stat.RequestCount-stat.ProxiedRequestCount),
	}
	if load.Concurrency <= limit && load.RPS <= limit { // False for NaN too.
		return load, nil
	}
	return Load{}, fmt.Errorf("%.64q claims concurrency %g and %g requests a second", stat.PodName, load.Concurrency, load.RPS)
}

// until runs a scrape that takes no context, and gives up on it when ctx ends.
func until(ctx context.Context, scrape func() (Load, error)) (Load, error) {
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
