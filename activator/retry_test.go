package activator

import (
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/swell/swell/activator/internal/socket"
	"github.com/swell/swell/activator/internal/transport"
	"github.com/swell/swell/collector"
	"github.com/swell/swell/test/wait"
)

// dialling sends requests through dial and counts its calls. Probes still reach the pod, and pass.
func dialling(calls *atomic.Int32, dial func(context.Context) (net.Conn, error)) func(*Options) {
	return func(o *Options) {
		o.DialTLS = func(ctx context.Context, _ collector.Key, _ string, _ bool) (net.Conn, error) {
			calls.Add(1)
			return dial(ctx)
		}
	}
}

func TestAPodThatPassesProbesAndTakesNoRequestGivesA502WithTheCause(t *testing.T) {
	untrusted, closed := httptest.NewTLSServer(nil), httptest.NewServer(nil)
	t.Cleanup(untrusted.Close)
	closed.Close()
	for name, c := range map[string]struct {
		server *httptest.Server
		body   string
		dials  int32
	}{
		"an untrusted certificate": {untrusted, "the TLS handshake with the pod failed\n", 1},
		"a closed TLS port":        {closed, "cannot connect to the pod\n", attemptsPerPod},
	} {
		t.Run(name, func(t *testing.T) {
			var dials atomic.Int32
			r := newRig(t, Revision{Timeout: 5 * time.Second, Pods: readyPods(newPod(t, named("a", nil)))},
				dialling(&dials, func(ctx context.Context) (net.Conn, error) {
					return new(tls.Dialer).DialContext(ctx, "tcp", c.server.Listener.Addr().String())
				}))
			r.expect(r.get("/"), http.StatusBadGateway, c.body)
			if dials.Load() != c.dials {
				t.Errorf("got %d dials, want %d", dials.Load(), c.dials)
			}
		})
	}
}

func TestMaxQueueWaitHoldsForAPodThatDropsPackets(t *testing.T) {
	for name, c := range map[string]struct{ dialFails, timeout time.Duration }{
		// This timeout ends before the dial's own does, so a 504 would show that the dial was waited for.
		"while dialling":      {time.Hour, transport.TLSTimeout - 100*time.Millisecond},
		"after a failed dial": {300 * time.Millisecond, 0},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPod(t, named("a", nil))
			r := newRig(t, Revision{MaxWait: 200 * time.Millisecond, Timeout: c.timeout, Pods: readyPods(p)},
				dialling(new(atomic.Int32), func(ctx context.Context) (net.Conn, error) {
					p.unready.Store(true)
					ctx, cancel := context.WithTimeout(ctx, c.dialFails)
					defer cancel()
					<-ctx.Done()
					return nil, ctx.Err()
				}))
			r.awaitUsable(1)
			r.expectRefusal(r.get("/"), "max-queue-wait of 200ms")
		})
	}
}

// closedUnseen is a connection that its pod closes just as a request is written to it.
type closedUnseen struct {
	net.Conn
	closeOtherEnd *atomic.Pointer[func(net.Conn)]
}

func (c closedUnseen) Write(p []byte) (int, error) {
	if closeOtherEnd := c.closeOtherEnd.Swap(nil); closeOtherEnd != nil {
		(*closeOtherEnd)(c.Conn)
	}
	return c.Conn.Write(p)
}

func (c closedUnseen) NetConn() net.Conn { return c.Conn }

func TestAConnectionThatThePodHasClosedCostsNoRequest(t *testing.T) {
	var seen atomic.Int32
	p := newPod(t, func(w http.ResponseWriter, r *http.Request) {
		seen.Add(1)
		body, _ := io.ReadAll(r.Body)
		_, _ = w.Write(body)
	})
	var closeOtherEnd atomic.Pointer[func(net.Conn)]
	r := newRig(t, Revision{Pods: readyPods(p)}, dialling(new(atomic.Int32), func(ctx context.Context) (net.Conn, error) {
		conn, err := transport.DialPlain(ctx, p.address)
		return closedUnseen{conn, &closeOtherEnd}, err
	}))
	post := func(body string) {
		t.Helper()
		r.expect(r.send(r.request(http.MethodPost, "/", strings.NewReader(body))), http.StatusOK, body)
		if times := seen.Swap(0); times != 1 {
			t.Errorf("the app saw a request of %d bytes %d times", len(body), times)
		}
	}
	post("first")
	p.CloseClientConnections()
	post("after the close")

	if runtime.GOOS != "linux" {
		t.Skip("only Linux says what the other end has acknowledged")
	}
	for _, size := range []int{0, 10, smallBody} {
		closeOtherEnd.Store(new(func(conn net.Conn) {
			// The close takes effect once the pod's server has accepted the connection.
			wait.For(t, "the pod closes the connection", func() bool { p.CloseClientConnections(); return socket.HungUp(conn) })
		}))
		post(strings.Repeat("x", size))
	}
}
