package activator

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/swell/swell/activator/internal/transport"
)

const (
	// Data is copied through a large buffer, or through a small one while memory is short.
	largeCopy, smallCopy = 32 << 10, 2 << 10
	// followUpWait limits the wait for the bytes that follow a first byte. They have almost always arrived with it.
	followUpWait = time.Millisecond
)

var largeBuffers = sync.Pool{New: func() any { return new([largeCopy]byte) }}

// errUpgraded takes an upgraded connection out of ReverseProxy, which would keep 64 KiB of buffers and three goroutines for it.
var errUpgraded = errors.New("the connection was upgraded")

// upgrade is a pod's agreement to switch protocols, as for a WebSocket.
type upgrade struct {
	conn     *transport.Conn
	response *http.Response
}

func wantsUpgrade(r *http.Request) bool {
	protocol := r.Header.Get("Upgrade")
	return protocol != "" && !strings.EqualFold(protocol, "h2c")
}

// accept keeps the response for relay and returns errUpgraded, if the pod has switched to the protocol that was asked for.
func (u *upgrade) accept(r *http.Request, response *http.Response) error {
	asked, got := r.Header.Get("Upgrade"), response.Header.Get("Upgrade")
	if asked == "" || !strings.EqualFold(asked, got) {
		_ = response.Body.Close()
		return fmt.Errorf("the pod switched to the protocol %.64q, and the client asked for %.64q", got, asked)
	}
	u.response = response
	return errUpgraded
}

// relay copies both ways between the client and the pod, until both have ended or either fails.
func (e *exchange) relay() {
	defer e.upgrade.response.Body.Close()
	client, err := e.switchClient()
	if err != nil {
		e.abort(proxyError{"cannot upgrade the connection", err.Error()})
		return
	}
	pod := e.upgrade.conn.Conn
	e.upgrade = nil
	e.pool.account.countUpgraded(1)
	defer e.pool.account.countUpgraded(-1)

	hangUp := func() { _, _ = client.Close(), pod.Close() }
	defer hangUp()
	defer context.AfterFunc(e, hangUp)()
	oneWay := func(to, from net.Conn) {
		if pipe(to, from, &e.pool.account) != nil {
			hangUp()
		}
	}
	var toPod sync.WaitGroup
	toPod.Go(func() { oneWay(pod, client) })
	oneWay(client, pod)
	toPod.Wait()
}

// switchClient takes the client's connection from the server, sends it the pod's response, and frees the buffers of both sides.
func (e *exchange) switchClient() (net.Conn, error) {
	client, buffers, err := e.Hijack()
	if err != nil {
		return nil, err
	}
	pod, response := e.upgrade.conn, e.upgrade.response
	response.Body = nil
	// Either side may have sent data right behind its header.
	passBuffered := func(to io.Writer, from *bufio.Reader) error {
		_, err := io.CopyN(to, from, int64(from.Buffered()))
		return err
	}
	if err := errors.Join(response.Write(buffers), buffers.Flush(), passBuffered(client, pod.Reader()), passBuffered(pod, buffers.Reader)); err != nil {
		_ = client.Close()
		return nil, err
	}
	// The server still points to the client's reader and writer, though it is done with them, so empty them in place.
	*buffers.Reader, *buffers.Writer = bufio.Reader{}, bufio.Writer{}
	pod.FreeBuffers()
	return client, nil
}

// pipe copies one way, and passes a half-close on. It waits for one byte, and so holds no buffer while the connection is idle.
func pipe(to, from net.Conn, account *account) error {
	first := make([]byte, 1)
	for {
		_, err := io.ReadFull(from, first)
		if err == nil {
			err = pass(to, from, first[0], account)
		}
		if half, ok := to.(interface{ CloseWrite() error }); ok && errors.Is(err, io.EOF) {
			return half.CloseWrite()
		}
		if err != nil {
			return err
		}
	}
}

// pass writes a first byte together with those that have come after it.
func pass(to, from net.Conn, first byte, account *account) error {
	var buffer []byte
	if account.budget.memory.full() {
		buffer = make([]byte, smallCopy)
	} else {
		large, _ := largeBuffers.Get().(*[largeCopy]byte)
		defer largeBuffers.Put(large)
		buffer = large[:]
	}
	// Charge for the buffer, since a receiver that does not read can hold it for a long time.
	account.charge(int64(len(buffer)), 0)
	defer account.charge(-int64(len(buffer)), 0)

	buffer[0] = first
	// These fail only for a closed connection, which the read then reports.
	_ = from.SetReadDeadline(time.Now().Add(followUpWait))
	n, readErr := from.Read(buffer[1:])
	_ = from.SetReadDeadline(time.Time{})
	if _, err := to.Write(buffer[:1+n]); err != nil || errors.Is(readErr, os.ErrDeadlineExceeded) {
		return err
	}
	return readErr
}
