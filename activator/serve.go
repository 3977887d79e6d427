package activator

import (
	"context"
	"errors"
	"net"
	"net/http"
	"sync"
	"time"

	"go.uber.org/zap"
	"knative.dev/pkg/network/handlers"
)

// headerTimeout is Knative's.
const headerTimeout = time.Minute

// Serve answers HTTP/1.1 and h2c on the listeners until ctx ends, and then drains.
//
// With a quiet period it also answers the kubelet, and while draining it fails
// those probes but takes requests until none has come for that long. In either case
// it returns only when all requests have ended, upgraded connections included.
func (a *Activator) Serve(ctx context.Context, quiet time.Duration, listeners ...net.Listener) error {
	var open sync.WaitGroup
	var inner http.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		open.Add(1)
		defer open.Done()
		if ctx.Err() != nil && r.Header.Get("Upgrade") == "" {
			// Send kept connections elsewhere, or it would never be quiet. HTTP/2 takes this as GOAWAY.
			w.Header().Set("Connection", "close")
		}
		a.ServeHTTP(w, r)
	})
	drainer := &handlers.Drainer{Inner: inner, QuietPeriod: quiet}
	server := &http.Server{
		Handler:           inner,
		Protocols:         new(http.Protocols),
		ReadHeaderTimeout: headerTimeout,
		ErrorLog:          zap.NewStdLog(a.options.Logger.Desugar()),
	}
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetUnencryptedHTTP2(true)
	if quiet > 0 {
		server.Handler = drainer
	}

	failed := make(chan error, len(listeners))
	for _, listener := range listeners {
		go func() { failed <- server.Serve(listener) }()
	}
	var err error
	select {
	case err = <-failed:
	case <-ctx.Done():
		if quiet > 0 {
			a.options.Logger.Infof("Draining until no request has come for %v", quiet)
			drainer.Drain()
		}
	}
	err = errors.Join(err, server.Shutdown(context.WithoutCancel(ctx)))
	open.Wait()
	return err
}
