package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/gorilla/websocket"
	"golang.org/x/sync/errgroup"

	"github.com/swell/swell/test/echo"
)

const (
	front = "127.0.0.1:8012"
	// The script makes these revisions. The first has one pod, and the second never gets one.
	warm, cold = "warm-00001", "cold-00001"

	connections = 32
	rate        = 500
	paced       = 6 * time.Second
	held        = 5000
)

// client is one kept connection. It does as little as it can, since it shares two CPUs with all else.
type client struct {
	net.Conn
	reader *bufio.Reader
}

func dial(address string) (*client, error) {
	conn, err := net.DialTimeout("tcp", address, 10*time.Second)
	if err != nil {
		return nil, err
	}
	return &client{conn, bufio.NewReader(conn)}, conn.SetDeadline(time.Now().Add(time.Minute))
}

// ask sends the headers that an ingress would.
func (c *client) ask(revision string) error {
	_, err := io.WriteString(c, "GET / HTTP/1.1\r\nHost: hello.bench.example.com\r\nUser-Agent: bench\r\nAccept: */*\r\n"+
		"X-Forwarded-For: 192.0.2.1\r\nX-Forwarded-Proto: http\r\nX-Request-Id: 7c9e6679-7425-40de-944b-e07fc1f90ae7\r\n"+
		"Knative-Serving-Namespace: "+*space+"\r\nKnative-Serving-Revision: "+revision+"\r\n\r\n")
	return err
}

func (c *client) get() error {
	if err := c.ask(warm); err != nil {
		return err
	}
	response, err := http.ReadResponse(c.reader, nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return errors.New(response.Status)
	}
	_, err = io.Copy(io.Discard, response.Body)
	return err
}

// together runs work on each of n connections.
func together(address string, n int, work func(i int, c *client) error) error {
	var clients errgroup.Group
	for i := range n {
		clients.Go(func() error {
			c, err := dial(address)
			if err != nil {
				return err
			}
			return errors.Join(work(i, c), c.Close())
		})
	}
	return clients.Wait()
}

func awaitServing(address string) (err error) {
	for began := time.Now(); time.Since(began) < 30*time.Second; {
		if err = together(address, 1, func(_ int, c *client) error { return c.get() }); err == nil {
			break
		}
		time.Sleep(50 * time.Millisecond)
	}
	return err
}

// flatOut returns how many requests were answered.
func flatOut(length time.Duration) (int64, error) {
	var answered atomic.Int64
	end := time.Now().Add(length)
	err := together(front, connections, func(_ int, c *client) error {
		for ; time.Now().Before(end); answered.Add(1) {
			if err := c.get(); err != nil {
				return err
			}
		}
		return nil
	})
	return answered.Load(), err
}

// atFixedRate returns latencies in seconds. The connections take turns, so a slow answer holds up no other request.
func atFixedRate(address string) ([]float64, error) {
	latencies := make([]float64, rate*paced/time.Second)
	start := time.Now().Add(200 * time.Millisecond)
	return latencies, together(address, connections, func(first int, c *client) error {
		err := c.get()
		for i := first; i < len(latencies) && err == nil; i += connections {
			time.Sleep(time.Until(start.Add(time.Duration(i) * time.Second / rate)))
			sent := time.Now()
			err = c.get()
			latencies[i] = time.Since(sent).Seconds()
		}
		return err
	})
}

// holding calls look while the requests wait, and fails unless all of them still do afterwards.
func holding(look func()) error {
	var clients []*client
	defer func() {
		for _, c := range clients {
			_ = c.Close()
		}
	}()
	for range held {
		c, err := dial(front)
		if err != nil {
			return err
		}
		clients = append(clients, c)
		if err := c.ask(cold); err != nil {
			return err
		}
	}
	time.Sleep(2 * time.Second)
	look()
	var checks errgroup.Group
	for _, c := range clients {
		checks.Go(func() error {
			_ = c.SetReadDeadline(time.Now().Add(100 * time.Millisecond))
			if line, err := c.reader.ReadString('\n'); !errors.Is(err, os.ErrDeadlineExceeded) {
				return fmt.Errorf("a request was not held: %q", line)
			}
			return nil
		})
	}
	return checks.Wait()
}

// idling calls look while WebSockets are idle that have each echoed 40 KB, and fails unless all of them still echo afterwards.
func idling(look func()) error {
	var sockets []*websocket.Conn
	defer func() {
		for _, socket := range sockets {
			_ = socket.Close()
		}
	}()
	header, message := http.Header{"Knative-Serving-Namespace": {*space}, "Knative-Serving-Revision": {warm}}, make([]byte, 40_000)
	for range held {
		socket, _, err := websocket.DefaultDialer.Dial("ws://"+front, header) //nolint:bodyclose // An upgrade has no body.
		if err != nil {
			return err
		}
		if sockets = append(sockets, socket); !echo.Returns(socket, message) {
			return errors.New("a new WebSocket does not echo")
		}
	}
	time.Sleep(2 * time.Second)
	look()
	if slices.ContainsFunc(sockets, func(socket *websocket.Conn) bool { return !echo.Returns(socket, nil) }) {
		return errors.New("a WebSocket was not held")
	}
	return nil
}
