package activator

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httputil"
	"strings"
	"sync/atomic"

	"go.uber.org/zap"
	"knative.dev/networking/pkg/http/header"
	netproxy "knative.dev/networking/pkg/http/proxy"
	"knative.dev/pkg/network"
	knative "knative.dev/serving/pkg/activator"
)

func (a *Activator) newProxy() *httputil.ReverseProxy {
	return &httputil.ReverseProxy{
		// Unlike Rewrite, a Director passes on the ingress's X-Forwarded headers and the query as it came.
		Director:      a.direct, //nolint:staticcheck // See above.
		Transport:     network.RoundTripperFunc(a.send),
		BufferPool:    netproxy.NewBufferPool(),
		FlushInterval: netproxy.FlushInterval,
		ErrorHandler:  a.refuse,
		ErrorLog:      zap.NewStdLog(a.options.Logger.Desugar()),
	}
}

func (a *Activator) direct(r *http.Request) {
	r.URL.Scheme = "http"
	// Upgraded to h2c, a connection would carry many requests as one. A server may decline.
	if strings.EqualFold(r.Header.Get("Upgrade"), "h2c") {
		r.Header.Del("Upgrade")
	}
	if a.options.Only != nil {
		return
	}
	for _, name := range knative.RevisionHeaders {
		r.Header.Del(name)
	}
	// The queue-proxy puts the host back, and counts the request as one that we report.
	header.RewriteHostIn(r)
	r.Header.Set(header.ProxyKey, knative.Name)
}

// send tries the request's pod. If that cannot be dialled, nothing has been
// sent, so the pod is benched and the request waits for another.
func (a *Activator) send(r *http.Request) (*http.Response, error) {
	e := exchangeOf(r)
	var body *keptBody
	if r.Body != nil {
		body = &keptBody{Reader: r.Body}
		r.Body = body
	}
	for {
		r.URL.Host = e.ticket.pod.address
		response, err := a.transport.RoundTrip(r)
		if !errors.Is(err, errDial) || r.Context().Err() != nil || body != nil && body.touched.Load() {
			return response, err
		}
		a.options.Logger.Infow("Benched a pod", zap.Stringer("revision", e.revision.Key), zap.Error(err))
		e.pool.retry(&e.ticket)
		if err := e.pool.await(r.Context(), &e.ticket); err != nil {
			return nil, err
		}
		r = r.Clone(r.Context()) // The transport may still be looking at the last one.
	}
}

// keptBody survives the transport's Close after a failed dial. The proxy closes the real body.
type keptBody struct {
	io.Reader
	touched atomic.Bool
}

func (b *keptBody) Read(p []byte) (int, error) {
	b.touched.Store(true)
	return b.Reader.Read(p)
}

func (*keptBody) Close() error { return nil }

func (a *Activator) refuse(w http.ResponseWriter, r *http.Request, err error) {
	switch {
	case errors.Is(r.Context().Err(), context.Canceled):
		// The client has left, or the timeout handler has answered.
	case errors.Is(err, errQueueFull), errors.Is(err, errRemoved):
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
	default:
		a.options.Logger.Warnw("Could not proxy a request", zap.Stringer("revision", exchangeOf(r).revision.Key), zap.Error(err))
		http.Error(w, "the pod did not answer", http.StatusBadGateway)
	}
}
