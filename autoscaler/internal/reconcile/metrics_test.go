package reconcile

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
)

func TestTheMetricsHaveKnativesNamesAndOnlyTheLeaderReports(t *testing.T) {
	const all = "pods.desired=3 pods.requested=4 pods.count=2 pods.not_ready.count=0 pods.pending.count=0 pods.terminating.count=0 panic.mode=0 " +
		"swell.revision.load_missing=0 swell.revision.at_max_scale=0 swell.revision.paused=0 " +
		"capacity.excess=-216 concurrency.stable=25 concurrency.panic=25 concurrency.target=10 swell.revision.requests.waiting=0"
	for follower, want := range map[bool]string{false: all, true: ""} {
		w := newWorld(t, state{active: active, replicas: 2, ready: 2, mode: proxy, load: 25, settings: "min-scale=4", follower: follower})
		reader := metric.NewManualReader()
		var collected metricdata.ResourceMetrics
		w.reconcile()
		if err := errors.Join(w.own.ExportMetrics(metric.NewMeterProvider(metric.WithReader(reader))), reader.Collect(t.Context(), &collected)); err != nil {
			t.Fatal(err)
		}
		var got []string
		add := func(name string, labels attribute.Set, value float64) {
			got = append(got, fmt.Sprintf("%s=%g", strings.TrimPrefix(name, "kn.revision."), value))
			if text := labels.Encoded(attribute.DefaultEncoder()); text != "k8s.namespace.name=default,kn.configuration.name=,kn.revision.name=hello,kn.service.name=" {
				t.Errorf("%s has %s", name, text)
			}
		}
		for _, scope := range collected.ScopeMetrics {
			for _, m := range scope.Metrics {
				switch data := m.Data.(type) {
				case metricdata.Gauge[int64]:
					add(m.Name, data.DataPoints[0].Attributes, float64(data.DataPoints[0].Value))
				case metricdata.Gauge[float64]:
					add(m.Name, data.DataPoints[0].Attributes, data.DataPoints[0].Value)
				}
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
