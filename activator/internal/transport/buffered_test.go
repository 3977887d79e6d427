package transport

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"syscall"
	"testing"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// cpuNanoseconds is the user and kernel time of this process so far.
func cpuNanoseconds(t testing.TB) int64 {
	var usage syscall.Rusage
	check(t, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return usage.Utime.Nano() + usage.Stime.Nano()
}

// BenchmarkClients compares Swell's client with an http.Transport that is kept from sending a GET twice, by an empty
// body that it cannot rewind, and with one that may send it twice. The figures include the server's. Run it with -cpu 1.
func BenchmarkClients(b *testing.B) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "an answer") }))
	defer server.Close()
	client := New(Options{HTTP1: DialPlain, HTTP2: DialPlain, IdleConnections: 1, IdleConnectionsPerPod: 1})
	for _, name := range []string{"swell", "http.Transport", "http.Transport that may resend"} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			before := cpuNanoseconds(b)
			for b.Loop() {
				request, err := http.NewRequestWithContext(b.Context(), http.MethodGet, server.URL, nil)
				check(b, err)
				if name == "http.Transport" {
					request.Body = io.NopCloser(strings.NewReader(""))
				}
				response, err := client.Send(request, name == "swell")
				check(b, err)
				_, err = io.Copy(io.Discard, response.Body)
				check(b, err)
				check(b, response.Body.Close())
			}
			b.ReportMetric(float64(cpuNanoseconds(b)-before)/float64(b.N), "cpu-ns/op")
		})
	}
}
