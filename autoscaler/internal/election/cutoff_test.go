package election

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// soleLock has one candidate, and notes when that gave the lease up.
type soleLock struct {
	resourcelock.Interface
	mu       sync.Mutex
	record   resourcelock.LeaderElectionRecord
	released time.Time
}

func (*soleLock) Identity() string   { return "a" }
func (*soleLock) Describe() string   { return "lease" }
func (*soleLock) RecordEvent(string) {}

func (l *soleLock) Get(context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return new(l.record), []byte(l.record.HolderIdentity + l.record.RenewTime.String()), nil
}

func (l *soleLock) Update(_ context.Context, record resourcelock.LeaderElectionRecord) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.record = record; record.HolderIdentity == "" {
		l.released = time.Now()
	}
	return nil
}

func TestALeaseOutlastsAWriteThatWasCutOff(t *testing.T) {
	for takes, want := range map[time.Duration]time.Duration{handOver / 2: handOver / 2, time.Minute: 2 * handOver} {
		synctest.Test(t, func(t *testing.T) {
			lock := &soleLock{}
			lease, err := NewLease(lock, Default)
			if err != nil {
				t.Fatal(err)
			}
			ctx, stop := context.WithCancel(t.Context())
			work := func(ctx context.Context) error {
				stop()
				select {
				case <-time.After(takes):
				case <-ctx.Done():
				}
				return ctx.Err()
			}
			began := time.Now()
			lease.Run(ctx, func(context.Context) { go func() { _ = lease.Do(t.Context(), work) }() }, func() {})
			if got := lock.released.Sub(began); got != want {
				t.Errorf("with work of %v, the lease was given up after %v, want %v", takes, got, want)
			}
		})
	}
}

func TestALeaseThatKnativeGaveUpIsLeftForItsLastWrites(t *testing.T) {
	for length, want := range map[int]time.Duration{1: stragglers, lengthWhenDone: 0} {
		synctest.Test(t, func(t *testing.T) {
			lock := &soleLock{record: resourcelock.LeaderElectionRecord{LeaseDurationSeconds: length}}
			lease, err := NewLease(lock, Default)
			if err != nil {
				t.Fatal(err)
			}
			ctx, stop := context.WithCancel(t.Context())
			freed, got := time.Now(), time.Duration(-1)
			lease.Observe(lock.record)
			lease.Run(ctx, func(context.Context) { got = time.Since(freed); stop() }, func() {})
			if got != want {
				t.Errorf("given up with a length of %d s, it was taken after %v, want %v", length, got, want)
			}
		})
	}
}
