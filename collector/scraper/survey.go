package scraper

import (
	"context"
	"net"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/swell/swell/collector"
)

const (
	// surveyTimeout leaves the answer time to reach the autoscaler, which waits for 500 ms.
	surveyTimeout   = 400 * time.Millisecond
	parallelFetches = 64
)

// Occupancy asks all of a target's pods for their direct requests. It may be called beside Run.
// A pod that does not answer in time counts as having one.
func (s *Scraper) Occupancy(ctx context.Context, target Target) collector.Occupancy {
	ctx, cancel := context.WithTimeout(ctx, surveyTimeout)
	defer cancel()
	var (
		mu      sync.Mutex
		fetches errgroup.Group
	)
	occupancy := collector.Occupancy{}
	fetches.SetLimit(parallelFetches)
	for _, address := range target.Pods {
		fetches.Go(func() error {
			load, err := s.client.fetch(ctx, address)
			if err != nil {
				load.Concurrency = 1
			}
			mu.Lock()
			defer mu.Unlock()
			if host, _, _ := net.SplitHostPort(address); load.Concurrency > 0 {
				occupancy[host] += load.Concurrency
			}
			return nil
		})
	}
	_ = fetches.Wait() // None fails.
	return occupancy
}
