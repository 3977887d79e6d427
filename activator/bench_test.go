package activator

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"go.uber.org/zap"

	"github.com/swell/swell/collector"
)

// BenchmarkDispatch takes a free slot and gives it back, in an activator that is alone and in one of two.
func BenchmarkDispatch(b *testing.B) {
	for name, count := range map[string]int{"alone": 1, "negotiating": 2} {
		b.Run(name, func(b *testing.B) {
			activators := splitPods(traffic{activators: count, concurrency: 10}, negotiated, []string{"a", "b", "c", "d"})
			defer joinAll(activators)()
			p := activators[0].pool(key)
			b.ReportAllocs()
			for b.Loop() {
				e := &exchange{Context: b.Context(), pool: p, revision: p.revision.Load(), began: time.Now()}
				if err := p.enter(e); err != nil {
					b.Fatal(err)
				}
				p.leave(e)
			}
		})
	}
}

// BenchmarkProxy passes a GET through the whole handler to a pod on loopback. The figures include the pod's server.
func BenchmarkProxy(b *testing.B) {
	server := httptest.NewServer(named("an answer", nil))
	defer server.Close()
	a := New(Options{Meter: collector.NewMeter("a", time.Now()), Logger: zap.NewNop().Sugar(), Only: &key})
	a.Set(Revision{Key: key, Concurrency: 10, Timeout: time.Minute, Pods: Pods{Ready: []string{server.Listener.Addr().String()}}})
	request := httptest.NewRequestWithContext(b.Context(), http.MethodGet, "/", nil)
	b.ReportAllocs()
	for b.Loop() {
		response := httptest.NewRecorder()
		if a.ServeHTTP(response, request); response.Code != http.StatusOK {
			b.Fatalf("got %d %s", response.Code, response.Body)
		}
	}
}
