package intake_test

import (
	"fmt"
	"time"

	"github.com/swell/swell/collector"
	"github.com/swell/swell/collector/intake"
)

// A batch of running totals becomes the averages that Knative's autoscaler expects.
func ExampleSender_Stats() {
	start := time.Now()
	meter := collector.NewMeter("activator-0", start)
	request := meter.Begin(collector.Key{Namespace: "default", Name: "hello"}, start, true)
	request.End(start.Add(250 * time.Millisecond))

	var sender intake.Sender // Stats needs no connection.
	for _, stat := range sender.Stats(meter.Regular(start.Add(time.Second))) {
		fmt.Printf("%+v\n", intake.Sample(stat))
	}
	// Output: {Source:activator-0 Key:default/hello Concurrency:0.25 RPS:1}
}
