package main

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/swell/swell/collector"
	"github.com/swell/swell/collector/bus"
	"github.com/swell/swell/test/wait"
)

func (c *cluster) login(access bus.Access) (*nats.Conn, error) {
	conn, err := nats.Connect(access.URL, nats.UserInfo(access.Username, access.Password), nats.NoReconnect(),
		nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))
	if err == nil {
		c.t.Cleanup(conn.Close)
	}
	return conn, err
}

func TestEveryMessageCrossesThreeServers(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 3)
	autoscaler, activator, scraper := c.connect("autoscaler", 0), c.connect("activator", 1), c.connect("collector", 2)
	hello := collector.Key{Namespace: "default", Name: "hello"}

	check(t, activator.AnswerSurveys(func(collector.Survey) collector.Occupancy { return collector.Occupancy{"a": 1} }))
	check(t, scraper.AnswerSurveys(func(collector.Survey) collector.Occupancy { return collector.Occupancy{"b": 2} }))
	answered := func() bool {
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
		defer cancel()
		return maps.Equal(autoscaler.Survey(ctx, collector.Survey{Key: hello}, 2), collector.Occupancy{"a": 1, "b": 2})
	}
	wait.For(t, "both answer", answered)
	for i := range 200 {
		if !answered() {
			t.Fatalf("survey %d lacks an answer", i)
		}
	}

	led, err := activator.WatchLeads()
	check(t, err)
	wait.For(t, "the lead is heard", func() bool {
		autoscaler.PublishLead(collector.Lead{Lease: "only", Leases: 1})
		return led(time.Now())
	})
	heard := make(chan collector.Claims, 100_000)
	_, err = c.connect("activator", 2).ShareClaims(t.Context(), func(claims collector.Claims) { heard <- claims })
	check(t, err)
	announce, err := activator.ShareClaims(t.Context(), func(collector.Claims) {})
	check(t, err)
	wait.For(t, "the claims are heard", func() bool { return announce(collector.Claims{Key: hello, Source: "a"}) && len(heard) > 0 })
	if lost := heartbeats(t, scraper, autoscaler)(); lost > 0 {
		t.Errorf("lost %d of the collector's batches", lost)
	}
}

func TestEachUserMayDoOnlyItsJob(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 1)
	url := c.access("collector", 0).URL
	for _, access := range []bus.Access{{URL: url}, {URL: url, Username: c.access("activator").Username, Password: c.access("collector").Password}, c.access(routes, 0)} {
		if _, err := c.login(access); !errors.Is(err, nats.ErrAuthorization) {
			t.Errorf("user %q: got %v", access.Username, err)
		}
	}
	for role, want := range map[string]string{
		"autoscaler": "hear load, send lead, send survey, hear answers.x",
		"activator":  "send load, hear lead, send claims, hear claims, hear survey, send answers.x",
		"collector":  "send load, hear survey, send answers.x",
	} {
		var got []string
		for _, subject := range []string{"load", "lead", "claims", "survey", "answers.x", "other", ">"} {
			for _, verb := range []string{"send", "hear"} {
				conn, err := c.login(c.access(role, 0))
				check(t, err)
				if verb == "hear" {
					_, err = conn.SubscribeSync("swell.v1." + subject)
				} else {
					err = conn.Publish("swell.v1."+strings.ReplaceAll(subject, ">", "any"), nil)
				}
				if check(t, errors.Join(err, conn.Flush())); conn.LastError() == nil {
					got = append(got, verb+" "+subject)
				}
				conn.Close()
			}
		}
		if got := strings.Join(got, ", "); got != want {
			t.Errorf("%s may %s; want %s", role, got, want)
		}
	}
}

func TestAServerWithAnotherPasswordGetsNoRoute(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 1)
	stranger := &node{name: "stranger", host: "127.0.0.1", clientPort: c.places[1][0], routePort: c.places[1][1], leaving: time.Second, quiet: true}
	passwords := c.secrets()
	passwords[routes] = "wrong"
	stranger.keys.update(passwords, time.Now())
	check(t, stranger.apply([]string{c.members[0].server.ClusterAddr().String()}, time.Now()))
	defer stranger.stop()
	for range 100 {
		if time.Sleep(10 * time.Millisecond); c.members[0].server.NumRoutes() > 0 {
			t.Fatal("it was let in")
		}
	}
	stranger.keys.update(c.secrets(), time.Now())
	check(t, stranger.apply(stranger.applied.peers, time.Now().Add(spread)))
	wait.For(t, "the right password is let in", func() bool { return c.members[0].server.NumRoutes() == 1 })
}

func TestARotationLeavesNoGapAndTheOldPasswordsExpire(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 3)
	autoscaler, activator := c.connect("autoscaler", 0), c.connect("activator", 1)
	old := c.access("collector", 2)
	stop := heartbeats(t, activator, autoscaler)
	routeIDs := func() (ids []uint64) {
		state, err := c.members[0].server.Routez(nil)
		check(t, err)
		for _, route := range state.Routes {
			ids = append(ids, route.Rid)
		}
		return ids
	}
	before := routeIDs()

	// The clients learn of it before the servers do.
	c.rotate("second")
	check(t, autoscaler.Use(c.access("autoscaler", 2)))
	check(t, activator.Use(c.access("activator", 0)))
	wait.For(t, "only the new users are logged in", func() bool {
		return slices.Equal(c.users(), []string{c.access("activator").Username, c.access("autoscaler").Username})
	})
	wait.For(t, "the routes are made anew", func() bool {
		now := routeIDs()
		return len(now) == 2 && slices.Min(now) > slices.Max(before)
	})
	c.awaitMesh()
	laggard, err := c.login(old)
	check(t, err)

	for _, m := range c.members {
		m.keys.update(c.secrets(), time.Now().Add(grace))
	}
	wait.For(t, "the old user is thrown out", laggard.IsClosed)
	if _, err := c.login(old); !errors.Is(err, nats.ErrAuthorization) {
		t.Errorf("the old password: got %v", err)
	}
	c.awaitMesh()
	// The autoscaler holds after 3.5 s, which are 350 of these.
	if lost := stop(); lost > 150 {
		t.Errorf("lost %d heartbeats in a row", lost)
	}
}

func TestARollingUpdateLosesNothingAndEndsInOneCluster(t *testing.T) {
	t.Parallel()
	for _, servers := range []int{1, 3} {
		c := newCluster(t, servers)
		stop := heartbeats(t, c.connect("activator"), c.connect("autoscaler"))
		for place := range servers {
			c.start((place + servers) % len(c.places))
			c.members[0].stop()
		}
		c.awaitMesh()
		if lost := stop(); lost > 0 {
			t.Errorf("%d servers: lost %d heartbeats in a row", servers, lost)
		}
	}
}

func TestServersThatDieComeBackIntoOneCluster(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 3)
	activator, autoscaler := c.connect("activator", 0), c.connect("autoscaler", 1)
	stop := heartbeats(t, activator, autoscaler)
	for _, m := range slices.Clone(c.members[:2]) {
		m.server.Shutdown()
		m.stop()
	}
	c.start(0)
	c.start(1)
	c.awaitMesh()
	stop()
}

func TestNoServerStartsWithoutEveryPassword(t *testing.T) {
	var keys keyring
	keys.update(map[string]string{"activator": "a", "autoscaler": "b", "collector": "", routes: "c"}, time.Now())
	if keys.complete() {
		t.Error("complete without the collector's")
	}
	keys.update(map[string]string{"collector": "d"}, time.Now())
	if keys.update(nil, time.Now().Add(2*grace)); !keys.complete() || len(keys.users()) != 3 {
		t.Errorf("with the Secrets gone, the users are %v", keys.users())
	}
}

// NATS' permission to reply covers any reply subject that a user is sent, also by itself.
func TestAnActivatorCannotWidenItsRightsByAskingItself(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 1)
	conn, err := c.login(c.access("activator", 0))
	check(t, err)
	claims, err := conn.SubscribeSync("swell.v1.claims")
	check(t, err)
	check(t, conn.PublishRequest(claims.Subject, "swell.v1.lead", nil))
	message, err := claims.NextMsg(30 * time.Second)
	check(t, err)
	if check(t, errors.Join(message.Respond(nil), conn.Flush())); !errors.Is(conn.LastError(), nats.ErrPermissionViolation) {
		t.Errorf("announcing a lease: got %v", conn.LastError())
	}
}
