package simulator_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/swell/swell/autoscaler/simulator"
	"github.com/swell/swell/autoscaler/simulator/traffic"
	"github.com/swell/swell/config/settings"
)

// With the default settings, the load rises from 50 to 300 requests in flight after a minute.
func ExampleRun() {
	result, err := simulator.Run(context.Background(), simulator.Options{
		Load:    []traffic.Level{{Concurrency: 50}, {At: time.Minute, Concurrency: 300}, {At: 2 * time.Minute, Concurrency: 300}},
		Phases:  []simulator.Phase{{Settings: settings.Resolve(settings.Cluster{}, settings.Annotations{}, 0)}},
		Startup: 5 * time.Second,
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("pods at the start:", result.Timeline[0].Replicas)
	fmt.Println("pods at the peak:", result.PeakPods)
	// Output:
	// pods at the start: 1
	// pods at the peak: 5
}
