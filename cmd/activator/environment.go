package main

import (
	"cmp"
	"fmt"
	"io/fs"
	"time"

	"github.com/kelseyhightower/envconfig"

	"github.com/swell/swell/activator"
)

// readEnvironment reads the same variables as Knative's activator. It returns a gauge if the container's memory limit
// is known, from MEMORY_LIMIT or else from cgroups. Under the Knative Operator, only the cgroups have it.
func readEnvironment(options *activator.Options, cgroups fs.FS) (*memoryGauge, error) {
	var env struct {
		MaxIdleProxyConns        uint32        `split_words:"true"`
		MaxIdleProxyConnsPerHost uint32        `split_words:"true"`
		ProbeTimeout             time.Duration `split_words:"true"`
		MemoryLimit              uint64        `split_words:"true"`
	}
	if err := envconfig.Process("", &env); err != nil {
		return nil, err
	}
	if env.ProbeTimeout < 0 {
		return nil, fmt.Errorf("PROBE_TIMEOUT is %v: want more than 0", env.ProbeTimeout)
	}
	options.IdleConnections, options.IdleConnectionsPerPod = int(env.MaxIdleProxyConns), int(env.MaxIdleProxyConnsPerHost)
	options.ProbeTimeout = env.ProbeTimeout
	group, limit := findCgroup(cgroups)
	gauge := &memoryGauge{group: group, limit: cmp.Or(int64(env.MemoryLimit), limit)}
	if gauge.limit == 0 {
		return nil, nil
	}
	options.Memory = gauge.share(ceilingShare)
	return gauge, nil
}
