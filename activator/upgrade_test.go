package activator

import (
	"bufio"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"runtime"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/swell/swell/test/echo"
	"github.com/swell/swell/test/wait"
)

// dialSocket returns no connection if the upgrade is refused.
func (r *rig) dialSocket(revision string) (*websocket.Conn, answer) {
	r.t.Helper()
	conn, response, err := websocket.DefaultDialer.DialContext(wait.Context(r.t), "ws://"+r.address, r.requestFor(revision, "/").Header)
	if response == nil {
		r.t.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	if conn != nil {
		r.t.Cleanup(func() { _ = conn.Close() })
	}
	return conn, answer{response.StatusCode, string(body), response.Header}
}

func (r *rig) socket() (conn *websocket.Conn, checkEcho func()) {
	r.t.Helper()
	conn, got := r.dialSocket(key.Name)
	if conn == nil {
		r.t.Fatalf("got %+v", got)
	}
	return conn, func() {
		r.t.Helper()
		if !echo.Returns(conn, []byte("hello")) {
			r.t.Fatal("the WebSocket does not echo")
		}
	}
}

func TestAWebSocketHoldsItsSlotUntilItCloses(t *testing.T) {
	r := newRig(t, Revision{Concurrency: 1, Pods: readyPods(newPod(t, echo.ServeWebSocket))})
	conn, checkEcho := r.socket()
	checkEcho()
	next := r.get("/")
	r.awaitLoad(1, 1)
	checkEcho()
	check(t, conn.Close())
	r.expect(next, http.StatusBadRequest, "")
}

func TestMessagesOfEverySizePassUnchanged(t *testing.T) {
	plain, spans := newPod(t, echo.ServeWebSocket), tracetest.NewSpanRecorder()
	for name, change := range map[string]func(*Options){
		"plain":     func(*Options) {},
		"encrypted": securePod(t, plain, echo.ServeWebSocket),
		"traced":    func(o *Options) { o.Traces = trace.NewTracerProvider(trace.WithSpanProcessor(spans)) },
	} {
		t.Run(name, func(t *testing.T) {
			r, random := newRig(t, Revision{Pods: readyPods(plain)}, change), rand.NewChaCha8([32]byte{})
			conn, _ := r.socket()
			// The second measurement is above the ceiling, where the buffers are small.
			for _, measured := range []int64{0, defaultMemory + 1<<20} {
				r.NoteMemory(measured)
				for _, size := range []int{0, 1, smallCopy, largeCopy - 8, largeCopy, 40_000, 1 << 20} {
					message := make([]byte, size)
					_, _ = random.Read(message)
					if !echo.Returns(conn, message) {
						t.Fatalf("a message of %d bytes did not come back", size)
					}
				}
			}
			check(t, conn.Close())
			r.awaitEmpty()
		})
	}
	wait.For(t, "four spans end", func() bool { return len(spans.Ended()) == 4 })
}

// switching upgrades to the given protocol, greets in the same write, and echoes until the client half-closes.
// It holds no buffer of its own while it waits.
func switching(protocol string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		conn, buffers, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		defer func() { _ = conn.Close() }()
		_, _ = io.WriteString(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: "+protocol+"\r\n\r\n>")
		for _, err := buffers.Peek(1); err == nil; _, err = buffers.Peek(1) {
			_, _ = io.CopyN(conn, buffers, int64(buffers.Reader.Buffered()))
		}
		_, _ = io.WriteString(conn, "bye")
	}
}

const upgradeToEcho = "Connection: Upgrade\r\nUpgrade: echo\r\n\r\n"

// afterUpgrade returns what follows the 101 on a connection.
func afterUpgrade(t *testing.T, conn net.Conn) io.Reader {
	reader := bufio.NewReaderSize(conn, 16)
	response, err := http.ReadResponse(reader, nil)
	check(t, err)
	check(t, response.Body.Close())
	if response.StatusCode != http.StatusSwitchingProtocols {
		t.Fatalf("got %s", response.Status)
	}
	return reader
}

func TestAnUpgradePassesEarlyDataSingleBytesAndAHalfClose(t *testing.T) {
	r := newRig(t, Revision{Pods: readyPods(newPod(t, switching("echo")))})
	conn := r.raw(upgradeToEcho + "early")
	reader := afterUpgrade(t, conn)
	expect := func(want string) {
		t.Helper()
		if got, err := io.ReadAll(io.LimitReader(reader, int64(len(want)))); err != nil || string(got) != want {
			t.Fatalf("got %q, %v; want %q", got, err, want)
		}
	}
	expect(">early")
	_, err := io.WriteString(conn, "x")
	check(t, err)
	expect("x")
	check(t, conn.(*net.TCPConn).CloseWrite())
	expect("bye")
	r.awaitEmpty()
}

func TestASwitchToAnotherProtocolThanWasAskedForIsABadGateway(t *testing.T) {
	r := newRig(t, Revision{Pods: readyPods(newPod(t, switching("other")))})
	for _, rest := range []string{upgradeToEcho, "\r\n"} {
		if got := statusOn(t, r.raw(rest)); got != http.StatusBadGateway {
			t.Errorf("got %d for %q", got, rest)
		}
	}
	r.awaitEmpty()
}

func TestATimeoutEndsAnUpgradedConnection(t *testing.T) {
	r := newRig(t, Revision{Timeout: time.Second, Pods: readyPods(newPod(t, switching("echo")))})
	r.awaitUsable(1)
	if got, err := io.ReadAll(afterUpgrade(t, r.raw(upgradeToEcho))); err != nil || string(got) != ">" {
		t.Errorf("got %q, %v", got, err)
	}
	r.awaitEmpty()
}

func TestAnIdleUpgradedConnectionHoldsNoCopyBuffer(t *testing.T) {
	const connections, message = 100, 40_000
	liveHeap := func() int64 {
		// The second collection empties the pools.
		runtime.GC()
		runtime.GC()
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	r := newRig(t, Revision{Pods: readyPods(newPod(t, switching("echo")))})
	before := liveHeap()
	for range connections {
		conn := r.raw(upgradeToEcho)
		reader := afterUpgrade(t, conn)
		_, err := conn.Write(make([]byte, message))
		check(t, err)
		_, err = io.CopyN(io.Discard, reader, 1+message)
		check(t, err)
	}
	// The pod's side is in this heap too. One buffer alone would exceed the bound.
	if each := (liveHeap() - before) / connections; each >= largeCopy {
		t.Errorf("an idle connection holds %d bytes of heap", each)
	}
}
