package election

import (
	"context"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

const (
	// lengthWhenDone, in seconds, marks a lease that Swell gave up after its work had ended. client-go writes 1 instead.
	lengthWhenDone = 2
	// stragglers is how long Knative's reconciles may go on after it has given its lease up.
	stragglers = 2 * time.Second
)

// abandoned reports whether client-go gave the lease up, in which case its holder may still be writing.
func abandoned(record *resourcelock.LeaderElectionRecord) bool {
	return record.HolderIdentity == "" && record.LeaseDurationSeconds == 1
}

// timedLock times a lease more exactly than client-go's elector. Our own term counts from when the renewal was sent,
// not from an answer that may have been slow. Another replica's counts from when a watch showed it, not from the next poll.
type timedLock struct {
	resourcelock.Interface
	// lasts is how long we trust a renewal. It is shorter than the time that other candidates wait.
	lasts   time.Duration
	renewed atomic.Pointer[time.Time]
	seen    atomic.Pointer[sighting]
}

type sighting struct {
	record resourcelock.LeaderElectionRecord
	ends   time.Time
}

func (s *sighting) shows(record *resourcelock.LeaderElectionRecord) bool {
	return s != nil && s.record.HolderIdentity == record.HolderIdentity && s.record.RenewTime.Equal(&record.RenewTime)
}

// see notes another replica's record, and returns when its term ends unless it is renewed.
func (l *timedLock) see(record resourcelock.LeaderElectionRecord) time.Time {
	if !l.seen.Load().shows(&record) {
		ends := time.Now()
		if record.HolderIdentity != "" {
			ends = ends.Add(time.Duration(record.LeaseDurationSeconds) * time.Second)
		} else if abandoned(&record) {
			ends = ends.Add(stragglers)
		}
		l.seen.Store(&sighting{record, ends})
	}
	return l.seen.Load().ends
}

// Get shows a lease as free once it has gone unrenewed for its length, and as held while Knative's last writes may be on their way.
func (l *timedLock) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	record, raw, err := l.Interface.Get(ctx)
	if err == nil && abandoned(record) && time.Now().Before(l.see(*record)) {
		record.HolderIdentity, record.LeaseDurationSeconds = "stragglers", int(2*stragglers/time.Second)
	} else if seen := l.seen.Load(); err == nil && seen.shows(record) && !time.Now().Before(seen.ends) {
		record.HolderIdentity = ""
	}
	return record, raw, err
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
	free := resourcelock.LeaderElectionRecord{LeaseDurationSeconds: lengthWhenDone, AcquireTime: now, RenewTime: now, LeaderTransitions: record.LeaderTransitions}
	return l.Interface.Update(ctx, free) == nil
}
