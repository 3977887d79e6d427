package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// pipe carries JSON values between two of the benchmark's processes.
type pipe struct {
	in  *json.Decoder
	out io.WriteCloser
}

var parent = pipe{json.NewDecoder(os.Stdin), os.Stdout}

func (p pipe) tell(value any) error { return json.NewEncoder(p.out).Encode(value) }

func hear[T any](p pipe) (value T, err error) {
	err = p.in.Decode(&value)
	return value, err
}

// child is this program in another role. It ends when its input does.
type child struct {
	pipe
	command *exec.Cmd
}

func startChild(role string, s size) (*child, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	command := exec.Command(self, "-role", role, "-cases", s.String(), "-measure", measure.String(), "-cpuprofile", *profile)
	command.Stderr = os.Stderr
	if role != "meters" {
		command.Env = append(os.Environ(), "GOMAXPROCS=1") // As in their pods.
	}
	out, err := command.StdinPipe()
	if err != nil {
		return nil, err
	}
	in, err := command.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := command.Start(); err != nil {
		return nil, fmt.Errorf("start %s: %w", role, err)
	}
	return &child{pipe{json.NewDecoder(in), out}, command}, nil
}

func (c *child) stop() error {
	_ = c.out.Close()
	return c.command.Wait()
}

// usage is what a process has taken so far.
type usage struct {
	CPU time.Duration
	// Resident is in bytes, now.
	Resident int
}

func ownUsage() (usage, error) {
	var used syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &used); err != nil {
		return usage{}, fmt.Errorf("getrusage: %w", err)
	}
	statm, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		return usage{}, err
	}
	var mapped, resident int
	if _, err := fmt.Sscan(string(statm), &mapped, &resident); err != nil {
		return usage{}, fmt.Errorf("/proc/self/statm: %w", err)
	}
	return usage{time.Duration(used.Utime.Nano() + used.Stime.Nano()), resident * os.Getpagesize()}, nil
}
