package activator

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

	"github.com/swell/swell/collector"
)

const (
	idleTimeout = 90 * time.Second
	// tlsTimeout covers the handshake too.
	tlsTimeout = 3 * time.Second
	// shortestDial is what a dial gets although max-queue-wait is nearly over, so that no healthy pod is given up on.
	shortestDial = 500 * time.Millisecond
)

var (
	// errUnsent marks a failure after which no app has seen the request, and errDial one for which the pod is to blame.
	errUnsent = errors.New("the request was not sent")
	errDial   = fmt.Errorf("%w: cannot connect", errUnsent)
	// errHandshake is not tried again: the pod's probes are plain, and would keep passing.
	errHandshake = errors.New("the TLS handshake with the pod failed")
)

type dialer func(ctx context.Context, address string) (net.Conn, error)

// backOff gives up on a pod that drops packets after about two seconds, with short first tries for a lost SYN.
var backOff = network.NewBackoffDialer(wait.Backoff{Duration: 100 * time.Millisecond, Factor: 2, Steps: 4})

func dialPlain(ctx context.Context, address string) (net.Conn, error) {
	return backOff(ctx, "tcp", address)
}

// encrypted makes a dialer of one of the functions in Options.
func encrypted(dial func(context.Context, collector.Key, string, bool) (net.Conn, error)) dialer {
	return func(ctx context.Context, address string) (net.Conn, error) {
		revision := exchangeOf(ctx).pool.revision.Load()
		ctx, cancel := context.WithTimeout(ctx, tlsTimeout)
		defer cancel()
		conn, err := dial(ctx, revision.Key, address, address == revision.Pods.Service)
		if err != nil && !unreachable(err) {
			err = fmt.Errorf("%w: %w", errHandshake, err)
		}
		return tunnel{conn}, err
	}
}

// unreachable reports whether a dial failed for want of a live peer, and not because one side refused the other.
func unreachable(err error) bool {
	return errors.As(err, new(syscall.Errno)) || slices.ContainsFunc(
		[]error{io.EOF, context.Canceled, context.DeadlineExceeded, network.ErrTimeoutDialing},
		func(target error) bool { return errors.Is(err, target) })
}

// tunnel hides TLS from http.Transport, which then speaks HTTP/2 whether or not the handshake has agreed on it.
// Knative 1.24's queue-proxy demands that agreement, and 1.21's does not.
type tunnel struct {
	net.Conn
}

func (t tunnel) NetConn() net.Conn { return t.Conn }

// transport speaks to a pod in the protocol that the request came in, and never sends a request twice.
type transport struct {
	whole         *wholeRequests
	streamed, h2c *http.Transport
}

// connect dials for no longer than the request may wait, and wraps a failure to reach the pod in errDial.
func (d dialer) connect(ctx context.Context, address string) (net.Conn, error) {
	if e := exchangeOf(ctx); e != nil && e.revision.MaxWait > 0 {
		// Knative's dialer takes a deadline for a reason to try again, and stops only when it is cancelled.
		var cancel context.CancelFunc
		ctx, cancel = context.WithCancel(ctx)
		defer cancel()
		limit := time.AfterFunc(max(e.revision.MaxWait-time.Since(e.began), shortestDial), cancel)
		defer limit.Stop()
	}
	conn, err := d(ctx, address)
	switch {
	case err == nil:
		return conn, nil
	case errors.Is(err, errHandshake):
		return nil, err
	}
	return nil, fmt.Errorf("%w: %w", errDial, err)
}

func newTransport(options *Options, http1, http2 dialer) *transport {
	with := func(dial dialer, enable func(*http.Protocols, bool)) *http.Transport {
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
	return &transport{
		whole:    &wholeRequests{dial: http1.connect, idle: idleConns{most: options.IdleConnections, mostEach: options.IdleConnectionsPerPod}},
		streamed: with(http1, (*http.Protocols).SetHTTP1),
		h2c:      with(http2, (*http.Protocols).SetUnencryptedHTTP2),
	}
}

func (t *transport) RoundTrip(r *http.Request) (*http.Response, error) {
	switch {
	case r.ProtoMajor == 2:
		return t.h2c.RoundTrip(r)
	case r.Body == nil || r.ContentLength <= smallBody && exchangeOf(r.Context()).body.ahead != nil:
		return t.whole.RoundTrip(r)
	}
	return t.streamed.RoundTrip(r)
}
