package activator

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"knative.dev/pkg/network"

	"github.com/swell/swell/collector"
)

// securePod runs an app in the queue-proxy's whole server, and returns the change of options that dials it in place of the plain pod.
func securePod(t *testing.T, plain *testPod, app http.HandlerFunc) func(*Options) {
	secure := httptest.NewUnstartedServer(nil)
	secure.Config, secure.TLS = network.NewServer("", app), &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
	secure.StartTLS()
	t.Cleanup(secure.Close)
	offering := func(protocols ...string) func(context.Context, collector.Key, string, bool) (net.Conn, error) {
		config := secure.Client().Transport.(*http.Transport).TLSClientConfig.Clone()
		config.NextProtos = protocols
		return func(ctx context.Context, revision collector.Key, address string, service bool) (net.Conn, error) {
			if revision != key || address != plain.address || service {
				return nil, fmt.Errorf("asked for %s at %s", revision, address)
			}
			return (&tls.Dialer{Config: config}).DialContext(ctx, "tcp", secure.Listener.Addr().String())
		}
	}
	return func(o *Options) { o.DialTLS, o.DialTLSHTTP2 = offering(), offering("h2") }
}

func TestWithTLSRequestsAreEncryptedAndProbesAreNot(t *testing.T) {
	plain := newPod(t, named("plain", nil))
	r := newRig(t, Revision{Pods: readyPods(plain)}, securePod(t, plain, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, r.Proto)
	}))
	r.expect(r.get("/"), http.StatusOK, "HTTP/1.1")
	r.expect(r.send(r.request(http.MethodPost, "/", io.MultiReader(strings.NewReader("streamed")))), http.StatusOK, "HTTP/1.1")
	h2c := &http.Transport{Protocols: new(http.Protocols)}
	h2c.Protocols.SetUnencryptedHTTP2(true)
	r.client.Transport = h2c
	r.expect(r.get("/"), http.StatusOK, "HTTP/2.0")
}
