package activator

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/swell/swell/test/wait"
)

func (r *rig) expectRefusal(answers <-chan answer, words string) {
	r.t.Helper()
	got := wait.Receive(r.t, "a refusal", answers)
	if got.status != http.StatusServiceUnavailable || got.header.Get("Retry-After") != "1" || !strings.Contains(got.body, words) {
		r.t.Errorf("got %+v, want a 503 with Retry-After that says %q", got, words)
	}
}

func (r *rig) awaitEmpty() {
	r.t.Helper()
	wait.For(r.t, "no request takes memory", func() bool { return r.budget.memory.estimated.Load() == 0 && r.budget.files.estimated.Load() == 0 })
}

// raw starts a POST on a connection of its own, with the given further headers and start of a body.
func (r *rig) raw(rest string) net.Conn {
	conn, err := new(net.Dialer).DialContext(r.t.Context(), "tcp", r.address)
	check(r.t, err)
	r.t.Cleanup(func() { _ = conn.Close() })
	check(r.t, conn.SetDeadline(time.Now().Add(time.Minute)))
	_, err = io.WriteString(conn, "POST / HTTP/1.1\r\nHost: hello.default.svc.cluster.local\r\n"+rest)
	check(r.t, err)
	return conn
}

func statusOn(t *testing.T, conn net.Conn) int {
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	check(t, err)
	defer response.Body.Close()
	return response.StatusCode
}

func TestAFullQueueRefusesAtOnce(t *testing.T) {
	for limit, revision := range map[int]Revision{3: {MaxQueued: 3}, 10_000: {}} {
		r := newRig(t, revision)
		p := r.pool(key)
		for range limit {
			check(t, p.enter(&exchange{revision: p.revision.Load(), ended: true}))
		}
		r.expectRefusal(r.get("/"), fmt.Sprint(limit, " requests already wait"))
	}
}

func TestMaxQueueWaitLimitsOnlyTheWait(t *testing.T) {
	release := make(chan struct{})
	r := newRig(t, Revision{Concurrency: 1, MaxWait: 200 * time.Millisecond, Pods: readyPods(newPod(t, named("a", release)))})
	r.awaitUsable(1)
	long := r.get("/hold")
	r.awaitLoad(1, 0)
	r.expectRefusal(r.send(r.request(http.MethodPost, "/", strings.NewReader("payload"))), "max-queue-wait of 200ms")
	if got := statusOn(t, r.raw("Content-Length: 9\r\n\r\nslow")); got != http.StatusServiceUnavailable {
		t.Errorf("a request whose body never ends got %d", got)
	}
	close(release)
	r.expect(long, http.StatusOK, "a")
}

func TestAClientThatLeavesFreesItsMemoryWhateverItsBody(t *testing.T) {
	sized := func(declared, sent int) string {
		return fmt.Sprintf("Content-Length: %d\r\n\r\n%s", declared, strings.Repeat("x", sent))
	}
	for name, rest := range map[string]string{
		"small":                   sized(100, 100),
		"large":                   sized(largeBody, largeBody),
		"cut short":               sized(100, 10),
		"too large to read ahead": sized(largeBody+1, 10_000),
		"chunked":                 "Transfer-Encoding: chunked\r\n\r\n3\r\nabc\r\n0\r\n\r\n",
		"waiting for a go-ahead":  "Expect: 100-continue\r\n" + sized(100, 0),
	} {
		t.Run(name, func(t *testing.T) {
			release := make(chan struct{})
			defer close(release)
			stuck := newPod(t, func(http.ResponseWriter, *http.Request) { <-release })
			r := newRig(t, Revision{Concurrency: 1, Pods: readyPods(stuck)})
			r.awaitUsable(1)
			running := r.raw(sized(1, 1))
			r.awaitLoad(1, 0)
			waiting := r.raw(rest)
			r.awaitLoad(1, 1)
			check(t, waiting.Close())
			r.awaitLoad(1, 0)
			check(t, running.Close())
			r.awaitEmpty()
		})
	}
}

func TestABodyThatWasReadAheadArrivesWhole(t *testing.T) {
	for _, size := range []int{1, smallBody, smallBody + 1, largeBody, largeBody + 1} {
		r, body := newRig(t, Revision{}), strings.Repeat("abc", size)[:size]
		held := r.send(r.request(http.MethodPost, "/", strings.NewReader(body)))
		r.awaitLoad(0, 1)
		r.set(Revision{Pods: readyPods(newPod(t, func(w http.ResponseWriter, r *http.Request) {
			got, _ := io.ReadAll(r.Body)
			_, _ = fmt.Fprint(w, string(got) == body, r.ContentLength)
		}))})
		r.expect(held, http.StatusOK, fmt.Sprint(true, size))
		r.awaitEmpty()
	}
}

func TestOversizedHeadersAreRefused(t *testing.T) {
	r := newRig(t, Revision{})
	if got := statusOn(t, r.raw("Large: "+strings.Repeat("x", maxHeaders+8192)+"\r\n\r\n")); got != http.StatusRequestHeaderFieldsTooLarge {
		t.Errorf("got %d", got)
	}
}

func TestSlowHeadersAreCutOff(t *testing.T) {
	t.Parallel()
	conn := newRig(t, Revision{}).raw("Slow: ")
	check(t, conn.SetReadDeadline(time.Now().Add(2*headerTimeout)))
	if _, err := io.ReadAll(conn); err != nil {
		t.Errorf("the connection is still open: %v", err)
	}
}
