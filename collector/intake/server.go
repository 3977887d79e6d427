// Package intake speaks Knative's WebSocket stats protocol at both ends. It lets stock
// and Swell components work together, and carries load while NATS is down.
//
// A [Sender] turns an activator's batches into stats, a [Server] receives stats in the autoscaler, and a
// [Forwarder] passes them on to the replica that holds the lease. Unlike a report, a stat is an average
// over one second and has no time, so a stat that cannot be sent at once is dropped.
package intake

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"time"

	"github.com/gorilla/websocket"
	"knative.dev/networking/pkg/http/header"
	"knative.dev/serving/pkg/autoscaler/metrics"

	"github.com/swell/swell/collector"
)

const (
	// maxMessage has room for the stats of some 30,000 revisions.
	maxMessage = 4 << 20
	ioTimeout  = 10 * time.Second
)

// Server takes stats from activators and from other autoscalers. It also answers the kubelet's probes.
type Server struct {
	// Admit says whether a client at this address may send stats.
	Admit func(netip.Addr) bool
	// Receive is called with each valid stat, from one goroutine for each client.
	// Forward, if set, is called likewise with those that no Forwarder sent.
	Receive, Forward func(metrics.StatMessage)
	// Malformed is called for each message or stat that is dropped.
	Malformed func(error)
	// Refuse, if set, turns a client away if it returns true for the request's Host header.
	Refuse func(host string) bool
}

// Serve runs until ctx ends, and then tells its clients to reconnect.
func (s Server) Serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{
		Handler:           http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { s.accept(ctx, w, r) }),
		ReadHeaderTimeout: ioTimeout,
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return fmt.Errorf("serve stats: %w", err)
	}
	return nil
}

func (s Server) accept(ctx context.Context, w http.ResponseWriter, r *http.Request) {
	if header.IsKubeletProbe(r) {
		return
	}
	if peer, err := netip.ParseAddrPort(r.RemoteAddr); err != nil || !s.Admit(peer.Addr().Unmap()) {
		http.Error(w, "only activators may send stats", http.StatusForbidden)
		return
	}
	if r.URL.Path == forwardedPath {
		s.Forward = nil
	}
	if s.Refuse != nil && s.Refuse(r.Host) {
		http.Error(w, "this autoscaler does not hold that lease", http.StatusMisdirectedRequest)
		return
	}
	conn, err := new(websocket.Upgrader).Upgrade(w, r, nil)
	if err != nil {
		return // Upgrade has answered.
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() {
		restart := websocket.FormatCloseMessage(websocket.CloseServiceRestart, "")
		_ = conn.WriteControl(websocket.CloseMessage, restart, time.Now().Add(time.Second))
		_ = conn.Close()
	})()

	conn.SetReadLimit(maxMessage)
	for {
		_, data, err := conn.ReadMessage()
		if errors.Is(err, websocket.ErrReadLimit) {
			s.Malformed(fmt.Errorf("stats from %s: over the limit of %d bytes", r.RemoteAddr, maxMessage))
		}
		if err != nil {
			return
		}
		s.decode(data, r.RemoteAddr)
	}
}

func (s Server) decode(data []byte, sender string) {
	var wire metrics.WireStatMessages
	if err := wire.Unmarshal(data); err != nil {
		s.Malformed(fmt.Errorf("stats from %s: %w", sender, err))
		return
	}
	for _, message := range wire.Messages {
		if message.Stat == nil {
			continue // Knative reserves this for later kinds of message.
		}
		stat := message.ToStatMessage()
		if err := Sample(stat).Validate(); err != nil {
			s.Malformed(fmt.Errorf("stat of %.128q from %s: %w", stat.Key.String(), sender, err))
			continue
		}
		if s.Receive(stat); s.Forward != nil {
			s.Forward(stat)
		}
	}
}

// Sample converts an activator's stat.
func Sample(message metrics.StatMessage) collector.Sample {
	return collector.Sample{
		Source:      message.Stat.PodName,
		Key:         collector.Key{Namespace: message.Key.Namespace, Name: message.Key.Name},
		Concurrency: message.Stat.AverageConcurrentRequests,
		RPS:         message.Stat.RequestCount,
	}
}
