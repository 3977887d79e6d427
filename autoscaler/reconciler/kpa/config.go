package kpa

import (
	"context"
	"sync"
	"time"

	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"
	"knative.dev/pkg/configmap"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/logging"
	asconfig "knative.dev/serving/pkg/autoscaler/config"
	"knative.dev/serving/pkg/deployment"

	"github.com/swell/swell/config/settings"
)

// config holds the last good content of the ConfigMaps. Unlike Knative's store, it starts on a bad one too.
type config struct {
	mu      sync.Mutex
	current configValues
}

type configValues struct {
	settings         settings.Cluster
	progressDeadline time.Duration
}

func newConfig() *config {
	return &config{current: configValues{progressDeadline: deployment.ProgressDeadlineDefault}}
}

func (c *config) load() configValues {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.current
}

// watch calls changed after each update.
func (c *config) watch(ctx context.Context, watcher configmap.Watcher, changed func()) {
	after := func(*corev1.ConfigMap) { changed() }
	watcher.Watch(asconfig.ConfigName, func(cm *corev1.ConfigMap) { c.setAutoscaler(ctx, cm) }, after)
	watcher.Watch(deployment.ConfigName, func(cm *corev1.ConfigMap) { c.setDeployment(ctx, cm) }, after)
}

func (c *config) setAutoscaler(ctx context.Context, cm *corev1.ConfigMap) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var problems []settings.Problem
	c.current.settings, problems = c.current.settings.Update(cm.Data)
	for _, problem := range problems {
		w := invalidSetting(problem)
		logging.FromContext(ctx).Warnw(w.message, zap.String("configMap", cm.Name))
		controller.GetEventRecorder(ctx).Event(cm, corev1.EventTypeWarning, w.reason, w.message)
	}
}

func (c *config) setDeployment(ctx context.Context, cm *corev1.ConfigMap) {
	parsed, err := deployment.NewConfigFromConfigMap(cm)
	if err != nil {
		logging.FromContext(ctx).Warnw("Keeping the last good progress deadline", zap.String("configMap", cm.Name), zap.Error(err))
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.current.progressDeadline = parsed.ProgressDeadline
}
