package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/swell/swell/autoscaler/simulator"
	"github.com/swell/swell/autoscaler/simulator/traffic"
	"github.com/swell/swell/config/settings"
)

type simulateFlags struct {
	service  serviceFlags
	load     string
	at       []string
	startup  time.Duration
	replicas int32
	json     bool
}

func simulateCommand() *cobra.Command {
	var flags simulateFlags
	command := &cobra.Command{
		Use:   "simulate --load FILE",
		Short: "Try settings on a load, with the real autoscaler on a virtual clock",
		Example: `  printf '0,20\n60,90\n120,20\n600,20\n' | swell simulate --load - --set target=10 --set scale-down-delay=2m
  swell simulate --load day.csv -f service.yaml --replicas 1000 --at 90s:min-scale=2000 --json`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			options, err := flags.options(command)
			if err != nil {
				return err
			}
			result, err := simulator.Run(command.Context(), options)
			if err != nil {
				return err
			}
			if flags.json {
				return printJSON(command.OutOrStdout(), result)
			}
			_, err = io.WriteString(command.OutOrStdout(), resultText(result))
			return err
		},
	}
	flags.service.register(command)
	command.Flags().StringVar(&flags.load, "load", "", "a `file` with rows of time,concurrency; - is the standard input")
	command.Flags().StringArrayVar(&flags.at, "at", nil, "a change during the run, as `TIME:KEY=VALUE`; may be repeated")
	command.Flags().DurationVar(&flags.startup, "startup", 10*time.Second, "how long a pod takes to become ready")
	command.Flags().Int32Var(&flags.replicas, "replicas", 0, "the ready `pods` at the start (default initial-scale or min-scale)")
	command.Flags().BoolVar(&flags.json, "json", false, "print JSON")
	return command
}

func (f *simulateFlags) options(command *cobra.Command) (simulator.Options, error) {
	options := simulator.Options{Startup: f.startup}
	switch {
	case f.load == "":
		return options, errors.New("no load to simulate; give --load FILE")
	case f.startup < 0 || f.startup > 24*time.Hour:
		return options, fmt.Errorf("--startup is %v: want 0s to 24h", f.startup)
	case f.replicas < 0:
		return options, fmt.Errorf("--replicas is %d: want at least 0", f.replicas)
	case command.Flags().Changed("replicas"):
		options.Replicas = &f.replicas
	}
	service, err := f.service.read(command)
	if err != nil {
		return options, err
	}
	options.Slots = service.ContainerConcurrency
	if options.Phases, err = phases(service, f.at); err != nil {
		return options, err
	}
	if err := withFile(command, f.load, func(r io.Reader) (err error) {
		options.Load, err = traffic.ReadLoad(r)
		return err
	}); err != nil {
		return options, err
	}
	if last, end := options.Phases[len(options.Phases)-1].At, options.Load[len(options.Load)-1].At; last > end {
		command.PrintErrf("swell: warning: --at %v does nothing: the load ends at %v\n", last, end)
	}
	return options, nil
}

// phases applies the changes in the order of time. Those of one time apply together, so they may pass through a conflict.
func phases(service *settings.Local, flags []string) ([]simulator.Phase, error) {
	type change struct {
		at         time.Duration
		assignment string
	}
	changes := make([]change, len(flags))
	for i, flag := range flags {
		when, assignment, _ := strings.Cut(flag, ":")
		at, err := time.ParseDuration(when)
		if err != nil || at < 0 {
			return nil, fmt.Errorf("--at is %.64q: want TIME:KEY=VALUE, such as 90s:min-scale=2", flag)
		}
		changes[i] = change{at, assignment}
	}
	slices.SortStableFunc(changes, func(a, b change) int { return cmp.Compare(a.at, b.at) })

	var result []simulator.Phase
	for at := time.Duration(0); ; at = changes[0].at {
		for ; len(changes) > 0 && changes[0].at == at; changes = changes[1:] {
			if err := service.Set(changes[0].assignment); err != nil {
				return nil, fmt.Errorf("--at %v: %w", at, err)
			}
		}
		resolved, err := service.Resolve()
		if err != nil && at > 0 {
			err = fmt.Errorf("--at %v: %w", at, err)
		}
		if result = append(result, simulator.Phase{At: at, Settings: resolved}); err != nil || len(changes) == 0 {
			return result, err
		}
	}
}

func resultText(result simulator.Result) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%9s %6s  %s\n", "TIME", "PODS", "WHY")
	for _, change := range result.Timeline {
		at := time.Duration(change.Seconds * float64(time.Second)).Round(100 * time.Millisecond)
		fmt.Fprintf(&text, "%9v %6d  %s\n", at, change.Replicas, change.Reason)
	}
	fmt.Fprintf(&text, "\npod-seconds %.0f, peak %d, pod starts %d, late %.1f%%, p99 wait %.1fs\n",
		result.PodSeconds, result.PeakPods, result.PodStarts, 100*result.LateShare, result.P99WaitSeconds)
	return text.String()
}

func printJSON[T any](w io.Writer, value T) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
