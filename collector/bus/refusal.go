package bus

import (
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/swell/swell/collector"
)

const (
	// publishRefusalLifetime spans two regular batches. NATS answers each refused batch with an error and an accepted
	// one with nothing, so silence for this long means that publishing is allowed again.
	publishRefusalLifetime = 5 * collector.Interval / 2
	// resubscribeWait is the time after which a new connection tries a refused subscription again.
	resubscribeWait = 5 * time.Second
)

// refusals records that the server's permissions keep load reports off a connection that is otherwise up.
type refusals struct {
	lastPublish atomic.Pointer[time.Time]
	// subscription stays set, since the server forgets a subscription that it has refused.
	subscription atomic.Bool
}

// record takes a permission error, and reports whether it is the first refusal to subscribe to the subject.
func (r *refusals) record(err error, subject string, now time.Time) (resubscribe bool) {
	// Only the error's text says what was refused.
	if strings.Contains(err.Error(), "Publish to "+strconv.Quote(subject)) {
		r.lastPublish.Store(&now)
	}
	return strings.Contains(err.Error(), "Subscription to "+strconv.Quote(subject)) && !r.subscription.Swap(true)
}

func (r *refusals) active(now time.Time) bool {
	last := r.lastPublish.Load()
	return r.subscription.Load() || last != nil && now.Sub(*last) < publishRefusalLifetime
}
