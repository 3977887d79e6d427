// Package defaults replaces those defaults of Swell's libraries that do not suit it.
//
// The libraries read them only from the environment. They are set in code and not
// in the manifests, since the Knative Operator takes Swell's images without its manifests.
package defaults

import (
	"os"

	"knative.dev/pkg/version"
)

// MinKubernetes is the oldest release of Kubernetes that Swell runs on.
const MinKubernetes = "v1.32.0"

// Apply must come before the Kubernetes version is checked and before metrics are set up. A value that the user has set stays.
func Apply() {
	for name, value := range map[string]string{
		version.KubernetesMinVersionKey: MinKubernetes,
		// Unless this is 0, OpenTelemetry merges all series of a metric beyond the first 2,000 into one.
		"OTEL_GO_X_CARDINALITY_LIMIT": "0",
	} {
		if os.Getenv(name) == "" {
			_ = os.Setenv(name, value) // It fails only for a malformed name.
		}
	}
}
