package scraper

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"net"
	"net/http"
	"os"
	"sync"
	"time"

	"knative.dev/networking/pkg/http/header"
)

const (
	// maxReply limits the bytes of a reply's header and body together. usualReply is enough for a real queue-proxy's.
	maxReply, usualReply = 16 << 10, 512
	idleTimeout          = 30 * time.Second
)

// podConn is a connection to one pod. It has no goroutines, so that one goroutine can ask many pods in turn.
// The hand-overs between http.Transport's goroutines cost more than the scrape itself.
type podConn struct {
	address string
	conn    net.Conn
	request []byte
	limit   io.LimitedReader
	reader  *bufio.Reader
	used    time.Time
}

// reply is a response whose body has been read.
type reply struct {
	*http.Response
	body []byte
}

func dial(ctx context.Context, address string) (*podConn, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address+"/metrics", nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", header.ProtobufMIMEType)
	var text bytes.Buffer
	if err := request.Write(&text); err != nil {
		return nil, err
	}
	conn, err := (&net.Dialer{KeepAlive: -1}).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	c := &podConn{address: address, conn: conn, request: text.Bytes(), limit: io.LimitedReader{R: conn}}
	c.reader = bufio.NewReaderSize(&c.limit, usualReply)
	return c, nil
}

// send asks for the stats. It closes the connection if that fails.
func (c *podConn) send(deadline time.Time) error {
	c.limit.N = maxReply
	err := c.conn.SetWriteDeadline(deadline)
	if err == nil {
		_, err = c.conn.Write(c.request)
	}
	if err != nil {
		c.close()
	}
	return err
}

// replyStarted reports whether any of the reply has come by the deadline. If not, it can still be received.
func (c *podConn) replyStarted(deadline time.Time) bool {
	if c.conn.SetReadDeadline(deadline) != nil {
		return false
	}
	_, err := c.reader.Peek(1)
	return err == nil
}

func (c *podConn) read(deadline time.Time) (reply, error) {
	if err := c.conn.SetReadDeadline(deadline); err != nil {
		return reply{}, err
	}
	response, err := http.ReadResponse(c.reader, nil)
	if err != nil {
		return reply{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && c.limit.N == 0 {
		err = errors.New("the answer is too long")
	}
	return reply{response, body}, err
}

func (c *podConn) close() { _ = c.conn.Close() }

// connPool holds at most one idle connection to each pod. It is safe for concurrent use, and its zero value is empty.
type connPool struct {
	mu    sync.Mutex
	idle  map[string]*podConn
	swept time.Time
}

// send asks over the idle connection to a pod, and returns it. It returns nil if there is none that works.
func (p *connPool) send(address string, deadline time.Time) *podConn {
	p.mu.Lock()
	c := p.idle[address]
	delete(p.idle, address)
	p.mu.Unlock()
	if c == nil || c.send(deadline) != nil {
		return nil
	}
	return c
}

// receive reads a reply, and then keeps the connection or closes it.
func (p *connPool) receive(c *podConn, deadline time.Time) (reply, error) {
	r, err := c.read(deadline)
	if err != nil || r.Close || r.StatusCode < http.StatusOK || c.reader.Buffered() > 0 || c.conn.SetDeadline(time.Time{}) != nil {
		c.close()
		return r, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if other := p.idle[c.address]; other != nil {
		other.close()
	} else if p.idle == nil {
		p.idle = map[string]*podConn{}
	}
	p.idle[c.address], c.used = c, time.Now()
	return r, nil
}

// finish waits until ctx's deadline for the reply on sent. If sent is nil or has broken, it asks over a new connection.
func (p *connPool) finish(ctx context.Context, address string, sent *podConn) (reply, error) {
	deadline, _ := ctx.Deadline()
	if sent != nil {
		if r, err := p.receive(sent, deadline); err == nil || errors.Is(err, os.ErrDeadlineExceeded) {
			return r, err
		}
	}
	c, err := dial(ctx, address)
	if err == nil {
		err = c.send(deadline)
	}
	if err != nil {
		return reply{}, err
	}
	return p.receive(c, deadline)
}

// sweep closes the connections that have not been used for idleTimeout.
func (p *connPool) sweep(now time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if now.Sub(p.swept) < idleTimeout/3 {
		return
	}
	p.swept = now
	maps.DeleteFunc(p.idle, func(_ string, c *podConn) bool {
		old := now.Sub(c.used) >= idleTimeout
		if old {
			c.close()
		}
		return old
	})
}
