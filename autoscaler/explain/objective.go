package explain

import "time"

// Objective is how a revision's latency objective is being met.
type Objective struct {
	// Objective is as users write it, such as "p99 wait 1s".
	Objective        string  `json:"objective"`
	AllowedLateShare float64 `json:"allowedLateShare"`
	// Requests is how many were timed in the last OverSeconds, and Late how many of those missed the objective's time.
	Requests    float64 `json:"requests"`
	Late        float64 `json:"late"`
	OverSeconds float64 `json:"overSeconds"`
	// Rule is the rule in force, in one sentence.
	Rule string `json:"rule"`
	// Unmet says why more pods cannot meet the objective, if they cannot.
	Unmet string `json:"unmet,omitempty"`
	// Pod says how a pod slows down under load, if it does.
	Pod string `json:"pod,omitempty"`
	// Burst is the next burst that a pattern predicts.
	Burst *Burst `json:"burst,omitempty"`
	// Costs are for a looser objective, this one and a stricter one, in that order. They come from a replay of the recent traffic.
	Costs []ObjectiveCost `json:"costs,omitempty"`
}

// Burst is a rise of the load that has been coming by the clock.
type Burst struct {
	At            time.Time `json:"at"`
	PeriodSeconds float64   `json:"periodSeconds"`
	// Load is in in-flight requests.
	Load float64 `json:"load"`
}

// ObjectiveCost is what an objective would have cost.
type ObjectiveCost struct {
	Objective string `json:"objective"`
	// Pods is the average number of pods.
	Pods float64 `json:"pods"`
	// Missed says that no affordable rule would have met it. Pods is then that of the nearest.
	Missed bool `json:"missed,omitempty"`
}
