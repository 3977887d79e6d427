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

// attemptsPerPod limits a request's attempts at a pod that passes its probes and still takes no request.
const attemptsPerPod = 5

func (a *Activator) newProxy() *httputil.ReverseProxy {
	return &httputil.ReverseProxy{
		// Unlike Rewrite, a Director passes on the ingress's X-Forwarded headers and the query as it came.
		Director:      a.rewrite, //nolint:staticcheck // See above.
		Transport:     network.RoundTripperFunc(a.sendWithRetries),
		BufferPool:    netproxy.NewBufferPool(),
		FlushInterval: netproxy.FlushInterval,
		ErrorHandler:  proxyFailed,
		ErrorLog:      zap.NewStdLog(a.options.Logger.Desugar()),
	}
}

func (a *Activator) rewrite(r *http.Request) {
	r.URL.Scheme = "http"
	// After an upgrade to h2c, many requests would count as one. A server may decline an upgrade, so we do.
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
	a.setPassthrough(r, exchangeOf(r.Context()).revision.Key)
}

// setPassthrough asks a mesh to deliver to the pod that we chose. The mesh finds its rules by the name of the private Service.
func (a *Activator) setPassthrough(r *http.Request, revision collector.Key) {
	if a.options.Passthrough {
		r.Host = names.PrivateService(revision.Name) + "." + revision.Namespace
		r.Header.Set(header.PassthroughLoadbalancingKey, "true")
	}
}

// sendWithRetries sends the request to its pod. If that pod provably has not seen it, the request waits for a pod
// again, ahead of all others. A pod that cannot be dialled must pass a probe before it gets another request.
func (a *Activator) sendWithRetries(r *http.Request) (*http.Response, error) {
	e := exchangeOf(r.Context())
	failures := map[*pod]int{}
	for {
		r.URL.Host = e.pod.Address
		if r.Body != nil {
			r.Body = e.body.forAttempt()
		}
		began := time.Now()
		response, err := a.telemetry.toPod.RoundTrip(r)
		a.telemetry.metrics.recordAttempt(e, r, began, response, err)
		if e.upgrade != nil {
			return nil, e.upgrade.accept(r, response)
		}
		if !errors.Is(err, transport.ErrUnsent) || e.Err() != nil || !e.body.canSend() {
			return response, err
		}
		if failures[e.pod]++; failures[e.pod] == attemptsPerPod {
			return nil, err
		}
		a.options.Logger.Infow("Trying another pod", zap.Stringer("revision", e.revision.Key), zap.Error(err))
		e.pool.retry(e, errors.Is(err, transport.ErrDial))
		if err := e.await(); err != nil {
			return nil, err
		}
		r = r.Clone(r.Context()) // The transport may still be reading the previous one.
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

// proxyFailed aborts the request with a proxyError. answerFailure writes the response.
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
