package election

import (
	"context"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// timedLock counts a hold from when its renewal was sent. The elector counts from the answer, which may have been slow.
type timedLock struct {
	resourcelock.Interface
	// lasts is less than the others wait.
	lasts   time.Duration
	renewed atomic.Pointer[time.Time]
}

func (l *timedLock) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	sent := time.Now()
	return l.note(sent, l.Interface.Create(ctx, record))
}

func (l *timedLock) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	sent := time.Now()
	return l.note(sent, l.Interface.Update(ctx, record))
}

func (l *timedLock) note(sent time.Time, err error) error {
	if err == nil {
		l.renewed.Store(&sent)
	}
	return err
}

func (l *timedLock) left() time.Duration {
	if renewed := l.renewed.Load(); renewed != nil {
		return l.lasts - time.Since(*renewed)
	}
	return 0
}

// release frees the lease if it is ours, and reports whether it did. Otherwise it expires.
func (l *timedLock) release(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), handOver)
	defer cancel()
	record, _, err := l.Get(ctx)
	if err != nil || record.HolderIdentity != l.Identity() {
		return false
	}
	now := metav1.Now()
	free := resourcelock.LeaderElectionRecord{LeaseDurationSeconds: 1, AcquireTime: now, RenewTime: now, LeaderTransitions: record.LeaderTransitions}
	return l.Interface.Update(ctx, free) == nil
}
