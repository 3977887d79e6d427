// Command autoscaler-hpa takes the place of Knative's, which serves the hpa class.
package main

import (
	"knative.dev/pkg/injection/sharedmain"

	"github.com/swell/swell/autoscaler/reconciler/hpa"
)

// The name is the stock component's, since its leases and its log level go by it.
func main() { sharedmain.Main("hpaautoscaler", hpa.NewController) }
