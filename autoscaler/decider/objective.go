package decider

import (
	"fmt"
	"math"
	"strconv"
	"time"
)

// Objective says how many requests must be served within a time. The zero value is no objective.
type Objective struct {
	// Percentile is the percentage of requests that must be in time, such as 99.
	Percentile float64
	// Latency says that the time runs until the answer is complete. Otherwise it runs until the request gets a slot on a pod.
	Latency bool
	Within  time.Duration
}

// IsSet reports whether there is an objective.
func (o Objective) IsSet() bool { return o.Within > 0 }

// LateShare is the share of requests, from 0 to 1, that may be late. It is rounded, so that p99.9 allows exactly 1 in 1,000.
func (o Objective) LateShare() float64 { return math.Round((100-o.Percentile)*1e9) / 1e11 }

// String gives the objective as users write it, such as "p99 wait 1s".
func (o Objective) String() string {
	measure := "wait"
	if o.Latency {
		measure = "latency"
	}
	return fmt.Sprintf("p%s %s %v", strconv.FormatFloat(o.Percentile, 'f', -1, 64), measure, o.Within)
}
