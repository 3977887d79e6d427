package election

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

func TestAStandbyTakesALeaseTheMomentThatItIsFree(t *testing.T) {
	const lastChange = 3 * time.Second
	for holder, want := range map[string]time.Duration{"lost": lastChange + Default.Lease, "": lastChange} {
		synctest.Test(t, func(t *testing.T) {
			lock := &soleLock{}
			lease, err := NewLease(lock, Default)
			if err != nil {
				t.Fatal(err)
			}
			write := func(holder string) {
				record := resourcelock.LeaderElectionRecord{HolderIdentity: holder, RenewTime: metav1.Now(), LeaseDurationSeconds: int(Default.Lease.Seconds())}
				_ = lock.Update(t.Context(), record)
				lease.Observe(record)
			}
			write("lost")
			time.AfterFunc(lastChange, func() { write(holder) })
			ctx, stop := context.WithCancel(t.Context())
			began := time.Now()
			lease.Run(ctx, func(context.Context) {
				if got := time.Since(began); got != want {
					t.Errorf("with the holder %q, the term began after %v, want %v", holder, got, want)
				}
				stop()
			}, func() {})
		})
	}
}
