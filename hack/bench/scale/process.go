package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"knative.dev/pkg/system"
)

// process is one of a scaler's, in a memory cgroup of its own.
type process struct {
	name, ip, cgroup string
	command          *exec.Cmd
	ended            chan struct{}
}

// networks are those that scale.sh has made. Any other address is in ours.
var networks = map[string]string{autoscalerIP: "autoscaler", collectorIP: "collector"}

// start runs a program of the work folder much as its Deployment would, with env added to its environment.
func start(name, ip string, env ...string) (*process, error) {
	program := filepath.Join(*work, "bin", name)
	// As after the pull of an image, the program is in the page cache already, at another's expense.
	if _, err := os.ReadFile(program); err != nil {
		return nil, err
	}
	group, err := os.MkdirTemp(*cgroup, name)
	if err != nil {
		return nil, err
	}
	line := []string{program}
	if network, own := networks[ip]; own {
		line = append([]string{"nsenter", "--net=/run/netns/" + network}, line...)
	}
	p := &process{name, ip, group, exec.Command("sh", append([]string{"-c", `echo 0 >"$0/cgroup.procs" && exec "$@"`, group}, line...)...), make(chan struct{})}
	// All these Deployments have a limit of one CPU. Knative's sharedmain makes a GOMAXPROCS of 1 from it, and so does NATS' manifest.
	p.command.Env = []string{"PATH=" + os.Getenv("PATH"), "GOMAXPROCS=1", "KUBECONFIG=" + *kubeconfig,
		"SYSTEM_NAMESPACE=" + system.Namespace(), "POD_NAME=" + name, "POD_IP=" + ip}
	p.command.Env = append(p.command.Env, env...)
	file, err := os.OpenFile(filepath.Join(*work, name+".log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return nil, err
	}
	// Through a pipe, so that the log's pages are not the process's either.
	p.command.Stdout = struct{ io.Writer }{file}
	p.command.Stderr = p.command.Stdout
	if err := p.command.Start(); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	go func() {
		defer close(p.ended)
		defer file.Close()
		_ = p.command.Wait() // usage reports an early end.
	}()
	return p, nil
}

func (p *process) stop() {
	_ = p.command.Process.Signal(syscall.SIGKILL) // It may have ended.
	<-p.ended
}

// usage is in seconds and bytes.
type usage struct {
	// cpu is user and kernel time together.
	cpu float64
	// workingSet is what the kubelet reports: all that the cgroup is charged, the kernel's memory too, less its inactive files.
	workingSet float64
	// resident is anonymous and the mapped pages of the program.
	anonymous, resident float64
}

func (p *process) usage() (usage, error) {
	select {
	case <-p.ended:
		return usage{}, fmt.Errorf("%s has ended: %s", p.name, p.command.ProcessState)
	default:
	}
	var errs []error
	// field returns the number that is so many words after a key, or after the start.
	field := func(file, key string, offset int) float64 {
		data, err := os.ReadFile(file)
		words := strings.Fields(string(data))
		at := slices.Index(words, key) + offset
		if err != nil || at >= len(words) || key != "" && at < offset {
			errs = append(errs, errors.Join(fmt.Errorf("%s lacks %q", file, key), err))
			return 0
		}
		value, err := strconv.ParseFloat(words[at], 64)
		errs = append(errs, err)
		return value
	}
	const ticksPerSecond, kB = 100, 1024
	stat, status := fmt.Sprintf("/proc/%d/stat", p.command.Process.Pid), fmt.Sprintf("/proc/%d/status", p.command.Process.Pid)
	u := usage{
		cpu:        (field(stat, "", 14) + field(stat, "", 15)) / ticksPerSecond,
		workingSet: field(p.cgroup+"/memory.usage_in_bytes", "", 1) - field(p.cgroup+"/memory.stat", "total_inactive_file", 1),
		anonymous:  field(status, "RssAnon:", 1) * kB,
		resident:   field(status, "VmRSS:", 1) * kB,
	}
	return u, errors.Join(errs...)
}
