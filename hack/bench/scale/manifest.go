package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/yaml"
)

// manifestEnv returns the variables that a process's Deployment sets to a value or to its CPU limit.
func manifestEnv(name string) (env []string, err error) {
	path := filepath.Join(*work, "manifests", name+".yaml")
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	for document := range strings.SplitSeq(string(data), "\n---\n") {
		if !strings.Contains(document, "\nkind: Deployment\n") {
			continue
		}
		var deployment appsv1.Deployment
		if err := yaml.Unmarshal([]byte(document), &deployment); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		container := deployment.Spec.Template.Spec.Containers[0]
		for _, variable := range container.Env {
			if from := variable.ValueFrom; from == nil {
				env = append(env, variable.Name+"="+variable.Value)
			} else if from.ResourceFieldRef != nil && from.ResourceFieldRef.Resource == "limits.cpu" {
				env = append(env, fmt.Sprint(variable.Name, "=", container.Resources.Limits.Cpu().Value()))
			}
		}
		return env, nil
	}
	return nil, fmt.Errorf("%s has no Deployment", path)
}
