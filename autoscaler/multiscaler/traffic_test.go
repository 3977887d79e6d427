package multiscaler

import (
	"testing"
	"time"

	"github.com/swell/swell/collector"
)

func TestARequestThatIsReportedBothWaysIsCountedOnce(t *testing.T) {
	w := newWorld(t)
	timed, untimed := 0.0, 0.0
	w.OnTraffic(func(traffic Traffic) {
		if traffic.Timed {
			timed += traffic.Timings.Waits.Count()
		} else {
			untimed += traffic.Arrivals
		}
	})
	meter := collector.NewMeter("swell", w.now)
	for second := range 10 {
		now := w.now.Add(time.Duration(second+1) * time.Second)
		request := meter.Begin(key, now.Add(-time.Millisecond), true)
		request.End(now)
		// NATS is down for some seconds.
		if batch := meter.Regular(now); second < 3 || second > 6 {
			w.Receive(batch, now)
			w.Receive(batch, now)
		}
		w.ReceiveSample(collector.Sample{Source: "swell", Key: key, RPS: 1}, now)
		w.ReceiveSample(collector.Sample{Source: "stock", Key: key, RPS: 2}, now)
	}
	if timed != 10 || untimed != 20 {
		t.Errorf("got %v timed and %v untimed requests, want 10 and 20", timed, untimed)
	}
}
