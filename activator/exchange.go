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
	// hangUpPoll is how often we check whether a client has left, while its body is unread.
	hangUpPoll = 250 * time.Millisecond
	// abortGrace is how long the client of an aborted request has to finish its body and read our response.
	abortGrace = 500 * time.Millisecond
	never      = time.Duration(math.MaxInt64)
)

// errTimeout has the text of Knative's error, which clients may match on.
var errTimeout = errors.New("activator request timeout")

// exchange is the state of one request in the activator. It is also the request's context, and the writer of its response.
//
// One timer enforces all its deadlines. Knative's timeout handler takes a second goroutine for each request instead.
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
	// status is set once the final status has been written, or the connection has been hijacked.
	status  int
	written int64
	body    *requestBody
	// upgrade is set from a pod's 101 response until the relay starts.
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

// Value lets exchangeOf find the exchange from any context derived from it.
func (e *exchange) Value(key any) any {
	if key == (exchangeKey{}) {
		return e
	}
	return e.Context.Value(key)
}

// begin starts the timer, and starts to track how much of the body has been read.
func (e *exchange) begin(w http.ResponseWriter, r *http.Request) {
	e.ResponseWriter, e.weight, e.ignored = w, weightOf(r), e.revision.Ignores(r.URL.Path)
	if r.ContentLength != 0 {
		e.body = &requestBody{ReadCloser: r.Body, http1: r.ProtoMajor == 1}
		r.Body = e.body
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	next, _ := e.nextCheck(0)
	e.timer = time.AfterFunc(next, e.checkDeadlines)
}

// end stops the timer, so that nothing touches the connection after the handler has returned.
func (e *exchange) end() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.ended = true
	e.timer.Stop()
}

// nextCheck returns when to check the deadlines again, or an error for the timeout that has passed. Times count from the request's start.
func (e *exchange) nextCheck(now time.Duration) (time.Duration, error) {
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

// checkDeadlines ends a request that has waited too long, has timed out or has lost its client. Otherwise it sets the timer again.
func (e *exchange) checkDeadlines() {
	now := time.Since(e.began)
	if why := e.overdue(); why != "" {
		e.pool.refuseIfWaiting(e, why)
	}
	next, err := e.nextCheck(now)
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

// abort cancels the request. It sets deadlines on the connection, so that a client that neither sends nor reads cannot block the handler.
func (e *exchange) abort(cause error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.ended {
		return
	}
	e.cancel(cause)
	// Setting a deadline fails only if there is no connection that could block.
	control, deadline := http.NewResponseController(e.ResponseWriter), time.Now().Add(abortGrace)
	if e.wrote.Load() > 0 {
		_ = control.SetWriteDeadline(deadline)
	}
	if e.body.unread() {
		_ = control.SetReadDeadline(deadline)
	}
}

func (e *exchange) WriteHeader(status int) {
	e.recordWrite(status)
	e.timeHeader(status)
	e.ResponseWriter.WriteHeader(status)
}

func (e *exchange) Write(p []byte) (int, error) {
	e.recordWrite(http.StatusOK)
	e.timeBody()
	n, err := e.ResponseWriter.Write(p)
	e.written += int64(n)
	return n, err
}

func (e *exchange) recordWrite(status int) {
	if e.status == 0 && status >= http.StatusOK {
		e.status = status
	}
	e.wrote.Store(int64(max(time.Since(e.began), 1)))
}

// Hijack does not count as a write. So, as in Knative, all three timeouts of an upgraded connection run from the request's start.
func (e *exchange) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	e.status = http.StatusSwitchingProtocols
	e.metered.SetAnswered(time.Now())
	return http.NewResponseController(e.ResponseWriter).Hijack()
}

func (e *exchange) Unwrap() http.ResponseWriter { return e.ResponseWriter }
