package defaults

import (
	"strconv"
	"testing"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	sdk "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	apiversion "k8s.io/apimachinery/pkg/version"
	"knative.dev/pkg/version"
)

type server string

func (s server) ServerVersion() (*apiversion.Info, error) {
	return &apiversion.Info{GitVersion: string(s)}, nil
}

func TestKubernetes132AndLaterNeedNoVariable(t *testing.T) {
	t.Setenv(version.KubernetesMinVersionKey, "")
	Apply()
	for release, want := range map[server]bool{"v1.31.9": false, "v1.32.0": true, "v1.32.0-gke.1": true, "v1.34.3+k3s1": true, "v1.37.0": true} {
		if err := version.CheckMinimumVersion(release); (err == nil) != want {
			t.Errorf("%s: got %v, want it accepted: %t", release, err, want)
		}
	}
}

func TestTheUsersOwnMinimumStays(t *testing.T) {
	t.Setenv(version.KubernetesMinVersionKey, "v1.30.0")
	Apply()
	if err := version.CheckMinimumVersion(server("v1.30.1")); err != nil {
		t.Error(err)
	}
}

func TestEachOf3000RevisionsKeepsItsOwnSeries(t *testing.T) {
	const revisions = 3000
	Apply()
	reader := sdk.NewManualReader()
	gauge, err := sdk.NewMeterProvider(sdk.WithReader(reader)).Meter("").Int64Gauge("pods")
	if err != nil {
		t.Fatal(err)
	}
	for i := range revisions {
		gauge.Record(t.Context(), 1, metric.WithAttributes(attribute.String("kn.revision.name", strconv.Itoa(i))))
	}
	var collected metricdata.ResourceMetrics
	if err := reader.Collect(t.Context(), &collected); err != nil {
		t.Fatal(err)
	}
	if got := len(collected.ScopeMetrics[0].Metrics[0].Data.(metricdata.Gauge[int64]).DataPoints); got != revisions {
		t.Errorf("got %d series, want %d", got, revisions)
	}
}
