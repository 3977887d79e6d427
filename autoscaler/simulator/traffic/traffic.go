// Package traffic reads what a simulation plays: a load as levels, or a trace of requests.
package traffic

import "time"

// Trace is the requests of one or more services, on one clock.
type Trace struct {
	// Services are in the order of their names, and each has a request.
	Services []Service
	// Notes say what was modelled or assumed, for whoever reads the figures.
	Notes []string
}

// Service has no name in a trace without such a column.
type Service struct {
	Name string
	// Requests are in the order of arrival.
	Requests []Request
}

// Request takes its duration on a pod that runs nothing else.
type Request struct {
	Arrival, Duration time.Duration
	// Ignored says that its path is one of ignore-paths.
	Ignored bool
}
