package decider_test

import (
	"fmt"
	"time"

	"github.com/swell/swell/autoscaler/decider"
)

func Example() {
	in := decider.Input{
		Spec: decider.Spec{
			Policy: decider.Responsive, Metric: decider.Concurrency, Target: 10, Capacity: 10,
			StableWindow: time.Minute, PanicWindow: 6 * time.Second, PanicThreshold: 2,
			MaxUpRate: 1000, MaxDownRate: 2, MaxScale: 8,
		},
		Replicas: 2, Ready: 2, Now: time.Unix(0, 0),
	}
	revision := decider.New(in, in.Replicas)

	// A report between two ticks shows a surge.
	in.Load = decider.Load{Stable: 20, Panic: 20, Surge: 95}
	decision := revision.React(in)
	fmt.Println(decision.Count, "replicas:", decision.Reason())
	// Output: 8 replicas: concurrency 20 over 1m0s at target 10 wants 2; a surge to 95 requests asks for 10; max-scale allows 8
}
