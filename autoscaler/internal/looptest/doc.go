// Package looptest tests the whole control loop under faults, on a virtual clock. It has only tests.
//
// The meters, the codec, the scraper, the multiscalers, the reconcilers and the election are real, and each autoscaler
// is built by reconcile.New, as in production. The network, the API server, the work queue, the pods and the activators'
// dispatch are models. invariants_test.go says what must hold in every run.
//
// TestLoop draws the settings, requests and faults of each run from a seed:
//
//	go test ./autoscaler/internal/looptest -run 'TestLoop$' -seeds 0-9999
//	go test ./autoscaler/internal/looptest -run 'TestLoop$' -seeds 42 -v    # prints what happened
//
// Any new random draw changes what a seed does. So when a seed finds a bug, write the situation out in scenarios_test.go.
package looptest
