//go:build unix

// Package process scales an HTTP server as local processes, which stand in for pods.
package process

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"time"

	"go.uber.org/zap"

	"github.com/swell/swell/autoscaler/decider"
	"github.com/swell/swell/autoscaler/multiscaler"
	"github.com/swell/swell/collector"
)

// refresh is the longest time between two calls of Observe.
const refresh = 250 * time.Millisecond

// Router sends requests to the processes.
type Router interface {
	// Route replaces the addresses that get new requests.
	Route(addresses []string)
	// Running returns the requests that have yet to end at an address.
	Running(address string) int
}

// Options configure a Service.
type Options struct {
	Key collector.Key
	// Command must listen on loopback, at the port in $PORT.
	Command []string
	// Stdout and Stderr go to every process. Nil discards.
	Stdout, Stderr *os.File

	Spec decider.Spec
	// Retention is how long the last process stays after the load has stopped wanting it.
	Retention time.Duration

	Router Router
	Logger *zap.SugaredLogger
	// Observe, if set, is called from Run's goroutine after each change, and several times a second.
	Observe func(State)
}

// State is a service at one moment.
type State struct {
	// Asked counts the processes that are ready or starting, and Alive those that are still draining too.
	Asked, Ready, Alive int32
	Load                decider.Load
	Reason              string
}

// Service is one command and its processes.
type Service struct {
	options Options
	scaler  *multiscaler.Multiscaler
	pool    *pool
	wake    chan struct{}

	initialized bool
	// awake is when the count last left zero, and wanted when the load last asked for a process.
	awake, wanted time.Time
}

// New checks that the command exists, and starts nothing yet.
func New(options Options) (*Service, error) {
	if _, err := exec.LookPath(options.Command[0]); err != nil {
		return nil, fmt.Errorf("cannot run the command: %w", err)
	}
	s := &Service{options: options, wake: make(chan struct{}, 1)}
	s.scaler = multiscaler.New(func(collector.Key) { s.poke() })
	s.pool = newPool(&s.options, s.poke)
	s.track(0, time.Now())
	return s, nil
}

// Scaler returns the multiscaler, for the caller to feed with reports.
func (s *Service) Scaler() *multiscaler.Multiscaler { return s.scaler }

// Run scales until ctx ends, and returns when every process has ended.
func (s *Service) Run(ctx context.Context) {
	go s.scaler.Run(ctx)
	defer s.pool.close()
	tick := time.NewTicker(refresh)
	defer tick.Stop()
	for {
		s.reconcile(time.Now())
		select {
		case <-s.wake:
		case <-tick.C:
		case <-ctx.Done():
			return
		}
	}
}

func (s *Service) poke() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

func (s *Service) track(ready int32, now time.Time) multiscaler.Status {
	spec := s.options.Spec
	spec.BurstCapacity = -1 // Every request passes the activator.
	if s.initialized = s.initialized || ready >= spec.InitialScale; s.initialized {
		spec.InitialScale = 0
	}
	return s.scaler.Track(s.options.Key, multiscaler.Target{Spec: spec, Ready: ready}, now)
}

func (s *Service) reconcile(now time.Time) {
	state := s.pool.state()
	status := s.track(state.Ready, now)
	count, reason := status.Count, status.Reason()
	switch {
	case count > 0:
		s.wanted = now
	case !s.initialized:
		count, reason = 1, "initial-scale asks for 1"
	case state.Asked == 0:
	case now.Sub(s.awake) < s.options.Spec.StableWindow:
		count, reason = 1, "the last process stays for one window"
	case now.Sub(s.wanted) < s.options.Retention:
		count, reason = 1, "scale-to-zero-pod-retention-period keeps 1"
	}
	if state.Asked == 0 {
		s.awake = now
	}
	if count != state.Asked {
		s.options.Logger.Infof("Scaled from %d to %d: %s", state.Asked, count, reason)
		s.pool.scale(int(count))
		state = s.pool.state()
	}
	if s.options.Observe != nil {
		state.Load, state.Reason = status.Load, reason
		s.options.Observe(state)
	}
}
