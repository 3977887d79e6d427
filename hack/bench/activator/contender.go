package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

// contender is one proxy and its results, a value for each round.
type contender struct {
	name    string
	command []string
	// holds says that it can keep requests for a revision with no pods.
	holds                    bool
	cpu, p99, memory, socket []float64
}

// turn gives each measure a fresh process, so that none inherits another's garbage.
func (c *contender) turn() error {
	if c.holds {
		if err := errors.Join(c.with(c.measureMemory), c.with(c.measureSockets)); err != nil {
			return err
		}
	}
	return c.with(c.measureSpeed)
}

// with runs the contender on CPU 1 alone, with the GOGC of both manifests.
func (c *contender) with(measure func(process) error) error {
	command := exec.Command("taskset", append([]string{"--cpu-list", "1"}, c.command...)...)
	command.Env = append(os.Environ(), "GOGC=500", "SYSTEM_NAMESPACE=knative-serving", "POD_NAME=bench", "POD_IP=127.0.0.1",
		"KUBERNETES_MIN_VERSION=v1.32.0") // Knative's activator would demand a newer one than the test cluster has.
	var output strings.Builder
	command.Stdout, command.Stderr = &output, &output
	if err := command.Start(); err != nil {
		return err
	}
	err := awaitServing(front)
	if err == nil {
		err = measure(process(command.Process.Pid))
	}
	err = errors.Join(err, command.Process.Kill())
	_ = command.Wait() // It was killed.
	if err != nil {
		return fmt.Errorf("%w\n%s", err, output.String())
	}
	return nil
}

func (c *contender) measureSpeed(p process) error {
	if _, err := flatOut(time.Second); err != nil {
		return err
	}
	before := p.cpu()
	requests, err := flatOut(4 * time.Second)
	if err != nil {
		return err
	}
	c.cpu = append(c.cpu, (p.cpu()-before)/float64(requests))
	latencies, err := atFixedRate(front)
	if err == nil {
		c.p99 = append(c.p99, percentile(latencies, 0.99))
	}
	return err
}

func (c *contender) measureMemory(p process) error {
	before := p.resident()
	return holding(func() { c.memory = append(c.memory, (p.resident()-before)/held) })
}

func (c *contender) measureSockets(p process) error {
	before := p.resident()
	return idling(func() { c.socket = append(c.socket, (p.resident()-before)/held) })
}

type process int

// cpu is in seconds, user and kernel together.
func (p process) cpu() float64 {
	const ticksPerSecond = 100
	return (p.field("stat", 13) + p.field("stat", 14)) / ticksPerSecond
}

func (p process) resident() float64 { return p.field("statm", 1) * float64(os.Getpagesize()) }

// field is 0 for a process that has died, which its next request then shows.
func (p process) field(file string, index int) float64 {
	data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", p, file))
	fields := strings.Fields(string(data))
	if index >= len(fields) {
		return 0
	}
	value, _ := strconv.ParseFloat(fields[index], 64)
	return value
}
