package bus_test

import (
	"fmt"
	"log"
	"time"

	"go.uber.org/zap"

	"github.com/swell/swell/collector"
	"github.com/swell/swell/collector/bus"
)

// A meter's batch travels through a NATS server in the same process.
func Example() {
	must := func(err error) {
		if err != nil {
			log.Panic(err)
		}
	}
	server, err := bus.StartEmbedded()
	must(err)
	defer server.Close()
	client, err := server.Connect(bus.Options{Name: "example", Logger: zap.NewNop().Sugar()})
	must(err)
	defer client.Close()
	received := make(chan collector.Batch, 1)
	must(client.SubscribeLoad(func(batch collector.Batch) { received <- batch }, must))

	meter := collector.NewMeter("activator-0", time.Now())
	meter.Begin(collector.Key{Namespace: "default", Name: "hello"}, time.Now(), false)
	client.PublishLoad(meter.Regular(time.Now()))

	batch := <-received
	fmt.Println(batch.Source, "has", batch.Reports[0].Waiting, "request waiting for", batch.Reports[0].Key)
	// Output: activator-0 has 1 request waiting for default/hello
}
