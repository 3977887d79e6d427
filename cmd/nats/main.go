// Command nats runs one server of the bundled NATS. It makes the passwords, follows their
// rotation, and joins the other servers.
package main

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"

	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	discoveryclient "k8s.io/client-go/kubernetes/typed/discovery/v1"
	"k8s.io/client-go/tools/clientcmd"
)

const (
	clientPort, routePort, monitorPort = 4222, 6222, 8222
	// beat is how often the server is compared with what the watches have seen.
	beat = time.Second
	// joinPatience ends the wait for the other servers, so that a dead one keeps no new one from serving.
	joinPatience = 5 * time.Second
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	defer stop()
	name, namespace := os.Getenv("POD_NAME"), os.Getenv("SYSTEM_NAMESPACE")
	if name == "" || namespace == "" {
		return fmt.Errorf("POD_NAME is %q and SYSTEM_NAMESPACE is %q; both must be set", name, namespace)
	}
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(clientcmd.NewDefaultClientConfigLoadingRules(), nil).ClientConfig()
	if err != nil {
		return err
	}
	core, err := coreclient.NewForConfig(config)
	if err != nil {
		return err
	}
	discovery, err := discoveryclient.NewForConfig(config)
	if err != nil {
		return err
	}

	var ready atomic.Bool
	go serveReadiness(&ready)
	n := &node{name: name, clientPort: clientPort, routePort: routePort, monitorPort: monitorPort, leaving: 5 * time.Second}
	return n.run(ctx, watchPasswords(ctx, core.Secrets(namespace)), watchPeers(ctx, discovery.EndpointSlices(namespace), name), &ready)
}

// run keeps the server in step until ctx ends. It is ready once it has joined the others: no client finds it alone.
func (n *node) run(ctx context.Context, passwords func() map[string]string, peers func() ([]string, bool), ready *atomic.Bool) error {
	ticker := time.NewTicker(beat)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			ready.Store(false)
			n.stop()
			return nil
		case now := <-ticker.C:
			n.keys.update(passwords(), now)
			others, known := peers()
			if !known || !n.keys.complete() {
				continue
			}
			if err := n.apply(others, now); err != nil {
				return err
			}
			if n.server.NumRemotes() >= len(others) || now.Sub(n.started) > joinPatience {
				ready.Store(true)
			}
		}
	}
}

func serveReadiness(ready *atomic.Bool) {
	probes := &http.Server{Addr: ":8080", ReadTimeout: 10 * time.Second, Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if !ready.Load() {
			http.Error(w, "not in the cluster", http.StatusServiceUnavailable)
		}
	})}
	log.Fatal(probes.ListenAndServe())
}
