// Package election decides which autoscaler replica may write. A term is the time for which one replica holds a lease.
//
// It adds three things to client-go's elector, so that two replicas never write at once and a hand-over is quick:
//
//   - Work runs with a context that ends with the term in which it began.
//   - A holder gives its lease up only after that work has ended.
//   - A lease that another Swell replica has given up is taken at once, not at the next poll.
package election

import (
	"context"
	"fmt"
	"sync"
	"time"

	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// handOver is how long a holder that stops waits for its work, and then for the API server.
const handOver = time.Second

// Timings are those of client-go's elector.
type Timings struct {
	Lease, Renew, Retry time.Duration
}

// Default replaces a holder that has crashed within 10 s, or within 19 s if the watch is down.
var Default = Timings{Lease: 10 * time.Second, Renew: 7 * time.Second, Retry: 2 * time.Second}

// Lease is one candidate's view of one lease. It is safe for concurrent use.
type Lease struct {
	lock    *timedLock
	elector *leaderelection.LeaderElector
	// won receives each term's context from the elector. freed signals that the lease was given up or has expired.
	won   chan context.Context
	freed chan struct{}

	mu     sync.Mutex
	term   *term
	holder string
	expiry *time.Timer
}

type term struct {
	ctx  context.Context
	work sync.WaitGroup
}

// NewLease fails if the timings contradict each other.
func NewLease(lock resourcelock.Interface, timings Timings) (*Lease, error) {
	// The lease records whole seconds. A tenth of it is left for a write on its way.
	lasts := timings.Lease.Truncate(time.Second) * 9 / 10
	if lasts <= timings.Retry {
		return nil, fmt.Errorf("a lease of %v is too short to be renewed every %v", timings.Lease, timings.Retry)
	}
	l := &Lease{lock: &timedLock{Interface: lock, lasts: lasts}, won: make(chan context.Context), freed: make(chan struct{}, 1)}
	var err error
	// ReleaseOnCancel would give the lease up before the term ends, and even if it has passed to another.
	l.elector, err = leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock: l.lock, LeaseDuration: timings.Lease, RenewDeadline: timings.Renew, RetryPeriod: timings.Retry,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(ctx context.Context) {
				select {
				case l.won <- ctx:
				case <-ctx.Done():
				}
			},
			OnStoppedLeading: func() {},
		},
	})
	return l, err
}

// Observe records a state of the lease that a watch shows; without it, a candidate only polls. It lets a standby
// see the lease expire before a replica that started later does, so the replica with the history wins.
func (l *Lease) Observe(record resourcelock.LeaderElectionRecord) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.holder = record.HolderIdentity
	if l.expiry != nil {
		l.expiry.Stop()
	}
	if l.holder != l.lock.Identity() {
		l.expiry = time.AfterFunc(time.Until(l.lock.see(record)), func() {
			select {
			case l.freed <- struct{}{}:
			default:
			}
		})
	}
}

// Holder returns the identity last observed, and whether this candidate is in a term.
func (l *Lease) Holder() (identity string, held bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.holder, l.held()
}

func (l *Lease) held() bool { return l.term != nil && l.term.ctx.Err() == nil && l.lock.left() > 0 }

// Do runs work with a context that ends with the term. Outside of a term, it has ended already.
func (l *Lease) Do(ctx context.Context, work func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	l.mu.Lock()
	if t := l.term; l.held() {
		t.work.Add(1)
		defer t.work.Done()
		defer context.AfterFunc(t.ctx, cancel)()
	} else {
		cancel()
	}
	l.mu.Unlock()
	return work(ctx)
}

// Run competes until ctx ends, and then gives the lease up. It calls begin and end, one at a time, around each term.
func (l *Lease) Run(ctx context.Context, begin func(term context.Context), end func()) {
	// A lease that is already in our name was left by a crash. Free it and wait, so that a standby with history can take it.
	if l.lock.release(ctx) {
		time.Sleep(handOver)
	}
	for ctx.Err() == nil {
		// Each attempt starts with a look at the lease. The elector remembers since when that has been the same.
		attempt, cancel := context.WithCancel(context.WithoutCancel(ctx))
		var running sync.WaitGroup
		running.Go(func() {
			defer cancel()
			l.elector.Run(attempt)
		})
		select {
		case won := <-l.won:
			l.serve(ctx, won, begin, end)
		case <-l.freed:
		case <-attempt.Done():
		case <-ctx.Done():
		}
		cancel()
		running.Wait()
	}
	l.lock.release(ctx)
}

// serve runs one term, and returns when the term and all its work have ended.
func (l *Lease) serve(stopping, won context.Context, begin func(context.Context), end func()) {
	ctx, cancel := context.WithCancel(won)
	defer cancel()
	t := &term{ctx: ctx}
	l.enter(t)
	begin(ctx)
	for l.lock.left() > 0 && ctx.Err() == nil && stopping.Err() == nil {
		select {
		case <-time.After(l.lock.left()):
		case <-ctx.Done():
		case <-stopping.Done():
		}
	}
	l.enter(nil)
	// A cancelled write may still be applied, so let writes finish while the lease lasts.
	cutOff := time.AfterFunc(min(handOver, l.lock.left()), cancel)
	end()
	t.work.Wait()
	if !cutOff.Stop() && stopping.Err() != nil {
		time.Sleep(handOver) // Give a cancelled write time to land before the successor begins.
	}
}

func (l *Lease) enter(t *term) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.term = t
}
