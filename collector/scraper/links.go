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
	// maxReply, for header and body together, is many times the size of a real one. usualReply holds a real one.
	maxReply, usualReply = 16 << 10, 512
	idleTimeout          = 30 * time.Second
)

// link is a connection to one pod. Unlike http.Transport's it has no goroutines, whose
// hand-overs cost more than a scrape itself, so that one can ask many pods in turn.
type link struct {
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

func dial(ctx context.Context, address string) (*link, error) {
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
	l := &link{address: address, conn: conn, request: text.Bytes(), limit: io.LimitedReader{R: conn}}
	l.reader = bufio.NewReaderSize(&l.limit, usualReply)
	return l, nil
}

// send asks for the stats. The link is closed if that fails.
func (l *link) send(deadline time.Time) error {
	l.limit.N = maxReply
	err := l.conn.SetWriteDeadline(deadline)
	if err == nil {
		_, err = l.conn.Write(l.request)
	}
	if err != nil {
		l.close()
	}
	return err
}

// begun reports whether any of the reply has come by the deadline. If not, it can still be received.
func (l *link) begun(deadline time.Time) bool {
	if l.conn.SetReadDeadline(deadline) != nil {
		return false
	}
	_, err := l.reader.Peek(1)
	return err == nil
}

func (l *link) read(deadline time.Time) (reply, error) {
	if err := l.conn.SetReadDeadline(deadline); err != nil {
		return reply{}, err
	}
	response, err := http.ReadResponse(l.reader, nil)
	if err != nil {
		return reply{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && l.limit.N == 0 {
		err = errors.New("the answer is too long")
	}
	return reply{response, body}, err
}

func (l *link) close() { _ = l.conn.Close() } // Nothing more is wanted of it.

// links holds at most one idle link to each pod. It is safe for concurrent use, and its zero value is empty.
type links struct {
	mu    sync.Mutex
	idle  map[string]*link
	swept time.Time
}

// send asks over the idle link to a pod. It returns nil if there is none that works.
func (p *links) send(address string, deadline time.Time) *link {
	p.mu.Lock()
	l := p.idle[address]
	delete(p.idle, address)
	p.mu.Unlock()
	if l == nil || l.send(deadline) != nil {
		return nil
	}
	return l
}

// receive reads a link's reply, and then keeps the link or closes it.
func (p *links) receive(l *link, deadline time.Time) (reply, error) {
	r, err := l.read(deadline)
	if err != nil || r.Close || r.StatusCode < http.StatusOK || l.reader.Buffered() > 0 || l.conn.SetDeadline(time.Time{}) != nil {
		l.close()
		return r, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if other := p.idle[l.address]; other != nil {
		other.close()
	} else if p.idle == nil {
		p.idle = map[string]*link{}
	}
	p.idle[l.address], l.used = l, time.Now()
	return r, nil
}

// finish waits until ctx's deadline for the reply on sent. If that is nil or has broken, it asks over a new link.
func (p *links) finish(ctx context.Context, address string, sent *link) (reply, error) {
	deadline, _ := ctx.Deadline()
	if sent != nil {
		if r, err := p.receive(sent, deadline); err == nil || errors.Is(err, os.ErrDeadlineExceeded) {
			return r, err
		}
	}
	l, err := dial(ctx, address)
	if err == nil {
		err = l.send(deadline)
	}
	if err != nil {
		return reply{}, err
	}
	return p.receive(l, deadline)
}

// sweep closes the links that have not been used lately.
func (p *links) sweep(now time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if now.Sub(p.swept) < idleTimeout/3 {
		return
	}
	p.swept = now
	maps.DeleteFunc(p.idle, func(_ string, l *link) bool {
		old := now.Sub(l.used) >= idleTimeout
		if old {
			l.close()
		}
		return old
	})
}
