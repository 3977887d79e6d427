package activator

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/swell/swell/activator/internal/socket"
)

const (
	// hangUpPoll is how often we look for a client that left before its body was read. The server notices only afterwards.
	hangUpPoll = 250 * time.Millisecond
	// lastWords is how long a client has to finish its body and take our answer, once we have given its request up.
	lastWords = 500 * time.Millisecond
	never     = time.Duration(math.MaxInt64)
)

// errTimeout has Knative's words, which clients may match on.
var errTimeout = errors.New("activator request timeout")

// exchange is one request's way through the activator. It is the request's context, and the writer of its response.
//
// One timer watches over it. Knative's timeout handler takes a second goroutine for each request instead.
type exchange struct {
	context.Context
	http.ResponseWriter
	ticket
	cancel   context.CancelCauseFunc
	pool     *pool
	revision *Revision

	began time.Time
	// wrote is the time from began to the last write, or 0 before the first.
	wrote atomic.Int64
	// status is set once the final one has been written, or the connection taken over.
	status  int
	written int64
	body    *requestBody
	// upgrade is set from a pod's 101 until the relay starts.
	upgrade *upgrade

	mu    sync.Mutex
	timer *time.Timer
	ended bool
}

type exchangeKey struct{}

func exchangeOf(ctx context.Context) *exchange {
	e, _ := ctx.Value(exchangeKey{}).(*exchange)
	return e
}

// Value makes the exchange findable from the contexts that are made of it.
func (e *exchange) Value(key any) any {
	if key == (exchangeKey{}) {
		return e
	}
	return e.Context.Value(key)
}

func (e *exchange) begin(w http.ResponseWriter, r *http.Request) {
	e.ResponseWriter, e.weight, e.ignored = w, weightOf(r), e.revision.Ignores(r.URL.Path)
	if r.ContentLength != 0 {
		e.body = &requestBody{ReadCloser: r.Body, http1: r.ProtoMajor == 1}
		r.Body = e.body
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	next, _ := e.nextLook(0)
	e.timer = time.AfterFunc(next, e.look)
}

// end must come before the handler returns. Nothing touches the connection after it.
func (e *exchange) end() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.ended = true
	e.timer.Stop()
}

// nextLook returns when, from the start, to look again, or the timeout that has passed.
func (e *exchange) nextLook(now time.Duration) (time.Duration, error) {
	next, wrote := never, time.Duration(e.wrote.Load())
	for _, timeout := range []struct {
		name          string
		from, length  time.Duration
		stillRelevant bool
	}{
		{"timeoutSeconds", 0, e.revision.Timeout, true},
		{"responseStartTimeoutSeconds", 0, e.revision.ResponseStartTimeout, wrote == 0},
		{"idleTimeoutSeconds", wrote, e.revision.IdleTimeout, true},
	} {
		switch {
		case timeout.length == 0 || !timeout.stillRelevant:
		case now-timeout.from >= timeout.length:
			return 0, fmt.Errorf("%w: %s is %v", errTimeout, timeout.name, timeout.length)
		default:
			next = min(next, timeout.from+timeout.length)
		}
	}
	if now < e.revision.MaxWait {
		next = min(next, e.revision.MaxWait)
	}
	if e.body.hidesHangUp() {
		next = min(next, now+hangUpPoll)
	}
	return next, nil
}

// overdue returns a refusal once max-queue-wait is over, and "" before.
func (e *exchange) overdue() refusal {
	if limit := e.revision.MaxWait; limit > 0 && time.Since(e.began) >= limit {
		return refusal(fmt.Sprintf("no pod had room within max-queue-wait of %v", limit))
	}
	return ""
}

func (e *exchange) look() {
	now := time.Since(e.began)
	if why := e.overdue(); why != "" {
		e.pool.reject(e, why)
	}
	next, err := e.nextLook(now)
	if err == nil && e.body.hidesHangUp() && socket.HungUp(connOf(e)) {
		err = context.Canceled
	}
	if err != nil {
		e.abort(err)
		return
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if !e.ended {
		e.timer.Reset(next - now)
	}
}

// abort gives the request up, and frees its goroutine from a client that neither sends nor reads.
func (e *exchange) abort(cause error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.ended {
		return
	}
	e.cancel(cause)
	// These fail only where there is no connection to wait for.
	control, deadline := http.NewResponseController(e.ResponseWriter), time.Now().Add(lastWords)
	if e.wrote.Load() > 0 {
		_ = control.SetWriteDeadline(deadline)
	}
	if e.body.unread() {
		_ = control.SetReadDeadline(deadline)
	}
}

func (e *exchange) WriteHeader(status int) {
	e.touch(status)
	e.ResponseWriter.WriteHeader(status)
}

func (e *exchange) Write(p []byte) (int, error) {
	e.touch(http.StatusOK)
	n, err := e.ResponseWriter.Write(p)
	e.written += int64(n)
	return n, err
}

func (e *exchange) touch(status int) {
	if e.status == 0 && status >= http.StatusOK {
		e.status = status
	}
	e.wrote.Store(int64(max(time.Since(e.began), 1)))
}

// Hijack counts as no write. As in Knative, all three timeouts so run from the start of an upgraded connection.
func (e *exchange) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	e.status = http.StatusSwitchingProtocols
	return http.NewResponseController(e.ResponseWriter).Hijack()
}

func (e *exchange) Unwrap() http.ResponseWriter { return e.ResponseWriter }
