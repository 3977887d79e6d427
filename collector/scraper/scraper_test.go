package scraper

import (
	"math"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	"go.uber.org/zap"
	"knative.dev/networking/pkg/http/stats"
	"knative.dev/serving/pkg/queue"

	"github.com/swell/swell/collector"
)

var key = collector.Key{Namespace: "default", Name: "hello"}

// pod serves stats with the queue-proxy's own handler.
type pod struct {
	*queue.ProtobufStatsReporter
	address string
	asked   atomic.Int32
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

// newPod has the given direct load, and 5 requests more that came through an activator.
func newPod(t *testing.T, direct float64) *pod {
	p := &pod{ProtobufStatsReporter: queue.NewProtobufStatsReporter("pod", time.Second)}
	p.set(direct)
	p.address = serve(t, func(w http.ResponseWriter, r *http.Request) {
		p.asked.Add(1)
		p.ServeHTTP(w, r)
	})
	return p
}

func (p *pod) set(direct float64) {
	p.Report(stats.RequestStatsReport{
		AverageConcurrency: direct + 5, AverageProxiedConcurrency: 5, RequestCount: 2*direct + 5, ProxiedRequestCount: 5,
	})
}

// rounds returns a function that runs n rounds, a second apart, and gives the last one's reports.
func rounds(t *testing.T) func(n int, targets ...Target) []collector.Report {
	now := time.Now()
	s := New("collector", now, zap.NewNop().Sugar())
	return func(n int, targets ...Target) (reports []collector.Report) {
		for range n {
			now = now.Add(time.Second)
			reports = s.Round(t.Context(), targets, now).Reports
		}
		return reports
	}
}

func TestOnlyDirectRequestsEnterTheTotals(t *testing.T) {
	got := rounds(t)(3, Target{Key: key, Exposed: true, Pods: []string{newPod(t, 10).address, newPod(t, 20).address}})
	want := collector.Report{Key: key, Running: 30, Peak: 30, Totals: collector.Totals{RunningSeconds: 90, Arrivals: 180}}
	if len(got) != 1 || got[0] != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestALargeRevisionIsSampled(t *testing.T) {
	p, target := newPod(t, 2), Target{Key: key}
	for range 100 {
		target.Pods = append(target.Pods, p.address)
	}
	if got := rounds(t)(1, target); got[0].Running != 200 || p.asked.Load() != sampleSize {
		t.Errorf("got a load of %v from %d pods, want 200 from %d", got[0].Running, p.asked.Load(), sampleSize)
	}
}

func TestScrapingGoesOnWhileThereIsDirectTraffic(t *testing.T) {
	run, p := rounds(t), newPod(t, 1)
	exposed, hidden := Target{Key: key, Pods: []string{p.address}, Exposed: true}, Target{Key: key, Pods: []string{p.address}}
	if len(run(100, hidden)) != 1 {
		t.Error("stopped while a direct connection was busy")
	}
	p.set(0)
	run(40, hidden)
	asked := p.asked.Load()
	if reports := run(10, hidden); len(reports) != 0 || p.asked.Load() != asked {
		t.Errorf("still scrapes pods that traffic cannot reach: %+v", reports)
	}
	if len(run(100, exposed)) != 1 || len(run(10, hidden)) != 1 {
		t.Error("does not scrape while the pods are exposed, and a little longer")
	}
	if reports := run(1); len(reports) != 0 {
		t.Errorf("reports a revision without pods: %+v", reports)
	}
}

func TestPodsThatDoNotAnswer(t *testing.T) {
	good := newPod(t, 10).address
	hung := serve(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	mesh := serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) })
	page := serve(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("<html>")) })
	viaMesh := func() (Load, error) { return Load{Concurrency: 7}, nil }
	const blind = -1
	cases := map[string]struct {
		target Target
		want   float64
	}{
		"the others stand in for one": {Target{Pods: []string{good, good, hung}}, 30},
		"too few answer":              {Target{Pods: []string{good, hung, page}}, blind},
		"a pod talks nonsense":        {Target{Pods: []string{newPod(t, math.NaN()).address}}, blind},
		"a pod exaggerates":           {Target{Pods: []string{newPod(t, 1e15).address}}, blind},
		"a mesh is in the way":        {Target{Pods: []string{mesh, mesh}, ViaMesh: viaMesh}, 7},
		"a mesh is declared":          {Target{ViaMesh: viaMesh}, 7},
		"a mesh is ruled out":         {Target{Pods: []string{mesh}}, blind},
		"a neighbour is unharmed":     {Target{Pods: []string{good}}, 10},
	}
	var targets []Target
	for name, c := range cases {
		c.target.Key.Name = name
		targets = append(targets, c.target)
	}
	reports := rounds(t)(1, targets...)
	if len(reports) != len(cases) {
		t.Errorf("got %d reports, want %d", len(reports), len(cases))
	}
	for _, got := range reports {
		if want := cases[got.Key.Name].want; got.Blind != (want == blind) || got.Running != max(want, 0) {
			t.Errorf("%s: got %+v, want %v", got.Key.Name, got, want)
		}
	}
}

func TestASurveyNamesThePodsWithDirectRequestsOrNoAnswer(t *testing.T) {
	broken := serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) })
	for address, want := range map[string]float64{newPod(t, 3).address: 3, newPod(t, 0).address: 0, broken: 1} {
		got := New("collector", time.Now(), zap.NewNop().Sugar()).Occupancy(t.Context(), Target{Pods: []string{address}})
		if got == nil || got["127.0.0.1"] != want {
			t.Errorf("got %v, want %g", got, want)
		}
	}
}

func TestEachScrapeIsTimed(t *testing.T) {
	reader := metric.NewManualReader()
	otel.SetMeterProvider(metric.NewMeterProvider(metric.WithReader(reader)))
	rounds(t)(3, Target{Key: key, Service: "s", Exposed: true, Pods: []string{newPod(t, 1).address}})
	var collected metricdata.ResourceMetrics
	if err := reader.Collect(t.Context(), &collected); err != nil {
		t.Fatal(err)
	}
	m := collected.ScopeMetrics[0].Metrics[0]
	point := m.Data.(metricdata.Histogram[float64]).DataPoints[0]
	if labels := point.Attributes.Encoded(attribute.DefaultEncoder()); m.Name != "kn.autoscaler.scrape.duration" || point.Count != 3 ||
		labels != "k8s.namespace.name=default,kn.configuration.name=,kn.service.name=s" {
		t.Errorf("got %s{%s} %d times", m.Name, labels, point.Count)
	}
}
