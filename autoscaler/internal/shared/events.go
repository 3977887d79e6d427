package shared

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/record"
	kubeclient "knative.dev/pkg/client/injection/kube/client"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/logging"
)

// An object gets eventBurst Events of a type, and then eventRate a second. Kubernetes'
// own one in five minutes would leave a revision silent for long after a paced move.
const eventBurst, eventRate = 25, 0.1

// eventMemory is how many objects and Events are remembered for that. Those of deleted revisions leave only when it is full.
const eventMemory = 512

// WithRecorder returns a context whose Events are Swell's.
func WithRecorder(ctx context.Context) context.Context {
	broadcaster := record.NewBroadcaster(record.WithContext(ctx),
		record.WithCorrelatorOptions(record.CorrelatorOptions{BurstSize: eventBurst, QPS: eventRate, LRUCacheSize: eventMemory}))
	broadcaster.StartRecordingToSink(&typedcorev1.EventSinkImpl{Interface: kubeclient.Get(ctx).CoreV1().Events("")})
	return controller.WithEventRecorder(ctx, broadcaster.NewRecorder(scheme.Scheme, corev1.EventSource{Component: "swell"}))
}

// Warning is the reason and message of a Warning Event.
type Warning struct {
	Reason, Message string
}

// Warned holds the warnings of one object that still apply and have had their Event.
type Warned []Warning

// Warn takes all the warnings that apply, and emits each once for as long as it does.
func (w *Warned) Warn(ctx context.Context, object runtime.Object, warnings []Warning) {
	for _, warning := range warnings {
		if !slices.Contains(*w, warning) {
			logging.FromContext(ctx).Warn(warning.Message)
			controller.GetEventRecorder(ctx).Event(object, corev1.EventTypeWarning, warning.Reason, warning.Message)
		}
	}
	*w = warnings
}
