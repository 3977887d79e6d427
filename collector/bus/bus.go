// Package bus carries load reports, and what the components tell each other of pods, over NATS.
package bus

import (
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"go.uber.org/zap"

	"github.com/swell/swell/collector"
)

const (
	loadSubject = "swell.v1.load"
	leadSubject = "swell.v1.lead"

	// With two pings unanswered, a dead connection is noticed within three seconds.
	pingInterval = time.Second
	maxPingsOut  = 2
	retryWait    = 250 * time.Millisecond
	ioTimeout    = time.Second
)

// Options say how to reach NATS.
type Options struct {
	URL string
	// Name identifies this client in the server's monitoring.
	Name string
	// Credentials is called for each attempt to connect, so they may appear or change at any time.
	Credentials func() (user, password string)
	Logger      *zap.SugaredLogger
	// Lost, if set, is called when this client fell behind and messages were dropped.
	Lost func()
}

// Bus is a connection that keeps retrying and holds nothing back while it is down:
// a report that cannot be sent now is replaced by the next one.
type Bus struct {
	conn   *nats.Conn
	logger *zap.SugaredLogger
	// connected mirrors conn.IsConnected, which blocks for as long as a reconnect is dialling.
	connected atomic.Bool
}

// Connect returns a bus even if no server answers yet. It fails only on bad options.
func Connect(o Options) (*Bus, error) {
	return connect(o, nats.UserInfoHandler(o.Credentials))
}

func connect(o Options, transport nats.Option) (*Bus, error) {
	b := &Bus{logger: o.Logger}
	connected := func(*nats.Conn) {
		b.connected.Store(true)
		o.Logger.Info("Connected to NATS")
	}
	var err error
	b.conn, err = nats.Connect(o.URL, transport,
		nats.Name(o.Name),
		nats.RetryOnFailedConnect(true),
		nats.MaxReconnects(-1),
		nats.IgnoreAuthErrorAbort(),
		nats.ReconnectWait(retryWait),
		nats.ReconnectBufSize(-1),
		nats.PingInterval(pingInterval),
		nats.MaxPingsOutstanding(maxPingsOut),
		nats.Timeout(ioTimeout),
		nats.FlusherTimeout(ioTimeout),
		nats.NoCallbacksAfterClientClose(),
		nats.ConnectHandler(connected),
		nats.ReconnectHandler(connected),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) {
			b.connected.Store(false)
			o.Logger.Warnw("Lost the connection to NATS", zap.Error(err))
		}),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			o.Logger.Warnw("NATS reported an error", zap.Error(err))
			if errors.Is(err, nats.ErrSlowConsumer) && o.Lost != nil {
				o.Lost()
			}
		}),
	)
	if err != nil {
		return nil, fmt.Errorf("connect to NATS: %w", err)
	}
	if b.conn.IsConnected() {
		b.connected.Store(true) // The handler runs a moment later.
	} else {
		o.Logger.Warn("NATS does not answer yet; will keep trying")
	}
	return b, nil
}

// Connected reports whether messages can be sent now.
func (b *Bus) Connected() bool { return b.connected.Load() }

// Close sends what is pending, such as a goodbye, and disconnects.
func (b *Bus) Close() {
	if b.Connected() {
		b.note(b.conn.FlushTimeout(ioTimeout))
	}
	b.connected.Store(false)
	b.conn.Close()
}

// PublishLoad sends a batch, or drops it while NATS is away.
func (b *Bus) PublishLoad(batch collector.Batch) {
	messages, err := batch.Encode()
	b.note(err)
	for _, message := range messages {
		b.publish(loadSubject, message)
	}
}

// SubscribeLoad calls receive with each batch, one at a time, and malformed with each message or report that it drops.
func (b *Bus) SubscribeLoad(receive func(collector.Batch), malformed func(error)) error {
	_, err := b.conn.Subscribe(loadSubject, func(message *nats.Msg) {
		batch, dropped, err := collector.DecodeBatch(message.Data)
		if err != nil {
			malformed(err)
			return
		}
		for _, err := range dropped {
			malformed(err)
		}
		receive(batch)
	})
	if err != nil {
		return fmt.Errorf("subscribe to %s: %w", loadSubject, err)
	}
	return nil
}

// listen calls receive with each message that decodes, one at a time.
func listen[T any](b *Bus, subject string, decode func([]byte) (T, error), receive func(message T, reply string)) error {
	_, err := b.conn.Subscribe(subject, func(message *nats.Msg) {
		if decoded, err := decode(message.Data); !b.dropped(err) {
			receive(decoded, message.Reply)
		}
	})
	if err != nil {
		return fmt.Errorf("subscribe to %s: %w", subject, err)
	}
	return nil
}

func (b *Bus) send(subject string, message interface{ Encode() ([]byte, error) }) {
	data, err := message.Encode()
	if b.note(err); err == nil {
		b.publish(subject, data)
	}
}

func (b *Bus) dropped(err error) bool {
	if err != nil {
		b.logger.Warnw("Dropped a malformed message", zap.Error(err))
	}
	return err != nil
}

func (b *Bus) publish(subject string, message []byte) {
	if b.Connected() {
		b.note(b.conn.Publish(subject, message))
	}
}

func (b *Bus) note(err error) {
	if err != nil {
		b.logger.Warnw("Could not send to NATS", zap.Error(err))
	}
}
