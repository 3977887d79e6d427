package intake

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/gorilla/websocket"
	"go.uber.org/zap"
	"golang.org/x/time/rate"
	"knative.dev/serving/pkg/autoscaler/metrics"
)

const (
	// forwardedPath marks a forwarder's connection, whose stats go no further. A stock autoscaler takes any path.
	forwardedPath = "/forwarded"
	// forwardTimeout is for each dial and write. After a failure, stats are dropped for forwardPause.
	forwardTimeout, forwardPause = time.Second, 250 * time.Millisecond
	// forwardBacklog holds the stats that a large cluster sends in a second.
	forwardBacklog = 8192
)

// Forwarder passes stats on to the holder of one lease. It drops what it cannot
// send now: a stat has no time, so a late one would count as present load.
type Forwarder struct {
	outbox chan forwarded
}

type forwarded struct {
	stat metrics.StatMessage
	host string
}

// NewForwarder runs until ctx ends. If a holder cannot be reached by its address, as in a mesh, it tries service.
func NewForwarder(ctx context.Context, service string, logger *zap.SugaredLogger) *Forwarder {
	f := &Forwarder{make(chan forwarded, forwardBacklog)}
	go f.run(ctx, service, logger)
	return f
}

// Forward queues a stat for the lease holder at host, given as host:port. It never blocks.
func (f *Forwarder) Forward(stat metrics.StatMessage, host string) {
	select {
	case f.outbox <- forwarded{stat, host}:
	default:
	}
}

func (f *Forwarder) run(ctx context.Context, service string, logger *zap.SugaredLogger) {
	var peer holder
	defer peer.hangUp()
	sometimes := rate.Sometimes{Interval: 10 * time.Second}
	for {
		var batch []forwarded
		select {
		case first := <-f.outbox:
			batch = append([]forwarded{first}, f.drain()...)
		case <-ctx.Done():
			return
		}
		if err := peer.send(ctx, batch, service); err != nil {
			sometimes.Do(func() { logger.Warnw("Cannot forward stats to the lease holder", zap.Error(err)) })
			peer.hangUp()
			time.Sleep(forwardPause)
			f.drain()
		}
	}
}

func (f *Forwarder) drain() (batch []forwarded) {
	for range len(f.outbox) {
		batch = append(batch, <-f.outbox)
	}
	return batch
}

// holder is the connection to the lease holder. Its zero value is not connected.
type holder struct {
	host string
	conn *websocket.Conn
}

func (h *holder) send(ctx context.Context, batch []forwarded, service string) error {
	if host := batch[len(batch)-1].host; h.conn == nil || host != h.host {
		h.hangUp()
		if err := h.dial(ctx, host, service); err != nil {
			return err
		}
	}
	var stats []metrics.StatMessage
	for _, next := range slices.DeleteFunc(batch, func(f forwarded) bool { return f.host != h.host }) {
		stats = append(stats, next.stat)
	}
	data, err := encode(stats)
	if err != nil {
		return err
	}
	return errors.Join(h.conn.SetWriteDeadline(time.Now().Add(forwardTimeout)), h.conn.WriteMessage(websocket.BinaryMessage, data))
}

func (h *holder) dial(ctx context.Context, host, service string) error {
	var errs []error
	for _, address := range []string{host, service} {
		conn, response, err := (&websocket.Dialer{HandshakeTimeout: forwardTimeout}).DialContext(ctx, "ws://"+address+forwardedPath, nil)
		if err != nil {
			errs = append(errs, err)
			continue
		}
		_ = response.Body.Close()
		// The holder sends nothing but its goodbye, after which a write must fail.
		go func() {
			_, _, _ = conn.NextReader()
			_ = conn.Close()
		}()
		h.host, h.conn = host, conn
		return nil
	}
	return errors.Join(errs...)
}

func (h *holder) hangUp() {
	if h.conn != nil {
		_ = h.conn.Close()
	}
	*h = holder{}
}
