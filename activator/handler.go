package activator

import (
	"context"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"strings"
	"time"

	"go.uber.org/zap"
	"knative.dev/networking/pkg/http/header"
	"knative.dev/pkg/network"
	knative "knative.dev/serving/pkg/activator"
	"knative.dev/serving/pkg/http/handler"

	"github.com/swell/swell/collector"
)

// exchange is one request's way through the activator.
type exchange struct {
	pool     *pool
	revision *Revision
	ticket   ticket
}

type exchangeKey struct{}

func exchangeOf(r *http.Request) *exchange {
	e, _ := r.Context().Value(exchangeKey{}).(*exchange)
	return e
}

func (a *Activator) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	key := revisionOf(r)
	if a.options.Only != nil {
		key = *a.options.Only
	} else if probe := r.Header.Get(header.ProbeKey); probe != "" {
		answerProbe(w, probe)
		return
	}
	p := a.pool(key)
	if p == nil {
		http.Error(w, fmt.Sprintf("revision %.512q is not known", key.String()), http.StatusNotFound)
		return
	}
	e := &exchange{pool: p, revision: p.revision.Load()}
	if e.revision.FullDuplex {
		if err := http.NewResponseController(w).EnableFullDuplex(); err != nil {
			a.options.Logger.Warnw("Could not turn on full duplex", zap.Stringer("revision", key), zap.Error(err))
		}
	}
	a.timed.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), exchangeKey{}, e)))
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

// answerProbe tells the autoscaler that it has reached an activator.
func answerProbe(w http.ResponseWriter, probe string) {
	if probe != knative.Name {
		http.Error(w, fmt.Sprintf("%s is %.64q: this is the %s", header.ProbeKey, probe, knative.Name), http.StatusBadRequest)
		return
	}
	_, _ = io.WriteString(w, knative.Name)
}

func (a *Activator) withTimeouts(next http.Handler) http.Handler {
	return handler.NewTimeoutHandler(next, "activator request timeout", func(r *http.Request) (whole, start, idle time.Duration) {
		revision := exchangeOf(r).revision
		if whole = revision.Timeout; whole == 0 {
			whole = math.MaxInt64
		}
		return whole, revision.ResponseStartTimeout, revision.IdleTimeout
	}, a.options.Logger)
}

// forward keeps the request's slot until the response, or the upgraded connection, has ended.
func (a *Activator) forward(w http.ResponseWriter, r *http.Request) {
	e := exchangeOf(r)
	if err := e.pool.enter(&e.ticket); err != nil {
		a.refuse(w, r, err)
		return
	}
	defer e.pool.leave(&e.ticket)
	if err := e.pool.await(r.Context(), &e.ticket); err != nil {
		a.refuse(w, r, err)
		return
	}
	a.proxy.ServeHTTP(w, r)
}
