package activator

import (
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/swell/swell/collector"
	"github.com/swell/swell/test/wait"
)

func (r *rig) timings() collector.Timings {
	return r.options.Meter.Regular(time.Now()).Reports[0].Timings.Minus(nil)
}

func TestAStreamIsJudgedWhenItStarts(t *testing.T) {
	for name, c := range map[string]struct {
		header, body string
		judged       float64
	}{
		"server-sent events":       {"200 OK\r\nContent-Type: text/event-stream; charset=utf-8", "", 1},
		"a body of unknown length": {"200 OK\r\nTransfer-Encoding: chunked", "1\r\na\r\n", 1},
		"a WebSocket":              {"101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket", "", 1},
		"only an early header":     {"200 OK\r\nTransfer-Encoding: chunked", "", 0},
		"half of a known length":   {"200 OK\r\nContent-Length: 20000", string(make([]byte, 10000)), 0},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, Revision{Deadline: collector.Deadline{Within: time.Hour, Latency: true}, Pods: readyPods(newPod(t, func(w http.ResponseWriter, _ *http.Request) {
				conn, _, err := http.NewResponseController(w).Hijack()
				if err != nil {
					t.Error(err)
					return
				}
				_, _ = io.WriteString(conn, "HTTP/1.1 "+c.header+"\r\n\r\n"+c.body)
				_, _ = io.Copy(io.Discard, conn)
				_ = conn.Close()
			}))})
			conn := r.raw("Connection: Upgrade\r\nUpgrade: websocket\r\n\r\n")
			_, err := conn.Read(make([]byte, 1))
			check(t, err)
			wait.For(t, "the open request is judged or not", func() bool { return r.timings().Judged == c.judged })
			check(t, conn.Close())
			r.awaitLoad(0, 0)
			if got := r.timings(); got.Judged != 1 || got.Late != 0 || got.Latencies.Count() != 1 {
				t.Errorf("at its end: %+v", got)
			}
		})
	}
}

func TestColdAndRefusedRequestsAreCountedAgainstTheDeadlineInForce(t *testing.T) {
	revision := Revision{MaxQueued: 1, Deadline: collector.Deadline{Within: time.Nanosecond}}
	r := newRig(t, revision)
	cold := r.get("/")
	r.awaitLoad(0, 1)
	r.expect(r.get("/"), http.StatusServiceUnavailable, "")
	revision.Pods, revision.Deadline.Within = readyPods(newPod(t, named("a", nil))), time.Hour
	r.set(revision)
	r.expect(cold, http.StatusOK, "a")
	r.expect(r.get("/"), http.StatusOK, "a")
	r.awaitLoad(0, 0)
	if got := r.timings(); got.ColdStarts != 1 || got.Judged != 3 || got.Late != 2 || got.Waits.Count() != 2 {
		t.Errorf("got %+v", got)
	}
}
