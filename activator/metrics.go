package activator

import (
	"context"
	"errors"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/contrib/instrumentation/net/http/otelhttp"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	semconv "go.opentelemetry.io/otel/semconv/v1.43.0"
	"go.opentelemetry.io/otel/semconv/v1.43.0/httpconv"
	"knative.dev/serving/pkg/metrics"

	"github.com/swell/swell/collector"
)

// maxCachedSeries limits the entries of a revision's cache, and the bytes of a key. Clients choose the host, which is part of the key.
const maxCachedSeries = 1024

// instruments are the same as those of otelhttp, which Knative's activator uses. otelhttp builds and sorts each request's
// attributes anew, which costs more than all our other work on a request. A test checks that both export the same.
type instruments struct {
	serverDuration, clientDuration          metric.Float64Histogram
	requestSize, responseSize, outgoingSize metric.Int64Histogram
	// encrypted says that requests go to pods over TLS.
	encrypted bool
}

func (a *Activator) newInstruments(provider metric.MeterProvider) (*instruments, error) {
	meter := provider.Meter(otelhttp.ScopeName, metric.WithInstrumentationVersion(otelhttp.Version))
	seconds := metric.WithExplicitBucketBoundaries(0.005, 0.01, 0.025, 0.05, 0.075, 0.1, 0.25, 0.5, 0.75, 1, 2.5, 5, 7.5, 10)
	server, err1 := httpconv.NewServerRequestDuration(meter, seconds)
	client, err2 := httpconv.NewClientRequestDuration(meter, seconds)
	request, err3 := httpconv.NewServerRequestBodySize(meter)
	response, err4 := httpconv.NewServerResponseBodySize(meter)
	outgoing, err5 := httpconv.NewClientRequestBodySize(meter)
	_, err6 := provider.Meter(scope).Float64ObservableGauge("kn.revision.request.concurrency", metric.WithUnit("{request}"),
		metric.WithDescription("Requests in this activator, averaged over the last second"), metric.WithFloat64Callback(a.observeConcurrency))
	return &instruments{server.Inst(), client.Inst(), request.Inst(), response.Inst(), outgoing.Inst(), a.options.DialTLS != nil},
		errors.Join(err1, err2, err3, err4, err5, err6, a.exportRequests(provider.Meter(scope)))
}

// recordRequest records a request that has ended. e has no pool if the request named no revision that we know.
func (m *instruments) recordRequest(e *exchange, r *http.Request) {
	if m == nil {
		return
	}
	labels := e.labels(series{method: r.Method, host: r.Host, protocol: r.Proto, secure: r.TLS != nil, status: max(e.status, http.StatusOK)})
	m.serverDuration.Record(e, time.Since(e.began).Seconds(), labels...)
	m.requestSize.Record(e, e.body.size(), labels...)
	m.responseSize.Record(e, e.written, labels...)
}

// recordAttempt records one attempt at a pod, up to the response's header.
func (m *instruments) recordAttempt(e *exchange, r *http.Request, began time.Time, response *http.Response, err error) {
	if m == nil {
		return
	}
	s := series{method: r.Method, host: r.URL.Host, protocol: r.Proto, secure: m.encrypted}
	if err != nil {
		s.errorType = semconv.ErrorType(err).Value.AsString()
	} else {
		s.status, s.protocol = response.StatusCode, response.Proto
	}
	labels := e.labels(s)
	m.clientDuration.Record(e, time.Since(began).Seconds(), labels...)
	m.outgoingSize.Record(e, e.body.size(), labels...)
}

// series is the labels of a time series, apart from those of the revision.
type series struct {
	method, host, protocol string
	secure                 bool
	status                 int
	// errorType is set in place of the status for an attempt that got no response.
	errorType string
}

// revisionMetrics is what the metrics keep for each revision.
type revisionMetrics struct {
	last   atomic.Pointer[concurrencySample]
	series seriesCache
}

type seriesCache struct {
	mu    sync.RWMutex
	known map[series][]metric.RecordOption
}

func (e *exchange) labels(s series) []metric.RecordOption {
	if e.pool == nil {
		return s.labels(nil)
	}
	cache := &e.pool.metrics.series
	cache.mu.RLock()
	labels := cache.known[s]
	cache.mu.RUnlock()
	if labels != nil {
		return labels
	}
	labels = s.labels(e.revision.attributes())
	if len(s.method)+len(s.host) <= maxCachedSeries {
		cache.mu.Lock()
		defer cache.mu.Unlock()
		if cache.known == nil || len(cache.known) >= maxCachedSeries {
			cache.known = map[series][]metric.RecordOption{}
		}
		// A method is a piece of the request's first line, and would keep all of that alive.
		s.method, s.protocol = strings.Clone(s.method), strings.Clone(s.protocol)
		cache.known[s] = labels
	}
	return labels
}

var methods = []string{
	http.MethodConnect, http.MethodDelete, http.MethodGet, http.MethodHead, http.MethodOptions,
	http.MethodPatch, http.MethodPost, http.MethodPut, http.MethodTrace,
}

func (s series) labels(all []attribute.KeyValue) []metric.RecordOption {
	method, scheme, usualPort := "_OTHER", "http", 80
	if i := slices.Index(methods, strings.ToUpper(s.method)); i >= 0 {
		method = methods[i]
	}
	if s.secure {
		scheme, usualPort = "https", 443
	}
	host, portText, err := net.SplitHostPort(s.host)
	if err != nil {
		host = strings.Trim(s.host, "[]")
	}
	all = append(all, semconv.HTTPRequestMethodKey.String(method), semconv.URLScheme(scheme), semconv.ServerAddress(host),
		semconv.NetworkProtocolName("http"), semconv.NetworkProtocolVersion(strings.Clone(strings.TrimPrefix(s.protocol, "HTTP/"))))
	if port, _ := strconv.Atoi(portText); port > 0 && port != usualPort {
		all = append(all, semconv.ServerPort(port))
	}
	if s.status > 0 {
		all = append(all, semconv.HTTPResponseStatusCode(s.status))
	}
	if s.errorType != "" {
		all = append(all, semconv.ErrorTypeKey.String(s.errorType))
	}
	return []metric.RecordOption{metric.WithAttributeSet(attribute.NewSet(all...))}
}

// Observe updates the concurrency metric. It must get each of the meter's batches, in order.
func (a *Activator) Observe(batch collector.Batch) {
	if batch.Urgent || a.options.Metrics == nil {
		return
	}
	for _, report := range batch.Reports {
		if p := a.pool(report.Key); p != nil {
			last := p.metrics.last.Load()
			if last == nil || last.since != report.Since {
				last = &concurrencySample{elapsed: min(report.Since, batch.Elapsed-collector.Interval)}
			}
			average := (report.RequestSeconds() - last.total) / max((batch.Elapsed-last.elapsed).Seconds(), 1e-3)
			p.metrics.last.Store(&concurrencySample{report.Since, batch.Elapsed, report.RequestSeconds(), average})
		}
	}
}

// concurrencySample is a revision's last report, and its average concurrency since the one before.
type concurrencySample struct {
	since, elapsed time.Duration
	total, average float64
}

func (a *Activator) observeConcurrency(_ context.Context, observer metric.Float64Observer) error {
	for _, p := range a.allPools() {
		if last := p.metrics.last.Load(); last != nil {
			observer.Observe(last.average, metric.WithAttributes(p.revision.Load().attributes()...))
		}
	}
	return nil
}

// exportRequests gives the queued and active requests of each revision that has had any, with the names and labels of Knative 1.24.
func (a *Activator) exportRequests(meter metric.Meter) error {
	unit := metric.WithUnit("{request}")
	queued, err1 := meter.Int64ObservableUpDownCounter("kn.revision.request.queued", unit, metric.WithDescription("Requests that wait in this activator for a pod"))
	active, err2 := meter.Int64ObservableUpDownCounter("kn.revision.request.active", unit, metric.WithDescription("Requests that this activator has passed to a pod"))
	_, err3 := meter.RegisterCallback(func(_ context.Context, observer metric.Observer) error {
		for _, p := range a.allPools() {
			if waiting, running := p.account.load(); waiting+running > 0 || p.metrics.last.Load() != nil {
				key := p.revision.Load().Key
				labels := metric.WithAttributes(metrics.K8sNamespaceKey.With(key.Namespace), metrics.RevisionNameKey.With(key.Name))
				observer.ObserveInt64(queued, int64(waiting), labels)
				observer.ObserveInt64(active, int64(running), labels)
			}
		}
		return nil
	}, queued, active)
	return errors.Join(err1, err2, err3)
}
