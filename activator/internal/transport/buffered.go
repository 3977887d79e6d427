package transport

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/textproto"
	"syscall"

	"github.com/swell/swell/activator/internal/socket"
)

// maxResponseHeader is in bytes, and the same as http.Transport's default.
const maxResponseHeader = 10 << 20

// bufferedClient is an HTTP/1.1 client for requests that can be written in one go, with Go's own writer and parser.
//
// http.Transport hands each request between three goroutines, which costs CPU: see BenchmarkClients. It also hides
// the connection, which is needed to prove that a request never arrived, and to relay an upgrade without buffers.
type bufferedClient struct {
	dial Dialer
	idle idleConns
}

// Conn is an HTTP/1.1 connection to a pod, with its buffers.
type Conn struct {
	net.Conn
	address string
	limit   io.LimitedReader
	reader  *bufio.Reader
	writer  *bufio.Writer
	// written is the bytes of the current request that the kernel has taken.
	written int
}

func (c *Conn) Write(p []byte) (int, error) {
	n, err := c.Conn.Write(p)
	c.written += n
	return n, err
}

// Reader holds what the pod has sent right behind the header of its 101 response.
func (c *Conn) Reader() *bufio.Reader { return c.reader }

// FreeBuffers drops the buffers of an upgraded connection, which may stay open for hours.
func (c *Conn) FreeBuffers() { c.reader, c.writer = nil, nil }

func (t *bufferedClient) RoundTrip(r *http.Request) (*http.Response, error) {
	conn := t.idle.take(r.URL.Host)
	if conn == nil {
		raw, err := t.dial(r.Context(), r.URL.Host)
		if err != nil {
			return nil, err
		}
		conn = &Conn{Conn: raw, address: r.URL.Host, limit: io.LimitedReader{R: raw}}
		conn.reader, conn.writer = bufio.NewReader(&conn.limit), bufio.NewWriter(conn)
	}
	body := &responseBody{conn: conn, idle: &t.idle, ctx: r.Context()}
	body.stopWatching = context.AfterFunc(r.Context(), conn.close)
	response, err := conn.roundTrip(r)
	switch {
	case err != nil:
		_ = body.Close()
		return nil, err
	case response.StatusCode == http.StatusSwitchingProtocols:
		response.Body = conn
		return response, nil
	}
	body.reader, body.reusable = response.Body, !response.Close && !r.Close
	if response.Body == http.NoBody {
		body.finish(true)
	} else {
		response.Body = body
	}
	return response, nil
}

func (c *Conn) close() { _ = c.Close() }

// roundTrip writes the request and reads up to the header of its final response.
func (c *Conn) roundTrip(r *http.Request) (*http.Response, error) {
	c.written = 0
	// Even if the write fails, the pod may have sent a response that says why.
	writeErr := r.Write(c.writer)
	connErr := c.writer.Flush()
	if connErr != nil {
		r.Close = true
	} else if writeErr != nil {
		return nil, writeErr
	}
	c.limit.N = maxResponseHeader
	if _, err := c.reader.Peek(1); err != nil {
		// An orderly close acknowledges all that came before it, so no byte of this request had reached the pod.
		// A reset proves nothing: an app that has read the request may end with one too.
		orderly := errors.Is(err, io.EOF) && !errors.Is(connErr, syscall.ECONNRESET)
		if c.written == 0 || orderly && socket.Unacknowledged(c.Conn, c.written) {
			return nil, fmt.Errorf("%w: %w", ErrUnsent, err)
		}
		return nil, err
	}
	for {
		response, err := http.ReadResponse(c.reader, r)
		if err != nil || response.StatusCode >= http.StatusOK || response.StatusCode == http.StatusSwitchingProtocols {
			c.limit.N = math.MaxInt64
			return response, err
		}
		if trace := httptrace.ContextClientTrace(r.Context()); trace != nil && trace.Got1xxResponse != nil && response.StatusCode >= http.StatusContinue {
			if err := trace.Got1xxResponse(response.StatusCode, textproto.MIMEHeader(response.Header)); err != nil {
				return nil, err
			}
		}
	}
}

// responseBody gives its connection back once it has been read to the end.
type responseBody struct {
	reader       io.Reader
	conn         *Conn
	idle         *idleConns
	ctx          context.Context
	stopWatching func() bool
	reusable     bool
}

func (b *responseBody) Read(p []byte) (int, error) {
	if b.conn == nil {
		return 0, io.EOF
	}
	n, err := b.reader.Read(p)
	if errors.Is(err, io.EOF) {
		b.finish(true)
	} else if err != nil && b.ctx.Err() != nil {
		err = b.ctx.Err()
	}
	return n, err
}

func (b *responseBody) Close() error {
	b.finish(false)
	return nil
}

func (b *responseBody) finish(complete bool) {
	switch conn := b.conn; {
	case conn == nil:
	case b.stopWatching() && complete && b.reusable && conn.reader.Buffered() == 0:
		b.idle.put(conn)
	default:
		conn.close()
	}
	b.conn = nil
}
