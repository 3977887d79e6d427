package bus

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/swell/swell/collector"
	"github.com/swell/swell/test/wait"
)

func inCluster(id string) func(*Options) { return func(o *Options) { o.Cluster = id } }

func TestAnotherClustersMessagesAreDroppedAndReported(t *testing.T) {
	url := serve(t, server.RANDOM_PORT).ClientURL()
	core, logs := observer.New(zap.WarnLevel)
	east := dial(t, url, inCluster("east"), func(o *Options) { o.Logger = zap.New(core).Sugar() })
	west := dial(t, url, inCluster("west"))
	led, err := east.WatchLeads()
	check(t, err)
	_, err = east.ShareClaims(t.Context(), func(collector.Claims) { t.Error("heard another cluster's claims") })
	check(t, err)
	check(t, east.AnswerSurveys(func(collector.Survey) collector.Occupancy { return collector.Occupancy{"a": 1} }))
	batches, _ := subscribe(t, east)

	west.PublishLoad(batch(1, 1))
	west.PublishLead(collector.Lead{Lease: "only", Leases: 1})
	west.send(claimsSubject, collector.Claims{Key: hello, Source: "a"})
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	if got := west.Survey(ctx, collector.Survey{Key: hello}, 1); got != nil {
		t.Fatalf("another cluster's survey was answered with %v", got)
	}
	wait.For(t, "all four messages are counted", func() bool { return east.FromOtherClusters() == 4 })
	dial(t, url, inCluster("east")).PublishLoad(batch(2, 1))
	if got := wait.Receive(t, "this cluster's batch", batches); got.Sequence != 2 || led(time.Now()) {
		t.Errorf("got batch %d, and led is %t", got.Sequence, led(time.Now()))
	}
	if logs.FilterMessageSnippet("subject-prefix").FilterField(zap.String("cluster", "west")).Len() != 1 {
		t.Errorf("want one warning that names the cluster and the key, got %v", logs.All())
	}
}

// The plain client stands for a version of Swell that knows no clusters.
func TestAClientThatNamesNoClusterIsHeardAndHears(t *testing.T) {
	for _, noHeaders := range []bool{false, true} {
		url := start(t, &server.Options{NoHeaderSupport: noHeaders}).ClientURL()
		plain := must(nats.Connect(url))
		defer plain.Close()
		heard := must(plain.SubscribeSync("swell.v1.load"))
		check(t, plain.Flush())
		b := dial(t, url, inCluster("east"))
		b.PublishLoad(batch(1, 1))
		got, _, err := collector.DecodeBatch(must(heard.NextMsg(10 * time.Second)).Data)
		if err != nil || got.Sequence != 1 {
			t.Errorf("got %+v, %v", got, err)
		}
		batches, _ := subscribe(t, b)
		check(t, plain.Publish("swell.v1.load", must(batch(2, 1).Encode())[0]))
		if got := wait.Receive(t, "the plain client's batch", batches); got.Sequence != 2 {
			t.Errorf("got batch %d", got.Sequence)
		}
	}
}

func TestAPrefixMovesEverySubject(t *testing.T) {
	only := &server.SubjectPermission{Allow: []string{"swell.east.v1.>"}}
	s := start(t, &server.Options{Users: []*server.User{{Username: "east", Password: "right", Permissions: &server.Permissions{Publish: only, Subscribe: only}}}})
	b, logs := open(t, map[string]string{"url": s.ClientURL(), "username": "east", "password": "right", "subject-prefix": "swell.east"})
	wait.For(t, "the client connects", b.Connected)
	led, err := b.WatchLeads()
	check(t, err)
	claims := make(chan collector.Claims, 1)
	announce, err := b.ShareClaims(t.Context(), func(c collector.Claims) { claims <- c })
	check(t, err)
	check(t, b.AnswerSurveys(func(collector.Survey) collector.Occupancy { return collector.Occupancy{"a": 1} }))
	batches, _ := subscribe(t, b)

	b.PublishLoad(batch(1, 1))
	wait.Receive(t, "the batch", batches)
	announce(collector.Claims{Key: hello, Source: "a"})
	wait.Receive(t, "the claims", claims)
	wait.For(t, "the lead", func() bool {
		b.PublishLead(collector.Lead{Lease: "only", Leases: 1})
		return led(time.Now())
	})
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
	defer cancel()
	if got := b.Survey(ctx, collector.Survey{Key: hello}, 1); got["a"] != 1 || logs.Len() > 0 {
		t.Errorf("got the answer %v and the warnings %v", got, logs.All())
	}
}

func TestAChangeOfPrefixAppliesToARunningClient(t *testing.T) {
	keys := map[string]string{"url": start(t, &server.Options{}).ClientURL()}
	receiver, _ := open(t, keys)
	wait.For(t, "the client connects", receiver.Connected)
	batches, _ := subscribe(t, receiver)
	keys["subject-prefix"] = "east"
	sender, _ := open(t, keys)
	check(t, use(receiver, keys))
	wait.For(t, "a batch under the new prefix", func() bool {
		sender.PublishLoad(batch(1, 1))
		return len(batches) > 0
	})
}

func TestAPrefixCannotBeAWildcardOrBreakTheProtocol(t *testing.T) {
	b := dial(t, serve(t, server.RANDOM_PORT).ClientURL())
	for _, prefix := range []string{"*", ">", "a.*", "a.>", "a b", "a\r\nPUB b", ".a", "a.", "a..b", "$SYS", "é", strings.Repeat("a", 129)} {
		err := use(b, map[string]string{"url": "nats://127.0.0.1:1", "subject-prefix": prefix})
		if err == nil || !strings.HasPrefix(err.Error(), "subject-prefix: must be") {
			t.Errorf("%q: got %v", prefix, err)
		}
	}
}
