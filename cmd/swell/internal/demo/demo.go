// Package demo sends a wave of load at a built-in service and shows how it is scaled.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/swell/swell/autoscaler/process"
	"github.com/swell/swell/cmd/swell/internal/local"
	"github.com/swell/swell/config/settings"
)

const (
	slots = 4
	// limit leaves time to stop within 90 s. The demo takes about 50.
	limit = 75 * time.Second
)

// The window is a sixth of Knative's default, so that the way down is quick to watch.
var demoSettings = []string{"window=10s", "panic-window-percentage=20", "initial-scale=0", "max-scale=12"}

var (
	errFinished = errors.New("finished")
	errTooSlow  = fmt.Errorf("the service was not back at zero after %v", limit)
)

// Run shows the demo on out, live if that is a terminal. service is the command that calls Serve. dashboard may be nil.
func Run(ctx context.Context, service []string, out *os.File, dashboard net.Listener, logger *zap.SugaredLogger) error {
	resolved, err := resolve()
	if err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, limit, errTooSlow)
	defer cancel()
	ctx, finish := context.WithCancelCause(ctx)
	defer finish(nil)

	_, _ = fmt.Fprintf(out, "A wave of up to %d requests a second meets a service at zero.\n"+
		"Each pod is a local process that starts in %v and takes %d requests at once, for %v each.\n", crest, startUp, slots, work)
	if dashboard != nil {
		_, _ = fmt.Fprintf(out, "The dashboard is at http://%s\n", dashboard.Addr())
	}
	_, _ = fmt.Fprintln(out)
	load := &wave{url: "http://" + listener.Addr().String(), client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 100}}}
	var passed atomic.Bool
	sent := make(chan struct{})
	go func() {
		defer close(sent)
		load.send(ctx)
		load.client.CloseIdleConnections()
		passed.Store(true)
	}()

	screen, usage := newView(out), usage{start: time.Now(), last: time.Now()}
	err = local.Run(ctx, local.Options{
		Listener: listener, Dashboard: dashboard, Command: service, Stderr: os.Stderr, Settings: resolved, Concurrency: slots, Logger: logger,
		Observe: func(state process.State) {
			usage.add(state, time.Now())
			screen.show(usage.last.Sub(usage.start), state)
			if passed.Load() && state.Alive == 0 {
				finish(errFinished)
			}
		},
	})
	finish(err)
	<-sent
	if cause := context.Cause(ctx); err != nil || errors.Is(cause, errTooSlow) {
		return cause
	}
	return summarize(out, load, usage, errors.Is(context.Cause(ctx), errFinished))
}

func resolve() (settings.Revision, error) {
	service := settings.Local{ContainerConcurrency: slots}
	for _, setting := range demoSettings {
		if err := service.Set(setting); err != nil {
			return settings.Revision{}, err
		}
	}
	return service.Resolve()
}

// usage adds up what the pods cost.
type usage struct {
	start, last time.Time
	alive, peak int32
	podSeconds  float64
}

func (u *usage) add(state process.State, now time.Time) {
	u.podSeconds += float64(u.alive) * now.Sub(u.last).Seconds()
	u.last, u.alive, u.peak = now, state.Alive, max(u.peak, state.Asked)
}

func summarize(out io.Writer, load *wave, u usage, finished bool) error {
	ending := "Stopped"
	if finished {
		ending = "Back at zero"
	}
	seconds := u.last.Sub(u.start).Seconds()
	summary := fmt.Sprintf("\n%s after %.0fs.\n  requests  %d answered, %d failed\n", ending, seconds, len(load.latencies), len(load.failures))
	if n := len(load.latencies); n > 0 {
		slices.Sort(load.latencies)
		summary += fmt.Sprintf("  latency   median %v, p99 %v\n",
			load.latencies[n/2].Round(time.Millisecond), load.latencies[n*99/100].Round(time.Millisecond))
	}
	summary += fmt.Sprintf("  pods      peak %d, %.0f pod-seconds; keeping the peak would have cost %.0f\n", u.peak, u.podSeconds, float64(u.peak)*seconds)
	if _, err := io.WriteString(out, summary); err != nil {
		return err
	}
	if len(load.failures) > 0 {
		return fmt.Errorf("a request failed: %w", load.failures[0])
	}
	return nil
}
