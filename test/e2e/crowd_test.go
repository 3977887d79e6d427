//go:build e2e

package e2e

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

// crowd is clients that each wait for their answer, and cost little: each has a
// connection before it starts, and sends the same bytes. Any failed request fails the test.
type crowd struct {
	// stop drops the requests that are under way.
	stop func()
	// proxied are the answers that came through an activator.
	answers, proxied atomic.Int64

	service *service
	request []byte
	idle    []net.Conn
	ctx     context.Context
	running sync.WaitGroup
}

// gather connects the clients, and starts none.
func (s *service) gather(clients int, work time.Duration) *crowd {
	ctx, cancel := context.WithTimeout(s.t.Context(), patience)
	c := &crowd{service: s, ctx: ctx}
	c.stop = func() {
		cancel()
		c.running.Wait()
	}
	s.t.Cleanup(c.stop)

	request, err := s.request(ctx, work)
	check(s.t, err)
	var wire bytes.Buffer
	check(s.t, request.Write(&wire))
	c.request = wire.Bytes()
	for range clients {
		conn, err := dial(ctx, "tcp", net.JoinHostPort(request.URL.Hostname(), cmp.Or(request.URL.Port(), "80")))
		check(s.t, err)
		context.AfterFunc(ctx, func() { _ = conn.Close() })
		c.idle = append(c.idle, conn)
	}
	return c
}

// start sets that many more clients going.
func (c *crowd) start(clients int) {
	for _, conn := range c.idle[:clients] {
		c.running.Go(func() {
			if err := c.send(conn); c.ctx.Err() == nil {
				c.service.t.Errorf("a request failed: %v", err)
			}
		})
	}
	c.idle = c.idle[clients:]
}

// send repeats the request until it fails.
func (c *crowd) send(conn net.Conn) error {
	for reader := bufio.NewReader(conn); ; c.answers.Add(1) {
		if _, err := conn.Write(c.request); err != nil {
			return err
		}
		response, err := http.ReadResponse(reader, nil)
		if err != nil {
			return err
		}
		if err := cmp.Or(readAnswer(response), response.Body.Close()); err != nil {
			return err
		}
		if response.Header.Get("Via-Activator") == "true" {
			c.proxied.Add(1)
		}
	}
}
