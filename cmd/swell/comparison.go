package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/swell/swell/autoscaler/simulator"
	"github.com/swell/swell/cmd/swell/internal/report"
)

// comparison is what swell simulate prints.
type comparison struct {
	simulator.Result
	Knative *simulator.Result `json:"knative,omitempty"`
}

// text gives the timeline of one service, or a line for each of several.
func (c *comparison) text() string {
	var text strings.Builder
	if len(c.Services) == 0 {
		fmt.Fprintf(&text, "%9s %6s  %s\n", "TIME", "PODS", "WHY")
		for _, change := range c.Timeline {
			at := time.Duration(change.Seconds * float64(time.Second)).Round(100 * time.Millisecond)
			fmt.Fprintf(&text, "%9v %6d  %s\n", at, change.Replicas, change.Reason)
		}
	} else {
		fmt.Fprintf(&text, "%s  SERVICE\n", figuresHeading)
		for _, service := range c.Services {
			fmt.Fprintf(&text, "%s  %s\n", figuresRow(service.Figures), service.Name)
		}
	}
	if c.Knative == nil {
		fmt.Fprintf(&text, "\npod-seconds %.0f, peak %d, pod starts %d, late %.1f%%, p99 wait %.1fs\n",
			c.PodSeconds, c.PeakPods, c.PodStarts, 100*c.LateShare, c.P99WaitSeconds)
	} else {
		fmt.Fprintf(&text, "\n        %s\nSwell   %s\nKnative %s\n", figuresHeading, figuresRow(c.Figures), figuresRow(c.Knative.Figures))
	}
	if c.Refused > 0 {
		fmt.Fprintf(&text, "Swell refused %.0f requests while it was paused at zero.\n", c.Refused)
	}
	return text.String()
}

const figuresHeading = " POD-SECONDS   PEAK   STARTS    LATE  P99 WAIT"

func figuresRow(f simulator.Figures) string {
	return fmt.Sprintf("%12.0f %6d %8d %6.1f%% %8.1fs", f.PodSeconds, f.PeakPods, f.PodStarts, 100*f.LateShare, f.P99WaitSeconds)
}

func (f *simulateFlags) writeReport(options simulator.Options, notes []string, result comparison) error {
	inputs := slices.DeleteFunc(append([]string{f.load}, f.trace...), func(name string) bool { return name == "" })
	target, _ := os.Stat(f.report)
	for _, name := range append(inputs, f.service.file) {
		if input, err := os.Stat(name); err == nil && os.SameFile(input, target) {
			return fmt.Errorf("%s is an input of this run", f.report)
		}
	}

	page := report.Page{Title: filepath.Base(displayName(inputs[0])), Facts: f.facts(options), Notes: notes, Runs: []report.Run{{Name: "Swell", Result: result.Result}}}
	if result.Knative != nil {
		page.Runs = append(page.Runs, report.Run{Name: "Knative", Result: *result.Knative})
	}
	var html bytes.Buffer
	if err := report.Write(&html, page); err != nil {
		return err
	}
	return os.WriteFile(f.report, html.Bytes(), 0o644)
}

func (f *simulateFlags) facts(options simulator.Options) []report.Fact {
	var facts []report.Fact
	add := func(name, value string, applies bool) {
		if applies {
			facts = append(facts, report.Fact{Name: name, Value: value})
		}
	}
	spec := options.Phases[0].Settings.Spec
	add("Policy", string(spec.Policy), true)
	add("Slots a pod", strconv.FormatInt(options.Slots, 10), options.Slots > 0)
	add("Slots a pod", "unlimited", options.Slots == 0)
	add("Target", fmt.Sprintf("%.4g %s", spec.Target, spec.Metric), true)
	add("Start-up", options.Startup.String(), true)
	add("Starts at", options.Start.Format("Mon 2006-01-02 15:04 MST"), spec.Schedule != nil)
	add("Slowdown", fmt.Sprint(options.Slowdown), options.Slowdown > 0)
	add("Services", strconv.Itoa(len(options.Trace)), len(options.Trace) > 1)
	add("Service", f.only, f.only != "")
	add("Manifest", filepath.Base(displayName(f.service.file)), f.service.file != "")
	set := slices.DeleteFunc(slices.Clone(f.service.set), func(assignment string) bool { return strings.HasPrefix(assignment, "policy=") })
	add("Settings", strings.Join(set, ", "), len(set) > 0)
	add("Changes", strings.Join(f.at, ", "), len(f.at) > 0)
	return facts
}

func printJSON[T any](w io.Writer, value T) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
