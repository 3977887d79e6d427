//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"testing"
	"time"
)

// TestSwap runs the shell command in SWAP, which installs Swell or takes it out, under load.
func TestSwap(t *testing.T) {
	script := os.Getenv("SWAP")
	if script == "" {
		t.Skip("SWAP is not set; see make e2e")
	}
	cold := deploy(t, "asleep", 0, "window=6s")
	proxied := deploy(t, "proxied", 0, append(tenEach, "target-burst-capacity=-1")...)
	direct := deploy(t, "direct", 0, append(tenEach, "target-burst-capacity=0")...)
	proxied.load(25)
	direct.load(25)
	// Stock Knative may overshoot, so only too few pods are wrong.
	enough := func() (bool, string) {
		first, _ := proxied.pods()
		second, _ := direct.pods()
		return first >= 3 && second >= 3, fmt.Sprintf("%d and %d pods", first, second)
	}
	eventually(t, "the cold service is at zero", cold.hasPods(0))
	eventually(t, "the busy ones have 3 pods", enough)

	swapped := make(chan error, 1)
	go func() { swapped <- runToEnd(t.Context(), "bash", "-euc", script) }()
	for len(swapped) == 0 {
		consistently(t, "3 pods during the swap", time.Second, enough)
	}
	check(t, <-swapped)
	// This outlasts the hand-over of the lease, the hold after it, and the old activator's drain.
	consistently(t, "3 pods after the swap", 70*time.Second, enough)
	cold.wake()
	eventually(t, "the holder is the only backend", holderIsTheOnlyBackend(t))
}
