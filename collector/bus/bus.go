// Package bus carries the messages of package collector over NATS.
//
// A [Bus] never gives up connecting, and buffers nothing while NATS is away: a load report holds running
// totals, so the next one makes up for any that was dropped. Subscriptions belong to the Bus, and survive
// when [Bus.Use] moves it to another server or login. [Embedded] is a server for use within one process.
package bus

import (
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"go.uber.org/zap"
	"golang.org/x/time/rate"

	"github.com/swell/swell/collector"
)

const (
	loadSubject = "swell.v1.load"
	leadSubject = "swell.v1.lead"
)

// Options describe a client.
type Options struct {
	// URL and Credentials, which may be nil, are read only by Connect.
	URL         string
	Credentials func() (user, password string)
	// Name identifies this client in the server's monitoring.
	Name   string
	Logger *zap.SugaredLogger
	// Cluster tells this Kubernetes cluster from others that share the NATS account. Messages carry it, and those of
	// another cluster are dropped. If it is empty, the client marks no message and drops none.
	Cluster string
	// Lost, if set, is called when this client fell behind and messages were dropped.
	Lost func()
}

// Bus is a client of NATS that keeps trying to connect. While it is down, it drops the messages that it is given.
type Bus struct {
	options Options
	// current is nil until a server has answered.
	current atomic.Pointer[connection]
	// header is on every message that is sent, and is never changed.
	header            nats.Header
	fromOtherClusters atomic.Uint64
	otherClusterLog   rate.Sometimes

	mu            sync.Mutex
	subscriptions []subscription
	// target is the server to connect to. next is a connection to it that will replace current once it works.
	target *destination
	next   *connection
	closed bool
}

type subscription struct {
	subject string
	receive func(*connection, *nats.Msg)
}

// New returns a bus that is down until Use tells it where to connect.
func New(o Options) *Bus {
	b := &Bus{options: o, otherClusterLog: rate.Sometimes{Interval: logInterval}}
	if o.Cluster != "" {
		b.header = nats.Header{clusterHeader: {o.Cluster}}
	}
	return b
}

// Connect is New and Use, for a server and a password that do not change.
func Connect(o Options) (*Bus, error) {
	b, access := New(o), Access{URL: o.URL}
	if o.Credentials != nil {
		access.Username, access.Password = o.Credentials()
	}
	return b, b.Use(access)
}

// Use connects, and keeps trying until a server accepts. The previous connection, if any, is used until then.
// Use fails only on a bad value, and then changes nothing.
func (b *Bus) Use(access Access) error {
	target, err := access.destination()
	if err != nil {
		return err
	}
	return b.connectTo(target)
}

// Connected reports whether messages can be sent now. A server that refuses load reports counts as down.
// PublishLoad keeps trying meanwhile, which is how the bus learns that they are allowed again.
func (b *Bus) Connected() bool {
	c := b.current.Load()
	return c.isUp() && !c.refusals.active(time.Now())
}

// Close sends what is pending, such as a goodbye, and disconnects.
func (b *Bus) Close() {
	b.mu.Lock()
	b.closed = true
	b.next.retire()
	c := b.current.Swap(nil)
	b.mu.Unlock()
	if c.isUp() {
		b.logSendError(c.conn.FlushTimeout(ioTimeout))
	}
	if c != nil {
		c.retire()
		c.conn.Close()
	}
}

// PublishLoad sends a batch, or drops it while NATS is away.
func (b *Bus) PublishLoad(batch collector.Batch) {
	messages, err := batch.Encode()
	b.logSendError(err)
	for _, message := range messages {
		b.publish(loadSubject, message)
	}
}

// SubscribeLoad calls receive with each batch, one at a time, and malformed with each message or report that it drops.
// While the bus changes connections, a batch may come twice.
func (b *Bus) SubscribeLoad(receive func(collector.Batch), malformed func(error)) error {
	return b.subscribe(loadSubject, func(_ *connection, message *nats.Msg) {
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
}

// listen calls receive with each message that decodes, one at a time and from one connection at a time.
func listen[T any](b *Bus, subject string, decode func([]byte) (T, error), receive func(message T, reply string)) error {
	return b.subscribe(subject, func(from *connection, message *nats.Msg) {
		if from != b.current.Load() {
			return
		}
		if decoded, err := decode(message.Data); !b.dropped(err) {
			receive(decoded, message.Reply)
		}
	})
}

// subscribe adds a subscription to the current connection and to all later ones.
func (b *Bus) subscribe(subject string, receive func(*connection, *nats.Msg)) error {
	var oneAtATime sync.Mutex
	s := subscription{subject, func(from *connection, message *nats.Msg) {
		if !b.admit(message) {
			return
		}
		oneAtATime.Lock()
		defer oneAtATime.Unlock()
		receive(from, message)
	}}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.subscriptions = append(b.subscriptions, s)
	if c := b.current.Load(); c != nil && !c.conn.IsClosed() {
		if err := c.subscribeMissing(b.subscriptions); err != nil {
			return fmt.Errorf("subscribe to %s: %w", subject, err)
		}
	}
	return nil
}

func (b *Bus) send(subject string, message interface{ Encode() ([]byte, error) }) {
	data, err := message.Encode()
	if b.logSendError(err); err == nil {
		b.publish(subject, data)
	}
}

// dropped logs a decoding error, and reports whether there was one.
func (b *Bus) dropped(err error) bool {
	if err != nil {
		b.options.Logger.Warnw("Dropped a malformed message", zap.Error(err))
	}
	return err != nil
}

func (b *Bus) publish(subject string, message []byte) {
	if c := b.current.Load(); c.isUp() {
		b.logSendError(b.publishOn(c, subject, "", message))
	}
}

func (b *Bus) logSendError(err error) {
	if err != nil {
		b.options.Logger.Warnw("Could not send to NATS", zap.Error(err))
	}
}
