package settings

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"knative.dev/serving/pkg/apis/serving"
	asconfig "knative.dev/serving/pkg/autoscaler/config"
)

// maxFile is about what the API server takes for one object.
const maxFile = 3 << 20

// manifest is the part of a Kubernetes object that holds settings.
type manifest struct {
	APIVersion string               `yaml:"apiVersion"`
	Kind       string               `yaml:"kind"`
	Metadata   metadata             `yaml:"metadata"`
	Items      []manifest           `yaml:"items"`
	Data       map[string]yaml.Node `yaml:"data"`
	Spec       yaml.Node            `yaml:"spec"`
}

type metadata struct {
	Name        string               `yaml:"name"`
	Annotations map[string]yaml.Node `yaml:"annotations"`
}

type serviceSpec struct {
	Template struct {
		Metadata metadata `yaml:"metadata"`
		Spec     struct {
			ContainerConcurrency yaml.Node `yaml:"containerConcurrency"`
		} `yaml:"spec"`
	} `yaml:"template"`
}

// Read takes the settings from YAML or JSON that holds exactly one Knative Service, and
// perhaps config-autoscaler. Other objects are passed over. Errors give the line.
func (l *Local) Read(r io.Reader) error {
	manifests, err := readManifests(r)
	if err != nil {
		return err
	}
	var services, kinds []string
	for _, m := range manifests {
		kinds = append(kinds, m.APIVersion+" "+m.Kind)
		switch {
		case m.Kind == "Service" && strings.HasPrefix(m.APIVersion, serving.GroupName+"/"):
			services = append(services, m.Metadata.Name)
			err = l.readService(m)
		case m.Kind == "ConfigMap" && m.Metadata.Name == asconfig.ConfigName:
			l.configMap, err = inConfigMap.read(m.Data)
		}
		if err != nil {
			return err
		}
	}
	switch len(services) {
	case 0:
		return fmt.Errorf("found no \"%s/v1 Service\" among %.64q", serving.GroupName, kinds[:min(len(kinds), 10)])
	case 1:
		return nil
	}
	return fmt.Errorf("found %d Knative Services, %q; want one", len(services), services)
}

func readManifests(r io.Reader) ([]manifest, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxFile+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxFile {
		return nil, fmt.Errorf("larger than the limit of %d MiB", maxFile>>20)
	}
	if json.Valid(bytes.TrimPrefix(data, []byte("\ufeff"))) {
		data = jsonString.ReplaceAllFunc(data, requote)
	}
	var manifests []manifest
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var m manifest
		if err := decoder.Decode(&m); errors.Is(err, io.EOF) {
			return manifests, nil
		} else if err != nil {
			return nil, fmt.Errorf("not YAML or JSON of Kubernetes objects: %w", err)
		}
		manifests = append(append(manifests, m), m.Items...)
	}
}

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// requote rewrites a JSON string without the escapes that YAML lacks. Reading JSON as YAML gives it line numbers.
func requote(literal []byte) []byte {
	var text string
	if err := json.Unmarshal(literal, &text); err != nil {
		return literal
	}
	return strconv.AppendQuote(nil, text)
}

func (l *Local) readService(m manifest) error {
	for name, node := range m.Metadata.Annotations {
		if strings.HasPrefix(name, prefix) {
			return fmt.Errorf("line %d: %s belongs under spec.template.metadata.annotations", node.Line, name)
		}
	}
	var spec serviceSpec
	err := m.Spec.Decode(&spec)
	if err != nil {
		return err
	}
	if node := unalias(spec.Template.Spec.ContainerConcurrency); !node.IsZero() && node.Tag != "!!null" {
		slots, ok := finite(node.Value)
		if !ok || slots < 0 || slots != float64(int32(slots)) {
			return fmt.Errorf("line %d: %w", node.Line, Problem{"containerConcurrency", node.Value, "want a whole number, at least 0"})
		}
		l.ContainerConcurrency = int64(slots)
	}
	l.annotations, err = inAnnotations.read(spec.Template.Metadata.Annotations)
	return err
}

// read returns the values of a YAML mapping, or each bad one with its line.
func (p place) read(nodes map[string]yaml.Node) (map[string]string, error) {
	data := make(map[string]string, len(nodes))
	for name, node := range nodes {
		data[name] = unalias(node).Value
	}
	_, problems := p.accept(data, nil)
	errs := make([]error, len(problems))
	for i, problem := range problems {
		errs[i] = problem
		if node, found := nodes[problem.Key]; found {
			errs[i] = fmt.Errorf("line %d: %w", node.Line, problem)
		}
	}
	return data, errors.Join(errs...)
}

func unalias(node yaml.Node) yaml.Node {
	if node.Alias != nil {
		return *node.Alias
	}
	return node
}
