package main

import (
	"errors"
	"fmt"
	"net/url"
	"reflect"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

// node is one server.
type node struct {
	name, host                         string
	clientPort, routePort, monitorPort int
	// leaving is how long clients have to move to another server when this one stops.
	leaving time.Duration
	quiet   bool

	keys    keyring
	server  *server.Server
	started time.Time
	applied setup
}

// setup is what may change while the server runs.
type setup struct {
	users         []*server.User
	peers         []string
	oldest, given string
}

// apply starts the server, or reloads it if the passwords or the peers have changed. Peers are host:port.
func (n *node) apply(peers []string, now time.Time) error {
	next := setup{users: n.keys.users(), peers: peers}
	next.oldest, next.given = n.keys.routePasswords(now)
	if reflect.DeepEqual(next, n.applied) {
		return nil
	}
	n.applied = next
	if n.server != nil {
		if err := n.server.ReloadOptions(n.options(next)); err != nil {
			return fmt.Errorf("reload NATS: %w", err)
		}
		return nil
	}
	s, err := server.NewServer(n.options(next))
	if err != nil {
		return fmt.Errorf("start NATS: %w", err)
	}
	s.ConfigureLogger()
	s.Start()
	if n.server, n.started = s, now; !s.ReadyForConnections(30 * time.Second) {
		return errors.New("start NATS: not ready after 30s")
	}
	return nil
}

func (n *node) options(s setup) *server.Options {
	o := &server.Options{
		ServerName: n.name, Host: n.host, Port: n.clientPort, HTTPPort: n.monitorPort,
		NoSigs: true, NoLog: n.quiet, Logtime: true, NoSystemAccount: true,
		PingInterval:        5 * time.Second,
		LameDuckGracePeriod: n.leaving, LameDuckDuration: n.leaving + time.Second,
		Users: s.users, CustomRouterAuthentication: &n.keys,
		Cluster: server.ClusterOpts{
			Name: "swell", Host: n.host, Port: n.routePort,
			// The keyring checks the routes. This changes when a password expires, which makes NATS check the open ones again.
			Username: routes, Password: s.oldest,
			NoAdvertise: true, // Clients come through the Service, which lists only the ready servers.
			PoolSize:    -1,
		},
	}
	// NATS keeps dialling the routes that it is given, so a split cluster heals.
	for _, peer := range s.peers {
		o.Routes = append(o.Routes, &url.URL{Scheme: "nats-route", User: url.UserPassword(routes, s.given), Host: peer})
	}
	return o
}

// stop tells the clients to move, and serves them meanwhile.
func (n *node) stop() {
	if n.server != nil {
		n.server.LameDuckShutdown()
		n.server.WaitForShutdown()
	}
}
