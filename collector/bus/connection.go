package bus

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"go.uber.org/zap"
	"golang.org/x/time/rate"
)

const (
	// With two pings unanswered, a dead connection is noticed within three seconds.
	pingInterval = time.Second
	maxPingsOut  = 2
	retryWait    = 250 * time.Millisecond
	// ioTimeout bounds a dial too, so that a client soon moves on from a server that is gone.
	ioTimeout = time.Second
	// loginTimeout covers the TLS handshake and the login, which a distant server or its auth callout may take seconds for.
	loginTimeout = 5 * time.Second
	// logInterval is the least time between two log lines about a lasting problem.
	logInterval = 10 * time.Second
	// subscriptionOverlap keeps the old connection in use while the servers of a NATS cluster learn of the new one's subscriptions.
	subscriptionOverlap = 200 * time.Millisecond
	// closeDelay keeps a replaced connection open until its surveys have ended.
	closeDelay = time.Second
)

// connection is one NATS connection. It reconnects by itself, but always with the credentials that it began with.
type connection struct {
	conn     *nats.Conn
	subjects subjectMap
	refusals refusals
	// up mirrors conn.IsConnected, which blocks for as long as a reconnect is dialling.
	up atomic.Bool
	// opened is closed when a server first accepts the connection. lifetime ends when the bus gives the connection up.
	opened   chan struct{}
	lifetime context.Context
	cancel   context.CancelFunc
	// subscribed has one entry for each of the bus's subscriptions that has been made here, in order. The bus's lock guards it.
	subscribed []*nats.Subscription
}

func (c *connection) isUp() bool { return c != nil && c.up.Load() }

func (c *connection) retire() {
	if c != nil {
		c.cancel()
	}
}

// subscribeMissing makes the subscriptions that the connection does not have yet.
func (c *connection) subscribeMissing(subscriptions []subscription) error {
	for _, s := range subscriptions[len(c.subscribed):] {
		made, err := c.conn.Subscribe(c.subjects.of(s.subject), func(message *nats.Msg) { s.receive(c, message) })
		if err != nil {
			return err
		}
		c.subscribed = append(c.subscribed, made)
	}
	return nil
}

// connectTo opens a connection that replaces the current one once it works. A nil target means the previous target.
func (b *Bus) connectTo(target *destination) error {
	c := &connection{opened: make(chan struct{})}
	c.lifetime, c.cancel = context.WithCancel(context.Background())
	b.mu.Lock()
	if b.closed {
		b.mu.Unlock()
		return nil
	}
	if target != nil {
		b.target = target
	}
	b.next.retire()
	b.next, target = c, b.target
	b.mu.Unlock()

	var err error
	c.subjects = target.subjects
	if c.conn, err = nats.Connect("", append(b.commonOptions(c), target.options...)...); err != nil {
		return fmt.Errorf("connect to NATS: %w", err)
	}
	if c.conn.IsConnected() {
		c.up.Store(true) // The handler runs a moment later.
		b.adopt(c)
		return nil
	}
	go func() {
		select {
		case <-c.opened:
			b.adopt(c)
		case <-c.lifetime.Done():
			c.conn.Close()
		}
	}()
	return nil
}

// adopt makes c the current connection, unless a newer one has been started.
func (b *Bus) adopt(c *connection) {
	if b.current.Load().isUp() {
		b.mu.Lock()
		b.logSendError(c.subscribeMissing(b.subscriptions))
		b.mu.Unlock()
		b.logSendError(c.conn.FlushTimeout(ioTimeout))
		time.Sleep(subscriptionOverlap)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if c.lifetime.Err() != nil {
		go c.conn.Close()
		return
	}
	b.logSendError(c.subscribeMissing(b.subscriptions))
	b.next = nil
	if old := b.current.Swap(c); old != nil {
		old.retire()
		go func() {
			for _, s := range old.subscribed {
				_ = s.Drain() // It fails only if the connection is gone.
			}
			time.Sleep(closeDelay)
			old.up.Store(false)
			old.conn.Close()
		}()
	}
}

// commonOptions are the options that every connection has.
func (b *Bus) commonOptions(c *connection) []nats.Option {
	logger, opened := b.options.Logger, sync.OnceFunc(func() { close(c.opened) })
	connected := func(conn *nats.Conn) {
		c.up.Store(true)
		opened()
		logger.Infow("Connected to NATS", "server", conn.ConnectedServerName())
	}
	reconnect := func() {
		if c.lifetime.Err() == nil {
			b.logSendError(b.connectTo(nil))
		}
	}
	connectLog, refusalLog := &rate.Sometimes{Interval: logInterval}, &rate.Sometimes{Interval: logInterval}
	return []nats.Option{
		nats.Name(b.options.Name),
		nats.CustomInboxPrefix(c.subjects.of(answersPrefix)),
		nats.RetryOnFailedConnect(true),
		nats.MaxReconnects(-1),
		nats.IgnoreAuthErrorAbort(),
		nats.ReconnectWait(retryWait),
		nats.ReconnectJitter(retryWait/2, retryWait/2),
		nats.ReconnectBufSize(-1),
		nats.PingInterval(pingInterval),
		nats.MaxPingsOutstanding(maxPingsOut),
		nats.Dialer(&net.Dialer{Timeout: ioTimeout}),
		nats.Timeout(loginTimeout),
		nats.FlusherTimeout(ioTimeout),
		nats.NoCallbacksAfterClientClose(),
		nats.ConnectHandler(connected),
		nats.ReconnectHandler(connected),
		nats.LameDuckModeHandler(func(*nats.Conn) { go reconnect() }),
		// nats.go closes for good after an error from the server that it does not know.
		nats.ClosedHandler(func(*nats.Conn) { time.AfterFunc(retryWait, reconnect) }),
		nats.ReconnectErrHandler(func(_ *nats.Conn, err error) {
			connectLog.Do(func() { logger.Warnw("Cannot connect to NATS; will keep trying", zap.Error(err)) })
		}),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) {
			if c.up.Store(false); c.lifetime.Err() == nil {
				logger.Warnw("Lost the connection to NATS", zap.Error(err))
			}
		}),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			if errors.Is(err, nats.ErrAuthorization) && !c.isUp() {
				return // Each refused attempt comes here too.
			}
			if errors.Is(err, nats.ErrPermissionViolation) {
				if c.refusals.record(err, c.subjects.of(loadSubject), time.Now()) {
					time.AfterFunc(resubscribeWait, reconnect)
				}
				refusalLog.Do(func() {
					logger.Errorw("NATS refuses a subject; give this user the permissions in docs/nats.md", zap.Error(err))
				})
				return
			}
			logger.Warnw("NATS reported an error", zap.Error(err))
			if errors.Is(err, nats.ErrSlowConsumer) && b.options.Lost != nil {
				b.options.Lost()
			}
		}),
	}
}
