// Package transport is the activator's HTTP client for pods.
//
// It never sends a request twice. Instead it returns ErrUnsent when it can prove that no app has seen
// the request, and the caller may then try another pod.
//
// An HTTP/1 request whose body is in memory, or that has none, goes through this package's own client, which
// works in the caller's goroutine and has access to the socket. All other requests go through http.Transport.
package transport

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"knative.dev/pkg/network"
)

const (
	// idleTimeout is the longest that an unused connection stays open.
	idleTimeout = 90 * time.Second
	// TLSTimeout limits an encrypted dial, including its handshake.
	TLSTimeout = 3 * time.Second
)

var (
	// ErrUnsent marks a failure after which no app has seen the request.
	ErrUnsent = errors.New("the request was not sent")
	// ErrDial is an ErrUnsent for which the pod is to blame.
	ErrDial = fmt.Errorf("%w: cannot connect", ErrUnsent)
	// ErrHandshake is not worth a retry: probes are not encrypted, so the pod would keep passing them.
	ErrHandshake = errors.New("the TLS handshake with the pod failed")
)

// Dialer connects to a pod's address, given as host:port.
type Dialer func(ctx context.Context, address string) (net.Conn, error)

// backOff gives up on a pod that drops packets after about two seconds, with short first tries for a lost SYN.
var backOff = network.NewBackoffDialer(wait.Backoff{Duration: 100 * time.Millisecond, Factor: 2, Steps: 4})

// DialPlain connects without TLS.
func DialPlain(ctx context.Context, address string) (net.Conn, error) {
	return backOff(ctx, "tcp", address)
}

// Encrypted wraps a dialer that does a TLS handshake. It applies TLSTimeout, and marks a refused handshake with ErrHandshake.
func Encrypted(dial Dialer) Dialer {
	return func(ctx context.Context, address string) (net.Conn, error) {
		ctx, cancel := context.WithTimeout(ctx, TLSTimeout)
		defer cancel()
		conn, err := dial(ctx, address)
		if err != nil && !unreachable(err) {
			err = fmt.Errorf("%w: %w", ErrHandshake, err)
		}
		return hiddenTLS{conn}, err
	}
}

// unreachable reports whether a dial failed because the pod was not there, rather than because one side refused the handshake.
func unreachable(err error) bool {
	return errors.As(err, new(syscall.Errno)) || slices.ContainsFunc(
		[]error{io.EOF, context.Canceled, context.DeadlineExceeded, network.ErrTimeoutDialing},
		func(target error) bool { return errors.Is(err, target) })
}

// hiddenTLS hides the encryption from http.Transport, which then speaks HTTP/2 whether or not the handshake has agreed on it.
// Knative 1.24's queue-proxy demands that agreement, and 1.21's does not.
type hiddenTLS struct {
	net.Conn
}

func (t hiddenTLS) NetConn() net.Conn { return t.Conn }

// connect dials, and wraps a failure to reach the pod in ErrDial.
func (d Dialer) connect(ctx context.Context, address string) (net.Conn, error) {
	conn, err := d(ctx, address)
	switch {
	case err == nil:
		return conn, nil
	case errors.Is(err, ErrHandshake):
		return nil, err
	}
	return nil, fmt.Errorf("%w: %w", ErrDial, err)
}

// Options configure a Client. All must be set.
type Options struct {
	// HTTP1 and HTTP2 make the connections for each protocol.
	HTTP1, HTTP2 Dialer
	// IdleConnections and IdleConnectionsPerPod limit the connections that are kept open for later requests.
	IdleConnections, IdleConnectionsPerPod int
}

// Client speaks to a pod in the protocol that the request came in. It is safe for concurrent use.
type Client struct {
	buffered      *bufferedClient
	streamed, h2c *http.Transport
}

// New returns a client that has no connection yet.
func New(options Options) *Client {
	with := func(dial Dialer, enable func(*http.Protocols, bool)) *http.Transport {
		t := &http.Transport{
			Protocols:             new(http.Protocols),
			DialContext:           func(ctx context.Context, _, address string) (net.Conn, error) { return dial.connect(ctx, address) },
			DisableCompression:    true,
			MaxIdleConns:          options.IdleConnections,
			MaxIdleConnsPerHost:   options.IdleConnectionsPerPod,
			IdleConnTimeout:       idleTimeout,
			ExpectContinueTimeout: time.Second,
		}
		enable(t.Protocols, true)
		return t
	}
	return &Client{
		buffered: &bufferedClient{dial: options.HTTP1.connect, idle: idleConns{limit: options.IdleConnections, limitPerPod: options.IdleConnectionsPerPod}},
		streamed: with(options.HTTP1, (*http.Protocols).SetHTTP1),
		h2c:      with(options.HTTP2, (*http.Protocols).SetUnencryptedHTTP2),
	}
}

// Send returns the pod's response. inMemory says that the request has no body, or a small one that can be read without waiting.
// After a 101 to such a request, the response's body is a *Conn.
func (c *Client) Send(r *http.Request, inMemory bool) (*http.Response, error) {
	switch {
	case r.ProtoMajor == 2:
		return c.h2c.RoundTrip(r)
	case inMemory:
		return c.buffered.RoundTrip(r)
	}
	return c.streamed.RoundTrip(r)
}
