// Command autoscaler-hpa replaces Knative's component of that name. It gives each revision of the hpa class a HorizontalPodAutoscaler.
package main

import (
	"knative.dev/pkg/injection/sharedmain"

	"github.com/swell/swell/autoscaler/reconciler/hpa"
	"github.com/swell/swell/cmd/internal/defaults"
)

func main() {
	defaults.Apply()
	// The name is the stock component's, since its leases and its log level are named after it.
	sharedmain.Main("hpaautoscaler", hpa.NewController)
}
