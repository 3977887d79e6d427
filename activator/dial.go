package activator

import (
	"context"
	"net"
	"time"

	"github.com/swell/swell/activator/internal/transport"
	"github.com/swell/swell/collector"
)

// shortestDial is the least time that a dial gets, even if max-queue-wait is nearly over, so that a healthy pod is not taken for a dead one.
const shortestDial = 500 * time.Millisecond

// newClients returns the HTTP clients for probes and for requests. Without TLS they are the same, and share their connections.
func newClients(o *Options) (probes, requests *transport.Client) {
	client := func(http1, http2 transport.Dialer) *transport.Client {
		return transport.New(transport.Options{
			HTTP1: withinMaxWait(http1), HTTP2: withinMaxWait(http2),
			IdleConnections: o.IdleConnections, IdleConnectionsPerPod: o.IdleConnectionsPerPod,
		})
	}
	plain := client(transport.DialPlain, transport.DialPlain)
	switch {
	case o.DialTLS == nil:
		return plain, plain
	case o.DialTLSHTTP2 == nil:
		return plain, client(encrypted(o.DialTLS), encrypted(o.DialTLS))
	}
	return plain, client(encrypted(o.DialTLS), encrypted(o.DialTLSHTTP2))
}

// encrypted adapts Options.DialTLS or Options.DialTLSHTTP2, which need to know the request's revision.
func encrypted(dial func(context.Context, collector.Key, string, bool) (net.Conn, error)) transport.Dialer {
	return transport.Encrypted(func(ctx context.Context, address string) (net.Conn, error) {
		revision := exchangeOf(ctx).pool.revision.Load()
		return dial(ctx, revision.Key, address, address == revision.Pods.Service)
	})
}

// withinMaxWait ends a request's dial when its max-queue-wait is over.
func withinMaxWait(dial transport.Dialer) transport.Dialer {
	return func(ctx context.Context, address string) (net.Conn, error) {
		if e := exchangeOf(ctx); e != nil && e.revision.MaxWait > 0 {
			// Knative's dialer tries again after a deadline, and stops only when it is cancelled.
			var cancel context.CancelFunc
			ctx, cancel = context.WithCancel(ctx)
			defer cancel()
			limit := time.AfterFunc(max(e.revision.MaxWait-time.Since(e.began), shortestDial), cancel)
			defer limit.Stop()
		}
		return dial(ctx, address)
	}
}
