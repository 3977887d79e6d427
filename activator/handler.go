package activator

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"go.uber.org/zap"
	"knative.dev/networking/pkg/http/header"
	"knative.dev/pkg/network"
	knative "knative.dev/serving/pkg/activator"

	"github.com/swell/swell/collector"
)

func (a *Activator) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if probe := r.Header.Get(header.ProbeKey); probe != "" && a.options.Only == nil {
		answerProbe(w, probe)
		return
	}
	a.telemetry.outer.ServeHTTP(w, r)
}

// answerProbe tells the autoscaler that it has reached an activator.
func answerProbe(w http.ResponseWriter, probe string) {
	if probe != knative.Name {
		http.Error(w, fmt.Sprintf("%s is %.64q: this is the %s", header.ProbeKey, probe, knative.Name), http.StatusBadRequest)
		return
	}
	_, _ = io.WriteString(w, knative.Name)
}

// route finds the request's revision and passes the request on to forward.
//
// It and all that it calls up to the wait keep their frames small: a waiting request then stays within
// a stack of 4 KiB, which is a fifth of its memory. `make bench-activator` shows if that is lost.
func (a *Activator) route(w http.ResponseWriter, r *http.Request) {
	e, r := a.open(w, r)
	defer a.telemetry.metrics.recordRequest(e, r)
	if e.pool != nil {
		defer e.cancel(nil)
		a.telemetry.inner.ServeHTTP(w, r)
	}
}

// open finds the request's revision, or answers that there is none.
func (a *Activator) open(w http.ResponseWriter, r *http.Request) (*exchange, *http.Request) {
	key := revisionOf(r)
	if a.options.Only != nil {
		key = *a.options.Only
	}
	e := &exchange{Context: r.Context(), ResponseWriter: w, pool: a.pool(key), began: time.Now()}
	if e.pool == nil {
		http.Error(e, fmt.Sprintf("revision %.512q is not known", key.String()), http.StatusNotFound)
		return e, r
	}
	if e.revision = e.pool.revision.Load(); e.revision.FullDuplex {
		if err := http.NewResponseController(w).EnableFullDuplex(); err != nil {
			a.options.Logger.Warnw("Could not turn on full duplex", zap.Stringer("revision", key), zap.Error(err))
		}
	}
	e.Context, e.cancel = context.WithCancelCause(e.Context)
	a.telemetry.label(e)
	return e, r.WithContext(e)
}

// revisionOf reads the headers that an ingress sets, or else the name of the revision's own Service.
func revisionOf(r *http.Request) collector.Key {
	key := collector.Key{Namespace: r.Header.Get(knative.RevisionHeaderNamespace), Name: r.Header.Get(knative.RevisionHeaderName)}
	if key.Namespace != "" && key.Name != "" {
		return key
	}
	host, _, err := net.SplitHostPort(r.Host)
	if err != nil {
		host = r.Host
	}
	if service, found := strings.CutSuffix(host, ".svc."+network.GetClusterDomainName()); found {
		key.Name, key.Namespace, _ = strings.Cut(service, ".")
	}
	return key
}

// forward waits for a slot and proxies the request. It keeps the slot until the response, or the upgraded connection, has ended.
func (a *Activator) forward(w http.ResponseWriter, r *http.Request) {
	e := exchangeOf(r.Context())
	e.begin(w, r)
	defer func() {
		// The proxy panics to abort a response that breaks off. If our timeout cut it, it ends with the reason instead, as in Knative.
		broken := recover()
		if e.end(); broken != nil && !errors.Is(context.Cause(e), errTimeout) {
			panic(broken)
		}
		a.answerFailure(e, r, broken != nil)
	}()

	_, waiting := a.telemetry.span(e, "throttler_try")
	err := e.pool.enter(e)
	if err == nil {
		defer e.pool.leave(e)
		a.budget.makeRoom(e, r)
		e.readAhead(r, a.budget)
		err = e.await()
	}
	if endSpan(waiting, err); err != nil {
		e.abort(err)
		return
	}
	ctx, proxying := a.telemetry.span(e, "activator_proxy")
	defer proxying.End()
	if ctx != r.Context() {
		r = r.WithContext(ctx)
	}
	a.proxy.ServeHTTP(e, r)
	if e.upgrade != nil && e.upgrade.response != nil {
		e.relay()
	}
}

// answerFailure tells the client why its request was cut short, if it was.
func (a *Activator) answerFailure(e *exchange, r *http.Request, broken bool) {
	err := context.Cause(e)
	switch {
	case err == nil, errors.Is(err, context.Canceled):
	case errors.Is(err, errTimeout):
		a.options.Logger.Warnw("A request timed out", zap.Stringer("revision", e.revision.Key), zap.Error(err))
		if e.status == 0 {
			e.WriteHeader(http.StatusGatewayTimeout)
		} else if !broken {
			return
		}
		_, _ = io.WriteString(e, errTimeout.Error())
	case e.status != 0:
	case errors.As(err, new(refusal)):
		if errors.Is(err, errFull) && r.ProtoMajor == 1 {
			e.Header().Set("Connection", "close") // A kept connection would go on taking memory.
		}
		e.Header().Set("Retry-After", retryAfter)
		http.Error(e, err.Error(), http.StatusServiceUnavailable)
	case errors.Is(err, errBody):
		http.Error(e, errBody.Error(), http.StatusBadRequest)
	default:
		a.options.Logger.Warnw("Could not proxy a request", zap.Stringer("revision", e.revision.Key), zap.Error(err))
		failure, _ := errors.AsType[proxyError](err)
		http.Error(e, failure.summary, http.StatusBadGateway)
	}
}
