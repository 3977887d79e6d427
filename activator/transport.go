package activator

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"knative.dev/pkg/network"
)

// errDial marks a failure before any byte was sent.
var errDial = errors.New("cannot connect")

// dial gives up on a pod that drops packets after about two seconds, with short first tries for a lost SYN.
var dial = network.NewBackoffDialer(wait.Backoff{Duration: 100 * time.Millisecond, Factor: 2, Steps: 4})

// transport speaks to a pod in the protocol that the request came in.
type transport struct {
	http1, h2c *http.Transport
}

func newTransport() *transport {
	with := func(enable func(*http.Protocols, bool)) *http.Transport {
		t := &http.Transport{
			Protocols: new(http.Protocols),
			DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
				conn, err := dial(ctx, network, address)
				if err != nil {
					return nil, fmt.Errorf("%w: %w", errDial, err)
				}
				return conn, nil
			},
			DisableCompression:    true,
			MaxIdleConns:          1000,
			MaxIdleConnsPerHost:   100,
			IdleConnTimeout:       90 * time.Second,
			ExpectContinueTimeout: time.Second,
		}
		enable(t.Protocols, true)
		return t
	}
	return &transport{http1: with((*http.Protocols).SetHTTP1), h2c: with((*http.Protocols).SetUnencryptedHTTP2)}
}

func (t *transport) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.ProtoMajor == 2 {
		return t.h2c.RoundTrip(r)
	}
	return t.http1.RoundTrip(r)
}
