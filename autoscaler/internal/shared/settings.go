package shared

import (
	"maps"
	"sync/atomic"

	"github.com/swell/swell/config/settings"
)

// Config holds the last good content of config-autoscaler. Unlike Knative's store, it also starts if the ConfigMap is invalid.
// The zero value is the defaults.
type Config struct {
	current atomic.Pointer[settings.Cluster]
}

// Set takes the ConfigMap's data, and returns what is wrong with it. Calls must not overlap.
func (c *Config) Set(data map[string]string) []Warning {
	next, problems := c.load().Update(data)
	c.current.Store(&next)
	return warningsOf(problems, next.Warnings())
}

// ClusterPace is the pods that all revisions together may add in a second.
func (c *Config) ClusterPace() float64 {
	return settings.Resolve(*c.load(), settings.Annotations{}, 0).Spec.ClusterPace
}

func (c *Config) load() *settings.Cluster {
	if current := c.current.Load(); current != nil {
		return current
	}
	return &defaults
}

var defaults settings.Cluster

// Settings are the last good ones of a revision. The zero value has read none.
type Settings struct {
	Cluster     *settings.Cluster
	Annotations settings.Annotations
	Warnings    []Warning

	read map[string]string
}

// Update reads the annotations and the ConfigMap again if either has changed, and reports whether one had.
func (s *Settings) Update(config *Config, annotations map[string]string) bool {
	cluster := config.load()
	if cluster == s.Cluster && maps.Equal(annotations, s.read) {
		return false
	}
	next, problems := s.Annotations.Update(annotations)
	*s = Settings{cluster, next, warningsOf(problems, settings.Warnings(*cluster, next)), maps.Clone(annotations)}
	return true
}

func warningsOf(problems []settings.Problem, others []settings.Warning) []Warning {
	var warnings []Warning
	for _, problem := range problems {
		warnings = append(warnings, Warning{"InvalidSetting", problem.Error() + ". The last good value, or else the default, stays."})
	}
	for _, w := range others {
		warnings = append(warnings, Warning{w.Reason, w.Message})
	}
	return warnings
}
