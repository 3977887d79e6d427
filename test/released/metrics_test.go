package released

import (
	"context"
	"fmt"
	"go/ast"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"testing"

	"go.opentelemetry.io/otel"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.uber.org/zap"

	"github.com/swell/swell/activator"
	"github.com/swell/swell/collector/intake"
)

var metricName = regexp.MustCompile(`^(kn|swell)(\.[a-z_]+)+$`)

// The autoscaler and the collector make their instruments only beside an API server, so their names are read from the source.
func TestTheReleasedMetricsAreUnchanged(t *testing.T) {
	t.Parallel()
	items := activatorInstruments(t)
	eachNode(t, func(p sourcePackage, e ast.Expr) {
		if name, _ := p.text(e); metricName.MatchString(name) {
			items = append(items, "metric "+name)
		}
	})
	requireReleased(t, "metrics", items)
}

// activatorInstruments lists what a real activator and its stats socket register. Libraries choose most of these names.
func activatorInstruments(t *testing.T) []string {
	var (
		mu    sync.Mutex
		items []string
	)
	provider := sdkmetric.NewMeterProvider(sdkmetric.WithReader(sdkmetric.NewManualReader()),
		sdkmetric.WithView(func(i sdkmetric.Instrument) (sdkmetric.Stream, bool) {
			mu.Lock()
			defer mu.Unlock()
			kind := strings.TrimPrefix(i.Kind.String(), "Observable")
			items = append(items, fmt.Sprintf("activator's metric %s: %s in %q", i.Name, kind, i.Unit))
			return sdkmetric.Stream{}, false
		}))
	logger := zap.NewNop().Sugar()
	activator.New(activator.Options{Logger: logger, Metrics: provider})

	otel.SetMeterProvider(provider)
	autoscaler := httptest.NewServer(http.NotFoundHandler())
	defer autoscaler.Close()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	intake.NewSender(ctx, "ws://"+autoscaler.Listener.Addr().String(), logger)

	mu.Lock()
	defer mu.Unlock()
	return items
}
