package activator

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// BenchmarkClients compares Swell's client with an http.Transport that is kept from sending a GET twice,
// by an empty body that it cannot rewind. The times include the server's. Run it with -cpu 1.
func BenchmarkClients(b *testing.B) {
	server := httptest.NewServer(named("an answer", nil))
	defer server.Close()
	clients := newTransport(&Options{IdleConnections: 1, IdleConnectionsPerPod: 1}, dialPlain, dialPlain)
	for name, client := range map[string]http.RoundTripper{"swell": clients.whole, "http.Transport": clients.streamed} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				request, err := http.NewRequestWithContext(b.Context(), http.MethodGet, server.URL, nil)
				check(b, err)
				if client == clients.streamed {
					request.Body = io.NopCloser(strings.NewReader(""))
				}
				response, err := client.RoundTrip(request)
				check(b, err)
				_, err = io.Copy(io.Discard, response.Body)
				check(b, err)
				check(b, response.Body.Close())
			}
		})
	}
}
