package activator

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/contrib/instrumentation/net/http/otelhttp"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	"go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"knative.dev/pkg/observability/tracing"
	"knative.dev/serving/pkg/activator/handler"
	"knative.dev/serving/pkg/apis/serving"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"

	"github.com/swell/swell/test/wait"
)

const traceID, traceParent = "4bf92f3577b34da6a3ce929d0e0e4736", "00-" + traceID + "-00f067aa0ba902b7-01"

func traced(r *rig) *http.Request {
	request := r.request(http.MethodGet, "/path", nil)
	request.Header.Set("Traceparent", traceParent)
	return request
}

func echoTrace(w http.ResponseWriter, r *http.Request) {
	_, _ = io.WriteString(w, r.Header.Get("Traceparent"))
}

func TestATraceGoesOnWithOrWithoutOurSpans(t *testing.T) {
	otel.SetTextMapPropagator(tracing.DefaultTextMapPropagator())
	revision := Revision{Pods: readyPods(newPod(t, echoTrace))}
	r := newRig(t, revision)
	r.expect(r.send(traced(r)), http.StatusOK, traceParent)

	spans := tracetest.NewSpanRecorder()
	r = newRig(t, revision, func(o *Options) { o.Traces = trace.NewTracerProvider(trace.WithSpanProcessor(spans)) })
	got := <-r.send(traced(r))
	wait.For(t, "four spans end", func() bool { return len(spans.Ended()) == 4 })
	var names []string
	for _, span := range spans.Ended() {
		names = append(names, span.Name())
	}
	toPod, outer := spans.Ended()[1].SpanContext(), spans.Ended()[3]
	if !slices.Equal(names, []string{"throttler_try", "GET /path", "activator_proxy", "handle"}) || got.body != "00-"+traceID+"-"+toPod.SpanID().String()+"-01" ||
		!slices.Contains(outer.Attributes(), attribute.String("kn.revision.name", key.Name)) {
		t.Errorf("got the spans %q, the last with %v; the app saw %s", names, outer.Attributes(), got.body)
	}
}

// collect describes every series, leaving out how long things took.
func collect(t *testing.T, reader metric.Reader) []string {
	var (
		collected metricdata.ResourceMetrics
		all       []string
	)
	check(t, reader.Collect(t.Context(), &collected))
	for _, scope := range collected.ScopeMetrics {
		for _, m := range scope.Metrics {
			add := func(labels attribute.Set, value string) {
				all = append(all, fmt.Sprintln(scope.Scope.Name, scope.Scope.Version, m.Name, m.Unit, labels.Encoded(attribute.DefaultEncoder()), value))
			}
			switch data := m.Data.(type) {
			case metricdata.Histogram[float64]:
				for _, point := range data.DataPoints {
					add(point.Attributes, fmt.Sprint(point.Count, point.Bounds))
				}
			case metricdata.Histogram[int64]:
				for _, point := range data.DataPoints {
					add(point.Attributes, fmt.Sprint(point.Count, point.Sum, point.Bounds))
				}
			case metricdata.Sum[int64]:
				add(data.DataPoints[0].Attributes, fmt.Sprint(data.DataPoints[0].Value))
			case metricdata.Gauge[float64]:
				add(data.DataPoints[0].Attributes, fmt.Sprintf("%.2f", data.DataPoints[0].Value))
			}
		}
	}
	return slices.Sorted(slices.Values(all))
}

func TestTheRequestMetricsEqualThoseOfKnativesMiddleware(t *testing.T) {
	ours, theirs := metric.NewManualReader(), metric.NewManualReader()
	r := newRig(t, Revision{Service: "s", Configuration: "c", Pods: readyPods(newPod(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.WriteHeader(http.StatusOK + len(body)%2)
		_, _ = io.WriteString(w, "an answer")
	}))}, func(o *Options) { o.Metrics = metric.NewMeterProvider(metric.WithReader(ours)) })
	r.awaitUsable(1)
	provider := otelhttp.WithMeterProvider(metric.NewMeterProvider(metric.WithReader(theirs)))
	revision := &servingv1.Revision{ObjectMeta: metav1.ObjectMeta{
		Namespace: key.Namespace, Name: key.Name, Labels: map[string]string{serving.ServiceLabelKey: "s", serving.ConfigurationLabelKey: "c"},
	}}
	// The revision's labels are on the client's metrics too, as in Knative 1.21. Today's otelhttp has to be told so.
	labelled := handler.NewMetricAttributeHandler("pod", http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		labels, _ := otelhttp.LabelerFromContext(request.Context())
		r.ServeHTTP(w, request.WithContext(otelhttp.ContextWithClientLabeler(request.Context(), labels)))
	}))
	r.telemetry.toPod = otelhttp.NewTransport(r.telemetry.toPod, provider)
	front := otelhttp.NewHandler(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if revisionOf(request) != key {
			r.ServeHTTP(w, request)
			return
		}
		labelled.ServeHTTP(w, request.WithContext(handler.WithRevisionAndID(request.Context(), revision, types.NamespacedName(key))))
	}), "handle", provider)

	const own = "://hello.default.svc.cluster.local"
	for _, line := range []string{"GET http" + own + " ", "GET http" + own + " ", "POST https" + own + ":443 abc", "BREW http" + own + ":8080 ab", "GET http://[::1] "} {
		words := strings.Split(line, " ")
		front.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(words[0], words[1], strings.NewReader(words[2])))
	}
	if got, want := collect(t, ours), collect(t, theirs); len(want) != 18 || !slices.Equal(got, want) {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestATryThatGetsNoResponseHasAnErrorType(t *testing.T) {
	reader := metric.NewManualReader()
	r := newRig(t, Revision{Pods: readyPods(newPod(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))},
		func(o *Options) { o.Metrics = metric.NewMeterProvider(metric.WithReader(reader)) })
	r.expect(r.get("/"), http.StatusBadGateway, "")
	got := collect(t, reader)
	if !slices.ContainsFunc(got, func(series string) bool {
		return strings.Contains(series, "http.client.request.duration") && strings.Contains(series, "error.type=")
	}) {
		t.Errorf("got %q", got)
	}
}

func TestTheConcurrencyIsTheLastSecondsAverage(t *testing.T) {
	reader := metric.NewManualReader()
	r := newRig(t, Revision{Service: "s"}, func(o *Options) { o.Metrics = metric.NewMeterProvider(metric.WithReader(reader)) })
	r.get("/")
	r.get("/")
	r.awaitLoad(0, 2)
	r.Observe(r.options.Meter.Regular(time.Now()))
	r.Observe(r.options.Meter.Regular(time.Now().Add(time.Second)))
	want := scope + "  kn.revision.request.concurrency {request} k8s.namespace.name=default,kn.configuration.name=,kn.revision.name=hello,kn.service.name=s 2.00\n"
	if got := collect(t, reader); !slices.Contains(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestQueuedAndActiveRequestsHaveKnativesNames(t *testing.T) {
	reader := metric.NewManualReader()
	r := newRig(t, Revision{Concurrency: 1, Pods: readyPods(newPod(t, named("a", nil)))},
		func(o *Options) { o.Metrics = metric.NewMeterProvider(metric.WithReader(reader)) })
	for range 3 {
		r.get("/hold")
	}
	r.awaitLoad(1, 2)
	const labels = " {request} k8s.namespace.name=default,kn.revision.name=hello "
	want := []string{scope + "  kn.revision.request.active" + labels + "1\n", scope + "  kn.revision.request.queued" + labels + "2\n"}
	if got := collect(t, reader); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

type lines chan string

func (l lines) Write(p []byte) (int, error) {
	l <- string(p)
	return len(p), nil
}

func TestTheRequestLogFollowsItsTemplate(t *testing.T) {
	log := make(lines, 1)
	r := newRig(t, Revision{Service: "s", Timeout: 100 * time.Millisecond}, func(o *Options) { o.RequestLog = log })
	r.expect(r.get("/unlogged"), http.StatusGatewayTimeout, "")
	check(t, r.SetRequestLog("{{.Request.URL.Path}} {{.Response.Code}} {{.Revision.Service}} {{.Revision.Name}} {{.TraceID}}"))
	if r.SetRequestLog("{{") == nil {
		t.Error("a broken template was taken")
	}
	r.send(traced(r))
	if got := wait.Receive(t, "a line", log); got != "/path 504 s hello "+traceID+"\n" {
		t.Errorf("got %q", got)
	}
}
