package kpa

import (
	"testing"
	"time"

	"github.com/swell/swell/autoscaler/internal/election"
)

func TestAUsersLeaseTimingsWin(t *testing.T) {
	for want, data := range map[election.Timings]map[string]string{
		election.Default: {"buckets": "3"},
		{Lease: 90 * time.Second, Renew: 40 * time.Second, Retry: 10 * time.Second}: {"buckets": "3", "leaseDuration": "90s"},
	} {
		if buckets, got, err := electionSettings(data); err != nil || buckets != 3 || got != want {
			t.Errorf("%s: got %d, %+v, %v; want 3, %+v", data, buckets, got, err, want)
		}
	}
}
