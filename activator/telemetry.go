package activator

import (
	"cmp"
	"context"
	"io"
	"net/http"

	"go.opentelemetry.io/contrib/instrumentation/net/http/otelhttp"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	metricnoop "go.opentelemetry.io/otel/metric/noop"
	"go.opentelemetry.io/otel/trace"
	tracenoop "go.opentelemetry.io/otel/trace/noop"
	"go.uber.org/zap"
	"knative.dev/pkg/network"
	pkghttp "knative.dev/serving/pkg/http"
	"knative.dev/serving/pkg/metrics"
)

// The names of the scope, the spans and the metrics are Knative's, so that dashboards keep working.
const scope, outerSpan = "knative.dev/serving/pkg/activator", "handle"

// telemetry is the tracing, logging and metrics around a request. A layer that is off is left out, and costs nothing.
type telemetry struct {
	// outer traces a request and calls route, and inner logs it and calls forward.
	outer http.Handler
	inner *pkghttp.RequestLogHandler
	// toPod traces one attempt at a pod.
	toPod   http.RoundTripper
	tracer  trace.Tracer
	metrics *instruments
}

func (a *Activator) instrument() {
	o, t := &a.options, &a.telemetry
	t.outer, t.toPod = http.HandlerFunc(a.route), network.RoundTripperFunc(a.sendOnce)
	// It fails only on a bad template, and this one is empty.
	t.inner, _ = pkghttp.NewRequestLogHandler(http.HandlerFunc(a.forward), cmp.Or(o.RequestLog, io.Discard), "", logInput, false)
	if o.Traces != nil {
		traces, noMetrics := otelhttp.WithTracerProvider(o.Traces), otelhttp.WithMeterProvider(metricnoop.MeterProvider{})
		t.tracer, t.outer = o.Traces.Tracer(scope), otelhttp.NewHandler(t.outer, outerSpan, traces, noMetrics,
			otelhttp.WithSpanNameFormatter(func(string, *http.Request) string { return outerSpan }))
		t.toPod = otelhttp.NewTransport(t.toPod, traces, noMetrics, otelhttp.WithSpanNameFormatter(func(_ string, r *http.Request) string {
			return r.Method + " " + cmp.Or(r.URL.Path, "/")
		}))
	}
	if o.Metrics != nil {
		var err error
		if t.metrics, err = a.newInstruments(o.Metrics); err != nil {
			o.Logger.Warnw("Cannot export all metrics", zap.Error(err))
		}
	}
}

// SetRequestLog takes a template in the format of config-observability, or "" for no log. After an error, the previous template stays.
func (a *Activator) SetRequestLog(template string) error {
	return a.telemetry.inner.SetTemplate(template)
}

func logInput(r *http.Request, response *pkghttp.RequestLogResponse) *pkghttp.RequestLogTemplateInput {
	revision := exchangeOf(r.Context()).revision
	return pkghttp.RequestLogTemplateInputGetterFromRevision(&pkghttp.RequestLogRevision{
		Namespace: revision.Key.Namespace, Name: revision.Key.Name, Service: revision.Service, Configuration: revision.Configuration,
	})(r, response)
}

func (r *Revision) attributes() []attribute.KeyValue {
	return []attribute.KeyValue{
		metrics.K8sNamespaceKey.With(r.Key.Namespace), metrics.RevisionNameKey.With(r.Key.Name),
		metrics.ServiceNameKey.With(r.Service), metrics.ConfigurationNameKey.With(r.Configuration),
	}
}

// label names the revision in the request's outer span.
func (t *telemetry) label(e *exchange) {
	if t.tracer != nil {
		trace.SpanFromContext(e).SetAttributes(e.revision.attributes()...)
	}
}

func (t *telemetry) span(ctx context.Context, name string) (context.Context, trace.Span) {
	if t.tracer == nil {
		return ctx, noSpan
	}
	return t.tracer.Start(ctx, name)
}

var noSpan trace.Span = tracenoop.Span{}

func endSpan(span trace.Span, err error) {
	if err != nil {
		span.SetStatus(codes.Error, err.Error())
	}
	span.End()
}
