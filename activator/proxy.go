package activator

import (
	"errors"
	"net/http"
	"net/http/httputil"
	"strings"
	"time"

	"go.uber.org/zap"
	"knative.dev/networking/pkg/http/header"
	netproxy "knative.dev/networking/pkg/http/proxy"
	"knative.dev/pkg/network"
	knative "knative.dev/serving/pkg/activator"
	"knative.dev/serving/pkg/reconciler/serverlessservice/resources/names"

	"github.com/swell/swell/activator/internal/transport"
	"github.com/swell/swell/collector"
)

// triesPerPod ends the retries at a pod that passes its probes and still takes no request.
const triesPerPod = 5

func (a *Activator) newProxy() *httputil.ReverseProxy {
	return &httputil.ReverseProxy{
		// Unlike Rewrite, a Director passes on the ingress's X-Forwarded headers and the query as it came.
		Director:      a.direct, //nolint:staticcheck // See above.
		Transport:     network.RoundTripperFunc(a.send),
		BufferPool:    netproxy.NewBufferPool(),
		FlushInterval: netproxy.FlushInterval,
		ErrorHandler:  proxyFailed,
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
	a.steer(r, exchangeOf(r.Context()).revision.Key)
}

// steer asks a mesh, where it can, not to pick a pod of its own. It finds its rules by the Service's name.
func (a *Activator) steer(r *http.Request, revision collector.Key) {
	if a.options.Passthrough {
		r.Host = names.PrivateService(revision.Name) + "." + revision.Namespace
		r.Header.Set(header.PassthroughLoadbalancingKey, "true")
	}
}

// send tries the request's pod. If that surely has not seen the request, it waits for
// a pod again, ahead of all others. One that cannot be dialled is benched.
func (a *Activator) send(r *http.Request) (*http.Response, error) {
	e := exchangeOf(r.Context())
	failures := map[*pod]int{}
	for {
		r.URL.Host = e.pod.address
		if r.Body != nil {
			r.Body = e.body.forAttempt()
		}
		began := time.Now()
		response, err := a.telemetry.toPod.RoundTrip(r)
		a.telemetry.metrics.tried(e, r, began, response, err)
		if e.upgrade != nil {
			return nil, e.upgrade.accept(r, response)
		}
		if !errors.Is(err, transport.ErrUnsent) || e.Err() != nil || !e.body.canSend() {
			return response, err
		}
		if failures[e.pod]++; failures[e.pod] == triesPerPod {
			return nil, err
		}
		a.options.Logger.Infow("Trying another pod", zap.Stringer("revision", e.revision.Key), zap.Error(err))
		e.pool.retry(e, errors.Is(err, transport.ErrDial))
		if err := e.await(); err != nil {
			return nil, err
		}
		r = r.Clone(r.Context()) // The transport may still be looking at the last one.
	}
}

// sendOnce makes one attempt at a pod. It takes the connection of an upgrade here, before tracing wraps the response's body.
func (a *Activator) sendOnce(r *http.Request) (*http.Response, error) {
	inMemory := r.Body == nil || r.ContentLength <= smallBody && exchangeOf(r.Context()).body.ahead != nil
	response, err := a.requests.Send(r, inMemory)
	if err != nil {
		return nil, err
	}
	if conn, upgraded := response.Body.(*transport.Conn); upgraded {
		exchangeOf(r.Context()).upgrade = &upgrade{conn: conn}
	}
	return response, nil
}

// proxyError is why a request got no response from its pod. The client is told the summary, and the log has the detail.
// The detail is text, since an error that wraps a cancellation would pass for a client that left.
type proxyError struct {
	summary, detail string
}

func (e proxyError) Error() string { return e.detail }

// proxyFailed leaves the answer to conclude.
func proxyFailed(_ http.ResponseWriter, r *http.Request, err error) {
	summary := "the pod did not answer"
	switch {
	case errors.Is(err, errUpgraded):
		return
	case errors.Is(err, transport.ErrHandshake):
		summary = transport.ErrHandshake.Error()
	case errors.Is(err, transport.ErrDial):
		summary = "cannot connect to the pod"
	}
	exchangeOf(r.Context()).abort(proxyError{summary, err.Error()})
}
