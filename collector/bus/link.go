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
	// overlap lets the other servers of a cluster learn of a new connection's subscriptions.
	overlap = 200 * time.Millisecond
	// afterlife lets the surveys of a replaced connection end.
	afterlife = time.Second
)

// link is one connection. It reconnects by itself, but with the credentials that it began with.
type link struct {
	conn     *nats.Conn
	subjects renaming
	refusals refusals
	// up mirrors conn.IsConnected, which blocks for as long as a reconnect is dialling.
	up atomic.Bool
	// opened is closed when a server first takes the connection, and wanted ends when the bus gives it up.
	opened chan struct{}
	wanted context.Context
	cancel context.CancelFunc
	// subscribed matches the start of the bus's subscriptions, under its lock.
	subscribed []*nats.Subscription
}

func (l *link) isUp() bool { return l != nil && l.up.Load() }

func (l *link) retire() {
	if l != nil {
		l.cancel()
	}
}

// follow makes those of the subscriptions that the link lacks.
func (l *link) follow(subscriptions []subscription) error {
	for _, s := range subscriptions[len(l.subscribed):] {
		made, err := l.conn.Subscribe(l.subjects.of(s.subject), func(message *nats.Msg) { s.receive(l, message) })
		if err != nil {
			return err
		}
		l.subscribed = append(l.subscribed, made)
	}
	return nil
}

// move opens a connection that replaces the current one once it works. With no way, it takes the last.
func (b *Bus) move(way *destination) error {
	l := &link{opened: make(chan struct{})}
	l.wanted, l.cancel = context.WithCancel(context.Background())
	b.mu.Lock()
	if b.closed {
		b.mu.Unlock()
		return nil
	}
	if way != nil {
		b.way = way
	}
	b.next.retire()
	b.next, way = l, b.way
	b.mu.Unlock()

	var err error
	l.subjects = way.subjects
	if l.conn, err = nats.Connect("", append(b.manners(l), way.options...)...); err != nil {
		return fmt.Errorf("connect to NATS: %w", err)
	}
	if l.conn.IsConnected() {
		l.up.Store(true) // The handler runs a moment later.
		b.adopt(l)
		return nil
	}
	go func() {
		select {
		case <-l.opened:
			b.adopt(l)
		case <-l.wanted.Done():
			l.conn.Close()
		}
	}()
	return nil
}

// adopt makes l the current connection, unless a later one is on its way.
func (b *Bus) adopt(l *link) {
	if b.current.Load().isUp() {
		b.mu.Lock()
		b.note(l.follow(b.subscriptions))
		b.mu.Unlock()
		b.note(l.conn.FlushTimeout(ioTimeout))
		time.Sleep(overlap)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if l.wanted.Err() != nil {
		go l.conn.Close()
		return
	}
	b.note(l.follow(b.subscriptions))
	b.next = nil
	if old := b.current.Swap(l); old != nil {
		old.retire()
		go func() {
			for _, s := range old.subscribed {
				_ = s.Drain() // It fails only if the connection is gone.
			}
			time.Sleep(afterlife)
			old.up.Store(false)
			old.conn.Close()
		}()
	}
}

// manners are the options that every connection has.
func (b *Bus) manners(l *link) []nats.Option {
	logger, opened := b.options.Logger, sync.OnceFunc(func() { close(l.opened) })
	connected := func(conn *nats.Conn) {
		l.up.Store(true)
		opened()
		logger.Infow("Connected to NATS", "server", conn.ConnectedServerName())
	}
	leave := func() {
		if l.wanted.Err() == nil {
			b.note(b.move(nil))
		}
	}
	sometimes, refusalLog := &rate.Sometimes{Interval: logInterval}, &rate.Sometimes{Interval: logInterval}
	return []nats.Option{
		nats.Name(b.options.Name),
		nats.CustomInboxPrefix(l.subjects.of(answersPrefix)),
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
		nats.LameDuckModeHandler(func(*nats.Conn) { go leave() }),
		// nats.go closes for good after an error from the server that it does not know.
		nats.ClosedHandler(func(*nats.Conn) { time.AfterFunc(retryWait, leave) }),
		nats.ReconnectErrHandler(func(_ *nats.Conn, err error) {
			sometimes.Do(func() { logger.Warnw("Cannot connect to NATS; will keep trying", zap.Error(err)) })
		}),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) {
			if l.up.Store(false); l.wanted.Err() == nil {
				logger.Warnw("Lost the connection to NATS", zap.Error(err))
			}
		}),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			if errors.Is(err, nats.ErrAuthorization) && !l.isUp() {
				return // Each refused attempt comes here too.
			}
			if errors.Is(err, nats.ErrPermissionViolation) {
				if l.refusals.record(err, l.subjects.of(loadSubject), time.Now()) {
					time.AfterFunc(resubscribeWait, leave)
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
