package activator

import (
	"context"
	"errors"
	"net"
	"net/http"
	"sync"
	"time"

	"go.uber.org/zap"
	"knative.dev/networking/pkg/http/probe"
	"knative.dev/pkg/network/handlers"
)

// A request's headers must arrive within headerTimeout of its first byte, or of a new connection. maxHeaders is in bytes, as in Knative.
const headerTimeout, maxHeaders = 15 * time.Second, 1 << 20

// These are HTTP/2's flow control windows, in bytes. The unread body of a waiting request takes up
// its connection's window, and at these sizes it takes 32 such requests to stall the others.
const streamWindow, connectionWindow = 128 << 10, 4<<20 - 1

// Serve answers HTTP/1.1 and HTTP/2 on the listeners, which may be those of crypto/tls, until ctx ends, and then drains.
//
// With a quiet period it also answers the kubelet, and while draining it fails
// the kubelet's probes but takes requests until none has come for that long. In either case
// it returns only when all requests have ended, upgraded connections included.
func (a *Activator) Serve(ctx context.Context, quiet time.Duration, listeners ...net.Listener) error {
	var open sync.WaitGroup
	var inner http.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		open.Add(1)
		defer open.Done()
		if ctx.Err() != nil && r.Header.Get("Upgrade") == "" {
			// Make the client reconnect to another activator, or the quiet period would never come. HTTP/2 sends this as GOAWAY.
			w.Header().Set("Connection", "close")
		}
		a.ServeHTTP(w, r)
	})
	drainer := &handlers.Drainer{Inner: inner, QuietPeriod: quiet}
	server := &http.Server{
		Handler:           inner,
		Protocols:         new(http.Protocols),
		ReadHeaderTimeout: headerTimeout,
		MaxHeaderBytes:    maxHeaders,
		HTTP2:             &http.HTTP2Config{MaxReceiveBufferPerStream: streamWindow, MaxReceiveBufferPerConnection: connectionWindow},
		ConnContext:       withConn,
		ErrorLog:          zap.NewStdLog(a.options.Logger.Desugar()),
	}
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetHTTP2(true)
	server.Protocols.SetUnencryptedHTTP2(true)
	if quiet > 0 {
		// The ingress's probe of a route passes while we drain, as in Knative. The drainer would fail it.
		server.Handler = probe.NewHandler(drainer)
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

type connKey struct{}

func withConn(ctx context.Context, conn net.Conn) context.Context {
	return context.WithValue(ctx, connKey{}, conn)
}

// connOf returns the client's connection, or nil.
func connOf(ctx context.Context) net.Conn {
	conn, _ := ctx.Value(connKey{}).(net.Conn)
	return conn
}
