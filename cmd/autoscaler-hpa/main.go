// Command autoscaler-hpa takes the place of Knative's, which serves the hpa class.
package main

import (
	"knative.dev/pkg/injection/sharedmain"

	"github.com/swell/swell/autoscaler/reconciler/hpa"
	"github.com/swell/swell/cmd/internal/defaults"
)

func main() {
	defaults.Apply()
	// The name is the stock component's, since its leases and its log level go by it.
	sharedmain.Main("hpaautoscaler", hpa.NewController)
}
