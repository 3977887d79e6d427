package activator

import (
	"cmp"
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"go.opentelemetry.io/otel/trace/noop"
	"go.uber.org/zap"
	"knative.dev/networking/pkg/http/header"
	"knative.dev/networking/pkg/http/stats"
	knative "knative.dev/serving/pkg/activator"
	"knative.dev/serving/pkg/queue"
	"knative.dev/serving/pkg/queue/health"

	"github.com/swell/swell/collector"
	"github.com/swell/swell/test/wait"
)

var key = collector.Key{Namespace: "default", Name: "hello"}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// rig is an activator that serves on loopback.
type rig struct {
	*Activator
	t       *testing.T
	address string
	client  *http.Client
	stop    context.CancelFunc
	stopped chan error
}

func newRig(t *testing.T, revision Revision, changes ...func(*Options)) *rig {
	ctx, stop := context.WithCancel(t.Context())
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	check(t, err)
	options := Options{Meter: collector.NewMeter("a", time.Now()), Logger: zap.NewNop().Sugar()}
	for _, change := range changes {
		change(&options)
	}
	r := &rig{
		Activator: New(options),
		t:         t, address: listener.Addr().String(), client: &http.Client{Transport: &http.Transport{}, Timeout: time.Minute},
		stop: stop, stopped: make(chan error, 1),
	}
	r.set(revision)
	go func() { r.stopped <- r.Serve(ctx, 3*time.Second, listener) }()
	return r
}

func (r *rig) set(revision Revision) {
	revision.Key = cmp.Or(revision.Key, key)
	r.Set(revision)
	r.t.Cleanup(func() { r.Remove(revision.Key) })
}

func (r *rig) request(method, target string, body io.Reader) *http.Request {
	request, err := http.NewRequestWithContext(r.t.Context(), method, "http://"+r.address+target, body)
	check(r.t, err)
	request.Header.Set(knative.RevisionHeaderName, key.Name)
	request.Header.Set(knative.RevisionHeaderNamespace, key.Namespace)
	return request
}

// requestFor is a GET for another revision of the same namespace.
func (r *rig) requestFor(revision, target string) *http.Request {
	request := r.request(http.MethodGet, target, nil)
	request.Header.Set(knative.RevisionHeaderName, revision)
	return request
}

type answer struct {
	status int
	body   string
	header http.Header
}

// send starts a request. A failure arrives as status 0.
func (r *rig) send(request *http.Request) <-chan answer {
	answers := make(chan answer, 1)
	go func() {
		response, err := r.client.Do(request)
		if err != nil {
			answers <- answer{body: err.Error()}
			return
		}
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		answers <- answer{response.StatusCode, string(body), response.Header}
	}()
	return answers
}

func (r *rig) get(target string) <-chan answer { return r.send(r.request(http.MethodGet, target, nil)) }

func (r *rig) expect(answers <-chan answer, status int, body string) {
	r.t.Helper()
	if got := wait.Receive(r.t, "an answer", answers); got.status != status || body != "" && got.body != body {
		r.t.Errorf("got %d %q, want %d %q", got.status, got.body, status, body)
	}
}

// awaitLoad waits until the meter shows the given requests.
func (r *rig) awaitLoad(running, waiting float64) {
	r.t.Helper()
	wait.For(r.t, "the meter shows the load", func() bool {
		reports := r.options.Meter.Regular(time.Now()).Reports
		return slices.ContainsFunc(reports, func(got collector.Report) bool {
			return got.Key == key && got.Running == running && got.Waiting == waiting
		})
	})
}

func (r *rig) awaitUsable(pods int) {
	r.t.Helper()
	p := r.pool(key)
	wait.For(r.t, "the pods pass their probes", func() bool {
		p.mu.Lock()
		defer p.mu.Unlock()
		return len(p.pods.usable) == pods
	})
}

// testPod is an app behind the queue-proxy's own handlers for probes and requests.
type testPod struct {
	*httptest.Server
	address string
	unready atomic.Bool
	probes  atomic.Int32
}

func newPod(t *testing.T, app http.HandlerFunc) *testPod {
	p, tracer := &testPod{}, noop.NewTracerProvider().Tracer("")
	probe := health.ProbeHandler(tracer, func() bool {
		defer p.probes.Add(1)
		return !p.unready.Load()
	})
	proxy := queue.ProxyHandler(tracer, nil, stats.NewRequestStats(time.Now()), app)
	p.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if header.GetKnativeProbeValue(r) != "" {
			probe(w, r)
		} else {
			proxy(w, r)
		}
	}))
	p.Config.Protocols = new(http.Protocols)
	p.Config.Protocols.SetHTTP1(true)
	p.Config.Protocols.SetUnencryptedHTTP2(true)
	p.Start()
	t.Cleanup(p.Close)
	p.address = p.Listener.Addr().String()
	return p
}

// named answers with its name. For the path /hold, it first waits for a value or the end of release.
// With the query "early", its header comes before that wait.
func named(name string, release <-chan struct{}) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.URL.RawQuery == "early" {
			_ = http.NewResponseController(w).Flush()
		}
		if r.URL.Path == "/hold" {
			select {
			case <-release:
			case <-r.Context().Done():
			}
		}
		_, _ = io.WriteString(w, name)
	}
}

func readyPods(pods ...*testPod) Pods {
	var listed Pods
	for _, p := range pods {
		listed.Ready = append(listed.Ready, p.address)
	}
	return listed
}
