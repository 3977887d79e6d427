package activator

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
)

// A body of known length is read into memory ahead of time, up to these sizes in bytes. A small body always is, so that it
// can be sent together with its headers. A large body is while its request waits, since unread data hides that the client has closed.
const smallBody, largeBody = 32 << 10, 1 << 20

var errBody = errors.New("the request's body broke off")

// requestBody knows how far a request's body has been read.
type requestBody struct {
	io.ReadCloser
	http1 bool
	// ahead is the whole body, if it was read ahead.
	ahead          []byte
	touched, ended atomic.Bool
	bytes          atomic.Int64
}

func (b *requestBody) Read(p []byte) (int, error) {
	b.touched.Store(true)
	n, err := b.ReadCloser.Read(p)
	if b.bytes.Add(int64(n)); err != nil {
		b.ended.Store(true)
	}
	return n, err
}

func (b *requestBody) size() int64 {
	if b == nil {
		return 0
	}
	return b.bytes.Load()
}

func (b *requestBody) unread() bool { return b != nil && !b.ended.Load() }

// hidesHangUp reports whether the server would not notice that the client has left: in HTTP/1 it watches
// the connection only after the body is read. In HTTP/2, a client that leaves resets its stream.
func (b *requestBody) hidesHangUp() bool { return b.unread() && b.http1 }

// canSend reports whether a request with this body can still go to a pod.
func (b *requestBody) canSend() bool { return b == nil || b.ahead != nil || !b.touched.Load() }

// forAttempt returns a body that survives the transport's Close after a failed dial. The proxy closes the real one.
func (b *requestBody) forAttempt() io.ReadCloser {
	if b.ahead != nil {
		return io.NopCloser(bytes.NewReader(b.ahead))
	}
	return io.NopCloser(b)
}

// readsAhead reports whether the body has a known length within the limit, and its client sends it without waiting for us.
func readsAhead(r *http.Request, limit int64) bool {
	return r.ProtoMajor == 1 && r.ContentLength > 0 && r.ContentLength <= limit && r.Header.Get("Expect") == ""
}

func (e *exchange) readAhead(r *http.Request, b *memoryBudget) {
	switch {
	case e.revision.FullDuplex || e.Err() != nil:
		return
	case readsAhead(r, smallBody):
	case readsAhead(r, largeBody) && b.underHalfUsed() && e.pool.account.growWhileWaiting(e, r.ContentLength):
	default:
		return
	}
	ahead := make([]byte, r.ContentLength)
	if _, err := io.ReadFull(e.body, ahead); err != nil {
		e.abort(fmt.Errorf("%w: %w", errBody, err))
		return
	}
	e.body.ahead = ahead
}
