package settings

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"knative.dev/serving/pkg/apis/autoscaling"
)

// Local gathers the settings of one service outside a cluster, where a bad value is an error.
// The zero value is the defaults.
type Local struct {
	// ContainerConcurrency is the requests that a pod takes at once, or 0 for any number.
	ContainerConcurrency int64

	configMap, annotations map[string]string
}

// Set takes KEY=VALUE, where the key is an annotation, with or without its prefix, or a key of config-autoscaler.
// It overrides whatever was set before.
func (l *Local) Set(assignment string) error {
	name, text, found := strings.Cut(assignment, "=")
	if !found {
		return fmt.Errorf("%q is not KEY=VALUE", assignment)
	}
	short := strings.TrimPrefix(name, prefix)
	for _, k := range table {
		if !slices.Contains(k.annotation, short) && (short == "" || k.configMap != short) {
			continue
		}
		if _, problem := k.value.check(name, text); problem != nil {
			return *problem
		}
		if len(k.annotation) > 0 {
			put(&l.annotations, prefix+k.annotation[0], text)
		} else {
			put(&l.configMap, k.configMap, text)
		}
		return nil
	}
	return fmt.Errorf("%q is not a setting; docs/settings.md lists them", name)
}

// Resolve returns the service's settings, or every problem with them.
func (l *Local) Resolve() (Revision, error) {
	// No operator is there to forbid starting at zero.
	configMap := map[string]string{"allow-zero-initial-scale": "true"}
	maps.Copy(configMap, l.configMap)
	cluster, problems := Cluster{}.Update(configMap)
	annotations, more := Annotations{}.Update(l.annotations)

	var errs []error
	for _, problem := range append(problems, more...) {
		errs = append(errs, problem)
	}
	if class := annotations.good[autoscaling.ClassAnnotationKey]; class != "" && class != autoscaling.KPA {
		errs = append(errs, Problem{autoscaling.ClassAnnotationKey, class, "only " + autoscaling.KPA + " works without a cluster"})
	}
	return Resolve(cluster, annotations, l.ContainerConcurrency), errors.Join(errs...)
}

func put(m *map[string]string, key, value string) {
	if *m == nil {
		*m = map[string]string{}
	}
	(*m)[key] = value
}
