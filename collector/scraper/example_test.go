package scraper_test

import (
	"context"
	"fmt"
	"net/http/httptest"
	"time"

	"go.uber.org/zap"
	"knative.dev/networking/pkg/http/stats"
	"knative.dev/serving/pkg/queue"

	"github.com/swell/swell/collector"
	"github.com/swell/swell/collector/scraper"
)

// A pod has 5 requests in flight. The scraper leaves out the 2 that came through an activator.
func Example() {
	queueProxy := queue.NewProtobufStatsReporter("hello-pod", time.Second)
	queueProxy.Report(stats.RequestStatsReport{AverageConcurrency: 5, AverageProxiedConcurrency: 2})
	pod := httptest.NewServer(queueProxy)
	defer pod.Close()

	start := time.Now()
	target := scraper.Target{Key: collector.Key{Namespace: "default", Name: "hello"}, Pods: []string{pod.Listener.Addr().String()}, Exposed: true}
	batch := scraper.New("collector-0", start, zap.NewNop().Sugar()).Round(context.Background(), []scraper.Target{target}, start.Add(time.Second))
	fmt.Println(batch.Reports[0].Key, "has", batch.Reports[0].Running, "direct requests in flight")
	// Output: default/hello has 3 direct requests in flight
}
