package scraper

import (
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/zap"

	"github.com/swell/swell/collector"
	"github.com/swell/swell/test/wait"
)

func TestAConnectionIsKeptWhileItIsUsed(t *testing.T) {
	var opened, closed atomic.Int32
	server := httptest.NewUnstartedServer(newPod(t, 1))
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		switch state {
		case http.StateNew:
			opened.Add(1)
		case http.StateClosed:
			closed.Add(1)
		default:
		}
	}
	server.Start()
	defer server.Close()
	s, target := New("collector", time.Now(), zap.NewNop().Sugar()), Target{Key: key, Exposed: true, Pods: []string{server.Listener.Addr().String()}}
	expect := func(connections int32) {
		t.Helper()
		for range 3 {
			if got := s.Round(t.Context(), []Target{target}, time.Now()).Reports[0]; got.Running != 1 || opened.Load() != connections {
				t.Fatalf("got %+v over %d connections, want a load of 1 over %d", got, opened.Load(), connections)
			}
		}
	}
	expect(1)
	server.CloseClientConnections()
	expect(2)
	s.client.conns.sweep(time.Now().Add(idleTimeout))
	wait.For(t, "the idle connection is closed", func() bool { return closed.Load() == 2 })
}

// Each pod answers well at first, so that it has a connection when it turns bad.
func TestAPodThatTurnsBadHarmsNoOther(t *testing.T) {
	good := newPod(t, 10)
	const blind = -1
	cases := []struct {
		name  string
		later http.HandlerFunc
		want  float64
	}{
		{"hangs", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }, blind},
		{"stops half way", func(w http.ResponseWriter, r *http.Request) {
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		}, blind},
		{"is slow", func(w http.ResponseWriter, r *http.Request) {
			time.Sleep(2 * inlineWait)
			good.ServeHTTP(w, r)
		}, 10},
		{"has a huge header", func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Padding", strings.Repeat("x", maxReply))
			good.ServeHTTP(w, r)
		}, blind},
		{"never ends", func(w http.ResponseWriter, r *http.Request) {
			for r.Context().Err() == nil {
				good.ServeHTTP(w, r)
			}
		}, blind},
		{"hangs up", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, blind},
		{"keeps no connection", func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Connection", "close")
			good.ServeHTTP(w, r)
		}, 10},
		{"joins a mesh", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }, 7},
		{"stays good", good.ServeHTTP, 10},
	}
	// Whichever comes first takes up the time in which the others are read without a goroutine.
	for _, first := range []int{0, 1, 3} {
		var (
			targets []Target
			turned  atomic.Bool
		)
		want := map[string]float64{}
		for _, c := range cases[first:] {
			want[c.name] = c.want
			targets = append(targets, Target{
				Key: collector.Key{Name: c.name}, Exposed: true, ViaMesh: func() (Load, error) { return Load{Concurrency: 7}, nil },
				Pods: []string{serve(t, func(w http.ResponseWriter, r *http.Request) {
					if turned.Load() {
						c.later(w, r)
					} else {
						good.ServeHTTP(w, r)
					}
				})},
			})
		}
		run := rounds(t)
		run(1, targets...)
		turned.Store(true)
		reports := run(1, targets...)
		if len(reports) != len(want) {
			t.Errorf("got %d reports, want %d", len(reports), len(want))
		}
		for _, got := range reports {
			if want := want[got.Key.Name]; got.Blind != (want == blind) || got.Running != max(want, 0) {
				t.Errorf("a pod that %s, after one that %s: got %+v, want %v", got.Key.Name, cases[first].name, got, want)
			}
		}
	}
}
