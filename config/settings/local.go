package settings

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"knative.dev/serving/pkg/apis/autoscaling"
	"knative.dev/serving/pkg/apis/serving"
)

// Local gathers the settings of one service outside a cluster, where a bad value is an error.
// The zero value is the defaults.
type Local struct {
	// ContainerConcurrency is the requests that a pod takes at once, or 0 for any number.
	ContainerConcurrency int64

	configMap, annotations map[string]string
}

// Read takes the settings from YAML or JSON that holds exactly one Knative Service, and
// perhaps config-autoscaler. Other objects are passed over. Errors give the line.
func (l *Local) Read(r io.Reader) error {
	objects, errs := readObjects(r)
	var services, kinds []string
	for _, o := range objects {
		kinds = append(kinds, o.apiVersion+" "+o.kind)
		if !o.is("Service") && o.config == nil {
			continue
		}
		i := inspect(&o, Cluster{})
		for _, finding := range sorted(i.findings) {
			if finding.Error {
				errs = append(errs, fmt.Errorf("line %d: %s", finding.Line, finding.Message))
			}
		}
		if o.config != nil {
			l.configMap = i.data
		} else {
			services = append(services, o.metadata.Name)
			l.annotations, l.ContainerConcurrency = i.data, i.containerConcurrency
		}
	}
	switch {
	case len(errs) > 0 || len(services) == 1:
		return errors.Join(errs...)
	case len(services) == 0:
		return fmt.Errorf("found no \"%s/v1 Service\" among %.64q", serving.GroupName, kinds[:min(len(kinds), 10)])
	}
	return fmt.Errorf("found %d Knative Services, %.64q; want one", len(services), services[:min(len(services), 10)])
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
		if !slices.Contains(k.annotation, short) && !slices.Contains(k.configMap, short) {
			continue
		}
		if _, problem := k.value.check(name, text); problem != nil {
			return *problem
		}
		if len(k.annotation) > 0 {
			inAnnotations.put(&l.annotations, k, text)
		} else {
			inConfigMap.put(&l.configMap, k, text)
		}
		return nil
	}
	near, distance := inAnnotations.nearest(short)
	if other, d := inConfigMap.nearest(short); d < distance {
		near = other
	}
	if near == "" {
		return fmt.Errorf("%q is not a setting; docs/settings.md lists them", name)
	}
	return fmt.Errorf("%q is not a setting; did you mean %s?", name, strings.TrimPrefix(near, prefix))
}

// Resolve returns the service's settings, or every problem with them.
func (l *Local) Resolve() (Revision, error) {
	cluster, annotations, problems := l.layers()
	var errs []error
	for _, problem := range problems {
		errs = append(errs, problem)
	}
	if own := annotations.good[autoscaling.ClassAnnotationKey]; own != "" && own != autoscaling.KPA {
		errs = append(errs, Problem{autoscaling.ClassAnnotationKey, own, "only " + autoscaling.KPA + " works without a cluster"})
	}
	return Resolve(cluster, annotations, l.ContainerConcurrency), errors.Join(errs...)
}

// Ignored returns the warnings of keys that do nothing.
func (l *Local) Ignored() []Warning {
	cluster, annotations, _ := l.layers()
	return slices.DeleteFunc(append(cluster.Warnings(), Warnings(cluster, annotations)...), func(w Warning) bool { return w.Reason != ReasonIgnored })
}

// Clone returns a copy that changes by itself.
func (l *Local) Clone() *Local {
	return &Local{l.ContainerConcurrency, maps.Clone(l.configMap), maps.Clone(l.annotations)}
}

// Annotations returns the autoscaling annotations that were read or set, under their full names.
func (l *Local) Annotations() map[string]string {
	annotations := map[string]string{}
	for name, text := range l.annotations {
		if strings.HasPrefix(name, prefix) {
			annotations[name] = text
		}
	}
	return annotations
}

// List returns every key that has a value, with its source.
func (l *Local) List() []Setting {
	cluster, annotations, _ := l.layers()
	return List(cluster, annotations)
}

func (l *Local) layers() (Cluster, Annotations, []Problem) {
	// No operator is there to forbid starting at zero.
	configMap := map[string]string{"allow-zero-initial-scale": "true"}
	maps.Copy(configMap, l.configMap)
	cluster, problems := Cluster{}.Update(configMap)
	annotations, more := Annotations{}.Update(l.annotations)
	return cluster, annotations, append(problems, more...)
}

// put replaces a key under all its spellings.
func (p place) put(data *map[string]string, k key, text string) {
	if *data == nil {
		*data = map[string]string{}
	}
	for _, name := range p.spellings(k) {
		delete(*data, name)
	}
	(*data)[p.spellings(k)[0]] = text
}
