package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"knative.dev/pkg/observability/runtime"
	"knative.dev/pkg/system"
	observability "knative.dev/serving/pkg/observability/configmap"
)

var (
	heapAlloc  = regexp.MustCompile(`# HeapAlloc = (\d+)`)
	goroutines = regexp.MustCompile(`goroutine profile: total (\d+)`)
)

// profiled says that the process serves Knative's profiling port.
func (p *process) profiled() bool { return p.ip != nodeIP }

// enableProfiles returns once the processes serve them.
func enableProfiles(ctx context.Context, c *cluster, s *scaler) error {
	patch := []byte(`{"data": {"runtime-profiling": "enabled"}}`)
	if _, err := c.kube.CoreV1().ConfigMaps(system.Namespace()).Patch(ctx, observability.Name(), types.MergePatchType, patch, metav1.PatchOptions{}); err != nil {
		return err
	}
	return wait.PollUntilContextTimeout(ctx, step, time.Minute, true, func(ctx context.Context) (bool, error) {
		served := true
		for _, p := range s.processes {
			if p.profiled() {
				_, err := p.profile(ctx, "cmdline")
				served = served && err == nil
			}
		}
		return served, nil
	})
}

func (p *process) profile(ctx context.Context, path string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, fmt.Sprintf("http://%s:%d/debug/pprof/%s", p.ip, runtime.ProfilingDefaultPort, path), nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s for its %s", p.name, response.Status, path)
	}
	return io.ReadAll(response.Body)
}

// number finds one in a profile's text.
func (p *process) number(ctx context.Context, path string, pattern *regexp.Regexp) (float64, error) {
	text, err := p.profile(ctx, path)
	if err != nil {
		return 0, err
	}
	match := pattern.FindSubmatch(text)
	if match == nil {
		return 0, fmt.Errorf("the %s of %s lacks %q", path, p.name, pattern)
	}
	return strconv.ParseFloat(string(match[1]), 64)
}

func (p *process) saveProfile(ctx context.Context, path, name string) error {
	data, err := p.profile(ctx, path)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(*work, p.name+"-"+name+".pprof"), data, 0o644)
}

func saveProfiles(ctx context.Context, c *cluster, s *scaler) error {
	if err := enableProfiles(ctx, c, s); err != nil {
		return err
	}
	var group errgroup.Group
	for _, p := range s.processes {
		if p.profiled() {
			group.Go(func() error {
				return errors.Join(p.saveProfile(ctx, "heap?gc=1", "heap"), p.saveProfile(ctx, "profile?seconds=30", "cpu"))
			})
		}
	}
	return group.Wait()
}
