package main

import (
	"crypto/subtle"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/swell/swell/cmd/internal/natsauth"
	"github.com/swell/swell/collector/bus"
)

const (
	// routes is the role in which servers log in to each other.
	routes = "routes"
	// grace is how long a replaced password stays good. It outlasts the 30 s by which a watch may lag.
	grace = 5 * time.Minute
	// spread is how long a new password of the routes is only taken, so that all know it before any gives it.
	spread = 3 * time.Second
)

var roles = append(slices.Sorted(maps.Keys(bus.Permissions())), routes)

type key struct {
	password string
	since    time.Time
}

// keyring holds each role's good passwords, the oldest first. The newest never expires.
type keyring struct {
	mu   sync.Mutex
	keys map[string][]key
}

// update takes the passwords that the Secrets have now.
func (k *keyring) update(passwords map[string]string, now time.Time) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.keys == nil {
		k.keys = map[string][]key{}
	}
	for _, role := range roles {
		keys, password := k.keys[role], passwords[role]
		if password != "" && (len(keys) == 0 || keys[len(keys)-1].password != password) {
			keys = append(slices.DeleteFunc(keys, func(old key) bool { return old.password == password }), key{password, now})
		}
		for len(keys) > 1 && now.Sub(keys[1].since) >= grace {
			keys = keys[1:]
		}
		k.keys[role] = keys
	}
}

// complete reports whether every role has a password. A server with no users would take anyone.
func (k *keyring) complete() bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	return !slices.ContainsFunc(roles, func(role string) bool { return len(k.keys[role]) == 0 })
}

func (k *keyring) users() (users []*server.User) {
	k.mu.Lock()
	defer k.mu.Unlock()
	permissions := bus.Permissions()
	for _, role := range roles {
		for _, key := range k.keys[role] {
			if role != routes {
				users = append(users, &server.User{Username: natsauth.Username(role, key.password), Password: key.password, Permissions: permissions[role]})
			}
		}
	}
	return users
}

// routePasswords returns the oldest that is good, and the one to give.
func (k *keyring) routePasswords(now time.Time) (oldest, given string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for i, key := range k.keys[routes] {
		if i == 0 || now.Sub(key.since) >= spread {
			given = key.password
		}
	}
	return k.keys[routes][0].password, given
}

// Check admits another server. NATS' own check of routes knows only one password.
func (k *keyring) Check(peer server.ClientAuthentication) bool {
	given := []byte(peer.GetOpts().Password)
	k.mu.Lock()
	defer k.mu.Unlock()
	return slices.ContainsFunc(k.keys[routes], func(key key) bool { return subtle.ConstantTimeCompare([]byte(key.password), given) == 1 })
}
