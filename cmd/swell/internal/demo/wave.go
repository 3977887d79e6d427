package demo

import (
	"context"
	"fmt"
	"io"
	"math"
	"net/http"
	"sync"
	"time"
)

const (
	// The wave rises and falls as half a sine, after a moment at zero.
	calm       = 2 * time.Second
	waveLength = 32 * time.Second
	// crest is the requests a second at the top.
	crest = 60
)

// wave sends requests at a rate that does not depend on the answers, as many users would.
type wave struct {
	url    string
	client *http.Client

	mu        sync.Mutex
	latencies []time.Duration
	failures  []error
}

// send returns when the wave has passed and every request has ended.
func (w *wave) send(ctx context.Context) {
	var open sync.WaitGroup
	defer open.Wait()
	start := time.Now().Add(calm)
	total := 2 * crest * waveLength.Seconds() / math.Pi
	for i := 0.0; i < total; i++ {
		// This inverts the number of requests that are due by a given time.
		due := time.Duration(math.Acos(1-2*i/total) / math.Pi * float64(waveLength))
		select {
		case <-time.After(time.Until(start.Add(due))):
			open.Go(func() { w.request(ctx) })
		case <-ctx.Done():
			return
		}
	}
}

func (w *wave) request(ctx context.Context) {
	start := time.Now()
	err := w.get(ctx)
	w.mu.Lock()
	defer w.mu.Unlock()
	if err == nil {
		w.latencies = append(w.latencies, time.Since(start))
	} else if ctx.Err() == nil {
		w.failures = append(w.failures, err)
	}
}

func (w *wave) get(ctx context.Context) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, w.url, nil)
	if err != nil {
		return err
	}
	response, err := w.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("status %s", response.Status)
	}
	_, err = io.Copy(io.Discard, response.Body)
	return err
}
