package activator

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"knative.dev/networking/pkg/http/header"
	knative "knative.dev/serving/pkg/activator"

	"github.com/swell/swell/test/echo"
	"github.com/swell/swell/test/wait"
)

func TestTheAppSeesTheRequestAsItWasSent(t *testing.T) {
	r := newRig(t, Revision{Pods: readyPods(newPod(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintln(w, r.Host, r.RequestURI, r.Header["X-Forwarded-For"], r.Header["X-Forwarded-Proto"],
			r.Header[header.ProxyKey], r.Header[knative.RevisionHeaderName], r.Header["Accept-Encoding"], r.Header["Upgrade"])
	}))})
	r.client.Transport = &http.Transport{DisableCompression: true}
	request := r.request(http.MethodGet, "/a%2Fb?x=1;y=%zz", nil)
	request.Host = "hello.example.com"
	request.Header.Set("X-Forwarded-For", "192.0.2.1")
	request.Header.Set("X-Forwarded-Proto", "https")
	request.Header.Set("Connection", "Upgrade")
	request.Header.Set("Upgrade", "h2c")
	r.expect(r.send(request), http.StatusOK, "hello.example.com /a%2Fb?x=1;y=%zz [192.0.2.1, 127.0.0.1] [https] [activator] [] [] []\n")
}

func TestWithoutHeadersTheHostNamesTheRevision(t *testing.T) {
	r := newRig(t, Revision{Pods: readyPods(newPod(t, named("a", nil)))})
	for host, status := range map[string]int{
		"hello.default.svc.cluster.local":    http.StatusOK,
		"hello.default.svc.cluster.local:80": http.StatusOK,
		"other.default.svc.cluster.local":    http.StatusNotFound,
		"hello.default.example.com":          http.StatusNotFound,
	} {
		request := r.request(http.MethodGet, "/", nil)
		request.Host, request.Header = host, http.Header{}
		r.expect(r.send(request), status, "")
	}
}

func TestProbesAreAnsweredAndWakeNothing(t *testing.T) {
	r := newRig(t, Revision{})
	probe := func(pairs ...string) <-chan answer {
		request := r.request(http.MethodGet, "/", nil)
		for i := 0; i < len(pairs); i += 2 {
			request.Header.Set(pairs[i], pairs[i+1])
		}
		return r.send(request)
	}
	r.expect(probe(header.ProbeKey, knative.Name), http.StatusOK, knative.Name)
	r.expect(probe(header.ProbeKey, "queue"), http.StatusBadRequest, "")
	r.expect(probe(header.ProbeKey, header.ProbeValue, header.HashKey, "abc"), http.StatusOK, "")
	r.expect(probe("User-Agent", "kube-probe/1.34"), http.StatusOK, "")
	if batch, woke := r.options.Meter.Urgent(time.Now()); woke {
		t.Errorf("a probe was metered: %+v", batch)
	}
}

func TestH2CStreamsBothWaysWithTrailers(t *testing.T) {
	r := newRig(t, Revision{Pods: readyPods(newPod(t, func(w http.ResponseWriter, r *http.Request) {
		flusher := http.NewResponseController(w)
		_ = flusher.Flush()
		for lines := bufio.NewScanner(r.Body); lines.Scan(); _ = flusher.Flush() {
			_, _ = fmt.Fprintln(w, r.Proto, lines.Text())
		}
		w.Header().Set(http.TrailerPrefix+"Grpc-Status", "0")
	}))})
	h2c := &http.Transport{Protocols: new(http.Protocols)}
	h2c.Protocols.SetUnencryptedHTTP2(true)
	body, send := io.Pipe()
	response, err := h2c.RoundTrip(r.request(http.MethodPost, "/", body).WithContext(wait.Context(t)))
	check(t, err)
	defer response.Body.Close()

	replies := bufio.NewScanner(response.Body)
	for _, word := range []string{"one", "two"} {
		_, err := fmt.Fprintln(send, word)
		check(t, err)
		if !replies.Scan() || replies.Text() != "HTTP/2.0 "+word {
			t.Fatalf("got %q, %v", replies.Text(), replies.Err())
		}
	}
	check(t, send.Close())
	if replies.Scan() || response.Trailer.Get("Grpc-Status") != "0" {
		t.Errorf("got %q and trailers %v", replies.Text(), response.Trailer)
	}
}

func TestAPodThatDropsARequestGivesABadGateway(t *testing.T) {
	r := newRig(t, Revision{Pods: readyPods(newPod(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))})
	r.expect(r.send(r.request(http.MethodPost, "/", nil)), http.StatusBadGateway, "the pod did not answer\n")
	r.awaitLoad(0, 0)
}

func TestDrainingFailsReadinessAndFinishesEveryRequest(t *testing.T) {
	release := make(chan struct{})
	r := newRig(t, Revision{Pods: readyPods(newPod(t, func(w http.ResponseWriter, r *http.Request) {
		if websocket.IsWebSocketUpgrade(r) {
			echo.ServeWebSocket(w, r)
		} else {
			named("a", release)(w, r)
		}
	}))})
	conn, checkEcho := r.socket()
	long := r.get("/hold")
	r.awaitLoad(2, 0)

	r.stop()
	kubelet := func() int {
		request := r.request(http.MethodGet, "/", nil)
		request.Header.Set("User-Agent", "kube-probe/1.34")
		return (<-r.send(request)).status
	}
	wait.For(t, "readiness fails", func() bool { return kubelet() == http.StatusServiceUnavailable })
	// The ingress probes a route through the activator, and must not take a draining one for a broken route.
	ingress := r.request(http.MethodGet, "/", nil)
	ingress.Header.Set(header.ProbeKey, header.ProbeValue)
	ingress.Header.Set(header.HashKey, "abc")
	r.expect(r.send(ingress), http.StatusOK, "")
	late, err := r.client.Do(r.request(http.MethodGet, "/", nil))
	check(t, err)
	check(t, late.Body.Close())
	if late.StatusCode != http.StatusOK || !late.Close {
		t.Errorf("a late request got %s, with close %t; want 200 and close", late.Status, late.Close)
	}

	wait.For(t, "the listener closes", func() bool { return kubelet() == 0 })
	close(release)
	r.expect(long, http.StatusOK, "a")
	checkEcho()
	if len(r.stopped) > 0 {
		t.Error("Serve returned while a WebSocket was open")
	}
	check(t, conn.Close())
	check(t, wait.Receive(t, "Serve returns", r.stopped))
}
