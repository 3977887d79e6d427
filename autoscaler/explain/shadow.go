package explain

import "time"

const (
	// ShadowService serves the routes of Service for a Swell that only watches, and ComparisonsPath.
	ShadowService = "swell-shadow:http"
	// ComparisonsPath answers with the Comparison of each valid claim's service.
	ComparisonsPath = "/v1/comparisons"
)

// Comparison is what all revisions of a service have cost since the shadow first saw one.
type Comparison struct {
	Namespace string    `json:"namespace"`
	Service   string    `json:"service"`
	Since     time.Time `json:"since"`
	// Seconds is how long it has been watched.
	Seconds float64 `json:"seconds"`
	Knative Cost    `json:"knative"`
	Swell   Cost    `json:"swell"`
	// UnseenSeconds is the time in which the load may have been higher than the pods showed: none was ready, all were full, or they did not answer.
	UnseenSeconds float64 `json:"unseenSeconds"`
	// ShortSeconds is the time in which Swell's ready pods were fewer than Knative's, and too few for the load.
	ShortSeconds float64 `json:"shortSeconds"`
}

// Cost counts a pod while it is asked for.
type Cost struct {
	PodSeconds float64 `json:"podSeconds"`
	PeakPods   int32   `json:"peakPods"`
	PodStarts  int64   `json:"podStarts"`
}
