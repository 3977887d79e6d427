package intake

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"
	"knative.dev/serving/pkg/autoscaler/metrics"
	"knative.dev/serving/pkg/autoscaler/statserver"

	"github.com/swell/swell/test/wait"
)

func statOf(source string) metrics.StatMessage {
	return metrics.StatMessage{Key: types.NamespacedName(key), Stat: metrics.Stat{PodName: source, RequestCount: 1}}
}

func (s served) host() string { return strings.TrimPrefix(s.url, "ws://") }

// closedHost refuses connections.
func closedHost() string {
	server := httptest.NewServer(nil)
	server.Close()
	return server.Listener.Addr().String()
}

func TestAForwarderFollowsTheHolderAndItsStatsGoNoFurther(t *testing.T) {
	stats := make(chan metrics.StatMessage, 10)
	stock := httptest.NewServer(http.HandlerFunc(statserver.New("", stats, logger, nil).Handler))
	defer stock.Close()
	ours, service := serve(t), serve(t)
	f := NewForwarder(t.Context(), service.host(), logger)

	f.Forward(statOf("to stock"), stock.Listener.Addr().String())
	first := wait.Receive(t, "the stock holder's stat", stats).Stat.PodName
	f.Forward(statOf("to ours"), ours.host())
	second := wait.Receive(t, "our holder's stat", ours.samples).Source
	f.Forward(statOf("by the Service"), closedHost())
	third := wait.Receive(t, "the Service's stat", service.samples).Source
	if first != "to stock" || second != "to ours" || third != "by the Service" || len(ours.forwarded) > 0 {
		t.Errorf("got %q, %q and %q, and %d went further", first, second, third, len(ours.forwarded))
	}
}

func TestAForwarderKeepsNothingForLater(t *testing.T) {
	f, gone, next := NewForwarder(t.Context(), closedHost(), logger), closedHost(), serve(t)
	for range 2 * forwardBacklog {
		f.Forward(statOf("old"), gone)
	}
	wait.For(t, "the next holder gets a stat", func() bool {
		f.Forward(statOf("new"), next.host())
		return len(next.samples) > 0
	})
	if got := (<-next.samples).Source; got != "new" {
		t.Errorf("the next holder got the %s stat", got)
	}
}
