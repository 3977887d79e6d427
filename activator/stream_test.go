package activator

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"net/textproto"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"knative.dev/networking/pkg/http/header"
)

func TestServerSentEventsAreNotBuffered(t *testing.T) {
	next := make(chan struct{}, 1)
	r := newRig(t, Revision{Pods: readyPods(newPod(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		w.Header().Set("Trailer", "Count")
		for i := range 3 {
			_, _ = fmt.Fprintln(w, "data:", i)
			_ = http.NewResponseController(w).Flush()
			select {
			case <-next:
			case <-t.Context().Done():
			}
		}
		w.Header().Set("Count", "3")
	}))})
	response, err := r.client.Do(r.request(http.MethodGet, "/", nil))
	check(t, err)
	defer response.Body.Close()
	events := bufio.NewScanner(response.Body)
	for i := range 3 {
		if !events.Scan() || events.Text() != fmt.Sprint("data: ", i) {
			t.Fatalf("got %q, %v", events.Text(), events.Err())
		}
		next <- struct{}{}
	}
	if events.Scan() || response.Trailer.Get("Count") != "3" {
		t.Errorf("got %q and trailers %v", events.Text(), response.Trailer)
	}
}

func TestWithFullDuplexTheResponseStartsBeforeTheBodyEnds(t *testing.T) {
	r := newRig(t, Revision{FullDuplex: true, Pods: readyPods(newPod(t, func(w http.ResponseWriter, r *http.Request) {
		control := http.NewResponseController(w)
		_ = control.EnableFullDuplex()
		for lines := bufio.NewScanner(r.Body); lines.Scan(); _ = control.Flush() {
			_, _ = fmt.Fprintln(w, lines.Text())
		}
	}))})
	conn := r.raw("Content-Length: 8\r\n\r\none\n")
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	check(t, err)
	defer response.Body.Close()
	_, err = io.WriteString(conn, "two\n")
	check(t, err)
	if got, err := io.ReadAll(response.Body); err != nil || string(got) != "one\ntwo\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestEarlyHintsAndAnswersWithoutABodyPass(t *testing.T) {
	r := newRig(t, Revision{Pods: readyPods(newPod(t, func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusEarlyHints)
		w.Header().Set("Client", r.RemoteAddr)
		_, _ = io.WriteString(w, "body")
	}))})
	var hints atomic.Int32
	ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{Got1xxResponse: func(int, textproto.MIMEHeader) error { hints.Add(1); return nil }})
	head, get := <-r.send(r.request(http.MethodHead, "/", nil).WithContext(ctx)), <-r.get("/")
	if hints.Load() != 1 || head.status != http.StatusOK || get.body != "body" || head.header.Get("Client") != get.header.Get("Client") {
		t.Errorf("got %d hints, %+v and then %+v; want both over one connection", hints.Load(), head, get)
	}
}

func TestTheThreeTimeoutsAnswerAsKnativesDo(t *testing.T) {
	const limit, message = 150 * time.Millisecond, "activator request timeout"
	pods := readyPods(newPod(t, func(w http.ResponseWriter, r *http.Request) {
		for range len(r.URL.RawQuery) {
			_, _ = io.WriteString(w, ".")
			_ = http.NewResponseController(w).Flush()
			time.Sleep(limit / 10)
		}
		named("end", nil)(w, r)
	}))
	steady := strings.Repeat(".", 20)
	for name, c := range map[string]struct {
		revision Revision
		target   string
		status   int
		body     string
	}{
		"the whole request":              {Revision{Timeout: limit}, "/hold", http.StatusGatewayTimeout, message},
		"after the response has started": {Revision{Timeout: limit}, "/hold?.", http.StatusOK, "." + message},
		"the start of the response":      {Revision{ResponseStartTimeout: limit}, "/hold", http.StatusGatewayTimeout, message},
		"a response that starts in time": {Revision{ResponseStartTimeout: limit}, "/?" + steady, http.StatusOK, steady + "end"},
		"idle from the start":            {Revision{IdleTimeout: limit}, "/hold", http.StatusGatewayTimeout, message},
		"idle later":                     {Revision{IdleTimeout: limit}, "/hold?" + steady, http.StatusOK, steady + message},
	} {
		t.Run(name, func(t *testing.T) {
			c.revision.Pods = pods
			r := newRig(t, c.revision)
			r.awaitUsable(1)
			r.expect(r.get(c.target), c.status, c.body)
			r.awaitEmpty()
		})
	}
}

func TestATimeoutFreesARequestWhoseClientDoesNotRead(t *testing.T) {
	r := newRig(t, Revision{Timeout: 200 * time.Millisecond, Pods: readyPods(newPod(t, func(w http.ResponseWriter, _ *http.Request) {
		for _, err := w.Write(nil); err == nil; _, err = w.Write(make([]byte, 1<<20)) {
			continue
		}
	}))})
	r.awaitUsable(1)
	r.raw("\r\n")
	r.awaitLoad(1, 0)
	r.awaitEmpty()
}

func TestARequestThatMayHaveReachedTheAppIsNeverSentTwice(t *testing.T) {
	for _, linger := range []int{-1, 0} {
		var seen atomic.Int32
		crash := func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/crash" {
				return
			}
			seen.Add(1)
			if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
				_ = conn.(*net.TCPConn).SetLinger(linger)
				_ = conn.Close()
			}
		}
		r := newRig(t, Revision{Pods: readyPods(newPod(t, crash), newPod(t, crash))})
		r.awaitUsable(2)
		for method, body := range map[string]string{http.MethodGet: "", http.MethodPut: "", http.MethodPost: "payload"} {
			r.expect(r.get("/"), http.StatusOK, "")
			request := r.request(method, "/crash", strings.NewReader(body))
			request.Header.Set("Idempotency-Key", "1")
			r.expect(r.send(request), http.StatusBadGateway, "")
		}
		if seen.Load() != 3 {
			t.Errorf("the app saw three requests %d times", seen.Load())
		}
	}
}

func TestPodsComeAndGoUnderLoadWithoutAFailure(t *testing.T) {
	pods := []*testPod{newPod(t, named("a", nil))}
	r := newRig(t, Revision{Concurrency: 2, Pods: readyPods(pods...)})
	for range 20 {
		var answers []<-chan answer
		for range 10 {
			answers = append(answers, r.get("/"))
		}
		// The pod stops listening before we are told, and finishes what it has.
		old := pods[0]
		check(t, old.Listener.Close())
		pods[0] = newPod(t, named("a", nil))
		r.set(Revision{Concurrency: 2, Pods: readyPods(old, pods[0])})
		for _, a := range answers {
			r.expect(a, http.StatusOK, "a")
		}
		r.awaitLoad(0, 0)
		old.CloseClientConnections()
	}
}

func TestWithPassthroughTheMeshIsToldToKeepThePod(t *testing.T) {
	sidecar := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Host != "hello-private.default" || r.Header.Get(header.PassthroughLoadbalancingKey) != "true" {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		_, _ = io.WriteString(w, r.Header.Get(header.ProbeKey)+r.Header.Get(header.OriginalHostKey))
	}))
	t.Cleanup(sidecar.Close)
	r := newRig(t, Revision{Pods: Pods{Ready: []string{sidecar.Listener.Addr().String()}}}, func(o *Options) { o.Passthrough = true })
	r.expect(r.get("/"), http.StatusOK, r.address)
}
