package settings

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"knative.dev/serving/pkg/apis/autoscaling"
)

const templateAnnotations = "spec.template.metadata.annotations"

// inspection is one object's settings, and what Swell itself has to say of them.
type inspection struct {
	*object
	place   place
	entries entries
	// data holds the entries that were not refused.
	data                 map[string]string
	cluster              Cluster
	containerConcurrency int64
	findings             []Finding
}

// inspect reads a revision's settings over cluster, or config-autoscaler in its place.
func inspect(o *object, cluster Cluster) *inspection {
	i := &inspection{object: o, cluster: cluster, place: inAnnotations}
	var (
		problems []Problem
		warnings []Warning
	)
	switch {
	case o.config != nil:
		i.place, i.entries, i.data = inConfigMap, o.config, o.config.texts()
		i.cluster, problems = Cluster{}.Update(i.data)
		warnings = i.cluster.Warnings()
	case o.revision != nil:
		i.entries, i.data = o.revision.Metadata.Annotations, o.revision.Metadata.Annotations.texts()
		// Knative's webhook fills the class in.
		classed := map[string]string{autoscaling.ClassAnnotationKey: class(cluster, Annotations{})}
		maps.Copy(classed, i.data)
		var annotations Annotations
		annotations, problems = annotations.Update(classed)
		warnings = Warnings(cluster, annotations)
		i.readConcurrency()
	}
	for _, problem := range problems {
		i.fail(i.lineOf(problem.Key), "%v", problem)
		delete(i.data, problem.Key)
	}
	for _, warning := range warnings {
		i.warn(i.lineOf(warning.Key), "%s", warning.Message)
	}
	for name, node := range i.ours(i.entries) {
		if unalias(node).Kind != yaml.ScalarNode {
			i.fail(node.Line, "%s must be text: write \"|\" after its colon", printable(name))
		}
	}
	i.findMisplaced()
	return i
}

func (i *inspection) readConcurrency() {
	node := unalias(i.revision.Spec.ContainerConcurrency)
	if node.IsZero() || node.Tag == "!!null" {
		return
	}
	if slots, ok := finite(node.Value); ok && slots >= 0 && slots == float64(int32(slots)) {
		i.containerConcurrency = int64(slots)
	} else {
		i.fail(node.Line, "%v", Problem{"containerConcurrency", node.Value, "want a whole number, at least 0"})
	}
}

func (i *inspection) findMisplaced() {
	if i.is("Service") || i.is("Configuration") || i.is("Route") {
		for name, node := range i.ours(i.metadata.Annotations) {
			i.fail(node.Line, "%s belongs under %s, not on the %s itself", printable(name), templateAnnotations, i.kind)
		}
	}
	if i.revision == nil {
		return
	}
	labels := i.ours(i.metadata.Labels)
	maps.Copy(labels, i.ours(i.revision.Metadata.Labels))
	for name, node := range labels {
		i.warn(node.Line, "%s", ignoredKey(name, "it is a label; move it to "+templateAnnotations).Message)
	}
}

// ours leaves out the annotations and labels of other tools.
func (i *inspection) ours(all entries) entries {
	own := entries{}
	for name, node := range all {
		if i.config != nil || strings.HasPrefix(name, prefix) {
			own[name] = node
		}
	}
	return own
}

// lineOf returns the line of a key under any of its spellings, or else the object's.
func (i *inspection) lineOf(name string) int {
	names := []string{name}
	for _, k := range table {
		if spellings := i.place.spellings(k); slices.Contains(spellings, name) {
			names = append(names, spellings...)
		}
	}
	for _, name := range names {
		if node, found := i.entries[name]; found {
			return node.Line
		}
	}
	return i.line
}

func (i *inspection) fail(line int, format string, args ...any) {
	i.findings = append(i.findings, Finding{Line: line, Error: true, Message: fmt.Sprintf(format, args...)})
}

func (i *inspection) warn(line int, format string, args ...any) {
	i.findings = append(i.findings, Finding{Line: line, Message: fmt.Sprintf(format, args...)})
}
