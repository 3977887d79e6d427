package intake

import (
	"context"
	"math"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"
	"time"

	gorilla "github.com/gorilla/websocket"
	"go.uber.org/zap"
	"k8s.io/apimachinery/pkg/types"
	"knative.dev/pkg/websocket"
	"knative.dev/serving/pkg/activator"
	"knative.dev/serving/pkg/autoscaler/metrics"
	"knative.dev/serving/pkg/autoscaler/statserver"

	"github.com/swell/swell/collector"
	"github.com/swell/swell/test/wait"
)

var (
	key      = collector.Key{Namespace: "default", Name: "hello"}
	stranger = netip.MustParseAddr("127.0.0.2")
	logger   = zap.NewNop().Sugar()
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type served struct {
	url                string
	samples, forwarded chan collector.Sample
	errs               chan error
	stop               context.CancelFunc
}

func serve(t *testing.T) served {
	ctx, stop := context.WithCancel(t.Context())
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	check(t, err)
	s := served{"ws://" + listener.Addr().String(), make(chan collector.Sample, 10), make(chan collector.Sample, 10), make(chan error, 10), stop}
	go func() {
		_ = Server{
			Admit:     func(peer netip.Addr) bool { return peer != stranger },
			Forward:   func(stat metrics.StatMessage) { s.forwarded <- Sample(stat) },
			Receive:   func(stat metrics.StatMessage) { s.samples <- Sample(stat) },
			Malformed: func(err error) { s.errs <- err },
			Refuse:    func(host string) bool { return host == "elsewhere" },
		}.Serve(ctx, listener)
	}()
	return s
}

func TestAStockActivatorReachesOurServer(t *testing.T) {
	s := serve(t)
	conn, err := websocket.NewDurableSendingConnectionGuaranteed(s.url, time.Minute, logger)
	check(t, err)
	defer func() { _ = conn.Shutdown() }()
	defer s.stop()
	stats := make(chan []metrics.StatMessage)
	defer close(stats)
	go activator.ReportStats(logger, conn, stats)

	check(t, conn.SendRaw(gorilla.BinaryMessage, []byte("hello")))
	stats <- []metrics.StatMessage{
		{Key: types.NamespacedName(key), Stat: metrics.Stat{PodName: "stock", AverageConcurrentRequests: math.NaN()}},
		{Key: types.NamespacedName(key), Stat: metrics.Stat{PodName: "stock", AverageConcurrentRequests: 3, RequestCount: 4}},
	}
	want := collector.Sample{Source: "stock", Key: key, Concurrency: 3, RPS: 4}
	if got := wait.Receive(t, "the good stat", s.samples); got != want || len(s.errs) != 2 {
		t.Errorf("got %+v and %d errors, want %+v and 2", got, len(s.errs), want)
	}
	if got := wait.Receive(t, "the forwarded stat", s.forwarded); got != want {
		t.Errorf("forwarded %+v, want %+v", got, want)
	}
}

func TestAStrangerIsRefused(t *testing.T) {
	dialer := gorilla.Dialer{NetDialContext: (&net.Dialer{LocalAddr: &net.TCPAddr{IP: stranger.AsSlice()}}).DialContext}
	_, response, err := dialer.DialContext(wait.Context(t), serve(t).url, nil)
	if response == nil {
		t.Skip("this host has no second loopback address:", err)
	}
	check(t, response.Body.Close())
	if response.StatusCode != http.StatusForbidden {
		t.Errorf("got %s, want 403", response.Status)
	}
}

func TestTheServerEndsAConnection(t *testing.T) {
	for name, c := range map[string]struct {
		cause func(served, *gorilla.Conn)
		code  int
	}{
		"when it stops": {func(s served, _ *gorilla.Conn) { s.stop() }, gorilla.CloseServiceRestart},
		"at the header of an oversized message": {func(_ served, conn *gorilla.Conn) {
			_, _ = conn.NetConn().Write([]byte{0x82, 0xff, 0, 0, 0, 0, 0x10, 0, 0, 0, 1, 2, 3, 4})
		}, gorilla.CloseMessageTooBig},
	} {
		s := serve(t)
		conn, response, err := gorilla.DefaultDialer.Dial(s.url, nil)
		check(t, err)
		check(t, response.Body.Close())
		c.cause(s, conn)
		context.AfterFunc(wait.Context(t), func() { conn.Close() })
		if _, _, err := conn.ReadMessage(); !gorilla.IsCloseError(err, c.code) {
			t.Errorf("%s: got %v, want close code %d", name, err, c.code)
		}
	}
}

func TestTheServerAnswersTheKubeletAndRefusesTheWrongHost(t *testing.T) {
	s := serve(t)
	for want, header := range map[int]http.Header{
		http.StatusOK:                 {"User-Agent": {"kube-probe/1.34"}},
		http.StatusMisdirectedRequest: {"Host": {"elsewhere"}},
	} {
		_, response, _ := gorilla.DefaultDialer.Dial(s.url, header)
		if response.StatusCode != want {
			t.Errorf("%v: got %d, want %d", header, response.StatusCode, want)
		}
		check(t, response.Body.Close())
	}
}

func TestOurSenderReachesAStockServer(t *testing.T) {
	stats := make(chan metrics.StatMessage, 1000)
	stock := httptest.NewServer(http.HandlerFunc(statserver.New("", stats, logger, nil).Handler))
	defer stock.Close()
	sender := NewSender(t.Context(), strings.Replace(stock.URL, "http", "ws", 1), logger)
	hello := collector.Batch{Source: "hello", Urgent: true, Reports: []collector.Report{{Key: key, Peak: 1}}}
	wait.For(t, "the sender connects", func() bool {
		sender.Observe(hello, true)
		return len(stats) > 0
	})

	now := time.Now()
	meter := collector.NewMeter("a", now)
	beat := func(wanted bool) {
		now = now.Add(time.Second)
		sender.Observe(meter.Regular(now), wanted)
	}
	first, second := meter.Begin(key, now, false), meter.Begin(key, now, true)
	urgent, _ := meter.Urgent(now)
	sender.Observe(urgent, true)
	beat(true)
	beat(false)
	first.End(now.Add(250 * time.Millisecond))
	second.End(now.Add(250 * time.Millisecond))
	for range 10 {
		beat(true)
	}
	meter.Begin(key, now, true)
	beat(true)

	for _, want := range [][2]float64{{wakeLoad, wakeLoad}, {2, 2}, {0.5, 0}, {0, 0}, {1, 1}} {
		got := Sample(wait.Receive(t, "a stat", stats))
		for got.Source == hello.Source {
			got = Sample(wait.Receive(t, "a stat", stats))
		}
		if got != (collector.Sample{Source: "a", Key: key, Concurrency: want[0], RPS: want[1]}) {
			t.Errorf("got %+v, want concurrency and rps %v", got, want)
		}
	}
}
