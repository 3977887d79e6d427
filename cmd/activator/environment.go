package main

import (
	"fmt"
	"os"
	"runtime/debug"
	"time"

	"github.com/kelseyhightower/envconfig"

	"github.com/swell/swell/activator"
)

// Of the container's memory, requests may take one share, and the Go runtime aims to stay below the other.
const requestShare, runtimeShare = 0.6, 0.85

// readEnvironment takes the variables of Knative's activator, and the container's memory limit in bytes.
func readEnvironment(options *activator.Options) error {
	var env struct {
		MaxIdleProxyConns        uint32        `split_words:"true"`
		MaxIdleProxyConnsPerHost uint32        `split_words:"true"`
		ProbeTimeout             time.Duration `split_words:"true"`
		MemoryLimit              uint64        `split_words:"true"`
	}
	if err := envconfig.Process("", &env); err != nil {
		return err
	}
	if env.ProbeTimeout < 0 {
		return fmt.Errorf("PROBE_TIMEOUT is %v: want more than 0", env.ProbeTimeout)
	}
	options.IdleConnections, options.IdleConnectionsPerPod = int(env.MaxIdleProxyConns), int(env.MaxIdleProxyConnsPerHost)
	options.ProbeTimeout, options.Memory = env.ProbeTimeout, int64(requestShare*float64(env.MemoryLimit))
	if env.MemoryLimit > 0 && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(int64(runtimeShare * float64(env.MemoryLimit)))
	}
	return nil
}
