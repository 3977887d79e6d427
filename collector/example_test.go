package collector_test

import (
	"fmt"
	"time"

	"github.com/swell/swell/collector"
)

// Two reports give the exact load between them, even if those in between are lost.
func Example() {
	key, start := collector.Key{Namespace: "default", Name: "hello"}, time.Now()
	at := func(seconds int) time.Time { return start.Add(time.Duration(seconds) * time.Second) }
	meter := collector.NewMeter("activator-0", start)

	meter.Begin(key, at(0), true)
	first := meter.Regular(at(1))
	short := meter.Begin(key, at(1), true)
	short.End(at(2))
	meter.Regular(at(2)) // This batch is lost.
	last := meter.Regular(at(3))

	added, elapsed := last.Reports[0].Minus(first.Reports[0].Totals), last.Elapsed-first.Elapsed
	fmt.Printf("%v requests in flight on average over %v\n", added.RequestSeconds()/elapsed.Seconds(), elapsed)
	// Output: 1.5 requests in flight on average over 2s
}
