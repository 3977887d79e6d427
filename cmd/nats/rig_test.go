package main

import (
	"context"
	"fmt"
	"maps"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"go.uber.org/zap"

	"github.com/swell/swell/cmd/internal/natsauth"
	"github.com/swell/swell/collector"
	"github.com/swell/swell/collector/bus"
	"github.com/swell/swell/test/wait"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// cluster runs real servers on loopback, and stands in for the Secrets and the endpoints.
type cluster struct {
	t         *testing.T
	mu        sync.Mutex
	passwords map[string]string
	members   []*member
	// places are the ports of clients and routes. A new server takes one that is not in use.
	places [][2]int
}

type member struct {
	*node
	stop func()
}

func newCluster(t *testing.T, servers int) *cluster {
	c := &cluster{t: t, places: make([][2]int, servers+1)}
	var held []net.Listener
	for i := range 2 * len(c.places) {
		listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
		check(t, err)
		address, _ := listener.Addr().(*net.TCPAddr)
		held, c.places[i/2][i%2] = append(held, listener), address.Port
	}
	for _, listener := range held {
		listener.Close()
	}
	c.rotate("first")
	for place := range servers {
		c.start(place)
	}
	c.awaitMesh()
	return c
}

func (c *cluster) rotate(generation string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.passwords = map[string]string{}
	for _, role := range roles {
		c.passwords[role] = generation + role
	}
}

func (c *cluster) secrets() map[string]string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return maps.Clone(c.passwords)
}

// start returns once the server is ready.
func (c *cluster) start(place int) {
	ctx, cancel := context.WithCancel(context.Background())
	n := &node{name: fmt.Sprint("server", place), host: "127.0.0.1", clientPort: c.places[place][0], routePort: c.places[place][1], leaving: time.Second, quiet: true}
	m, done := &member{node: n}, make(chan error, 1)
	m.stop = sync.OnceFunc(func() {
		cancel()
		check(c.t, wait.Receive(c.t, n.name+" stops", done))
		c.mu.Lock()
		defer c.mu.Unlock()
		c.members = slices.DeleteFunc(c.members, func(other *member) bool { return other == m })
	})
	c.t.Cleanup(m.stop)
	c.mu.Lock()
	c.members = append(c.members, m)
	c.mu.Unlock()
	var ready atomic.Bool
	go func() {
		done <- n.run(ctx, c.secrets, func() (peers []string, known bool) {
			c.mu.Lock()
			defer c.mu.Unlock()
			for _, other := range c.members {
				if other != m {
					peers = append(peers, fmt.Sprint("127.0.0.1:", other.routePort))
				}
			}
			return peers, true
		}, &ready)
	}()
	wait.For(c.t, n.name+" is ready", ready.Load)
}

func (c *cluster) awaitMesh() {
	c.t.Helper()
	wait.For(c.t, "each server has a route to each other", func() bool {
		return !slices.ContainsFunc(c.members, func(m *member) bool { return m.server.NumRoutes() != len(c.members)-1 })
	})
}

// access leads to the given places, or to any, as the Service does.
func (c *cluster) access(role string, places ...int) bus.Access {
	var urls []string
	for place, ports := range c.places {
		if len(places) == 0 || slices.Contains(places, place) {
			urls = append(urls, fmt.Sprint("nats://127.0.0.1:", ports[0]))
		}
	}
	password := c.secrets()[role]
	return bus.Access{URL: strings.Join(urls, ","), Username: natsauth.Username(role, password), Password: password}
}

func (c *cluster) connect(role string, places ...int) *bus.Bus {
	b := bus.New(bus.Options{Name: role, Logger: zap.NewNop().Sugar()})
	c.t.Cleanup(b.Close)
	check(c.t, b.Use(c.access(role, places...)))
	wait.For(c.t, role+" connects", b.Connected)
	return b
}

// users lists who is logged in.
func (c *cluster) users() (names []string) {
	for _, m := range c.members {
		connections, err := m.server.Connz(&server.ConnzOptions{Username: true})
		check(c.t, err)
		for _, connection := range connections.Conns {
			names = append(names, connection.AuthorizedUser)
		}
	}
	slices.Sort(names)
	return names
}

// heartbeats sends numbered batches, 100 a second. Once they arrive it returns stop, which gives the longest run that was lost.
func heartbeats(t *testing.T, from, to *bus.Bus) (stop func() (lost uint64)) {
	var (
		heard      sync.Map
		sent, last atomic.Uint64
		running    sync.WaitGroup
	)
	check(t, to.SubscribeLoad(func(batch collector.Batch) {
		heard.Store(batch.Sequence, true)
		last.Store(batch.Sequence)
	}, func(err error) { t.Error(err) }))
	ctx, cancel := context.WithCancel(t.Context())
	running.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
			from.PublishLoad(collector.Batch{Source: "a", Kind: collector.Activator, Sequence: sent.Add(1)})
		}
	})
	t.Cleanup(running.Wait)
	wait.For(t, "the first heartbeat", func() bool { return last.Load() > 0 })
	first := last.Load()
	return func() (longest uint64) {
		end := sent.Load()
		wait.For(t, "the last heartbeat", func() bool { return last.Load() > end+10 })
		cancel()
		var run uint64
		for sequence := first; sequence <= end; sequence++ {
			if _, ok := heard.Load(sequence); ok {
				run = 0
			} else {
				run++
			}
			longest = max(longest, run)
		}
		t.Logf("at most %d of %d heartbeats in a row were lost", longest, end-first+1)
		return longest
	}
}
