package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"strings"
	"time"
)

const (
	// quiet is how long all counts must be right, with no write, before a scaler counts as settled.
	quiet = 15 * time.Second
	// patience is how long anything may take to get there.
	patience = 10 * time.Minute
	mib      = 1 << 20
)

// figures holds each figure by scaler.
type figures map[string]map[string]float64

func (f figures) add(name, scaler string, value float64) {
	if f[name] == nil {
		f[name] = map[string]float64{}
	}
	f[name][scaler] += value
}

// compare has each scaler wake a tenth of the revisions, and measures it once they are steady.
func compare(ctx context.Context, c *cluster) error {
	all := figures{}
	for name := range strings.FieldsSeq(*contenders) {
		active := make([]*revision, *revisions/10)
		for i := range active {
			active[i] = newActive(name, i, nil)
			active[i].loaded.Store(true)
		}
		if err := c.addAsleep(ctx, active); err != nil {
			return err
		}
		log.Printf("Starting %s, with load on %d more", name, len(active))
		if err := withScaler(ctx, c, name, func(s *scaler) error {
			writes := &audit{}
			if err := awaitSteady(c, s, writes); err != nil {
				return err
			}
			if err := measure(c, s, writes, func(figure string, value float64) { all.add(figure, name, value) }); err != nil || name != "swell" || !*profiles {
				return err
			}
			return saveProfiles(ctx, c, s)
		}); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if err := each(active, func(r *revision) error { return c.remove(ctx, r) }); err != nil {
			return err
		}
	}
	all.print()
	return save(all)
}

// wrong names a revision whose pods, or the way to them, are not what its load calls for.
func (c *cluster) wrong() error {
	for _, r := range c.all() {
		if route := r.serving.Load(); len(route.pods) != r.wanted || route.direct != r.direct {
			return fmt.Errorf("%s has %d pods (direct: %t), and should have %d (direct: %t)", r.key, len(route.pods), route.direct, r.wanted, r.direct)
		}
	}
	return nil
}

// awaitSteady gives up on the writes, though not on the counts, when its patience ends: the window then shows them.
func awaitSteady(c *cluster, s *scaler, writes *audit) error {
	began := time.Now()
	for changed := began; time.Since(began) < *settle || time.Since(changed) < quiet; time.Sleep(time.Second) {
		_, written, err := writes.writes()
		if _, ended := s.usages(); err != nil || ended != nil {
			return errors.Join(err, ended)
		}
		wrong := c.wrong()
		if time.Since(began) > *settle+patience {
			return wrong
		}
		if wrong != nil || len(written) > 0 {
			changed = time.Now()
		}
	}
	log.Printf("Steady after %s", time.Since(began).Round(time.Second))
	return nil
}

// measure takes the memory as the mean of a sample a second.
func measure(c *cluster, s *scaler, writes *audit, add func(figure string, value float64)) error {
	began := time.Now()
	first, err := s.usages()
	if err != nil {
		return err
	}
	sums, samples := make([]usage, len(first)), 0.0
	for ; time.Since(began) < *window; samples++ {
		time.Sleep(time.Second)
		now, err := s.usages()
		if err = errors.Join(err, c.wrong()); err != nil {
			return err
		}
		for i, u := range now {
			sums[i] = usage{u.cpu - first[i].cpu, sums[i].workingSet + u.workingSet, sums[i].anonymous + u.anonymous, sums[i].resident + u.resident}
		}
	}
	seconds := time.Since(began).Seconds()
	for i, sum := range sums {
		log.Printf("%-10s %.4f cores; MiB: %.1f working set, %.1f anonymous, %.1f resident",
			s.processes[i].name, sum.cpu/seconds, sum.workingSet/samples/mib, sum.anonymous/samples/mib, sum.resident/samples/mib)
		add("cpuCores", sum.cpu/seconds)
		add("memoryBytes", sum.workingSet/samples)
		add("anonymousBytes", sum.anonymous/samples)
		add("residentBytes", sum.resident/samples)
	}
	leases, others, err := writes.writes()
	add("leaseRenewals", float64(leases))
	add("apiWrites", 0)
	for resource, count := range others {
		log.Printf("It wrote %s %d times", resource, count)
		add("apiWrites", float64(count))
	}
	return err
}

func (f figures) print() {
	fmt.Printf("%d revisions in %d namespaces, a tenth of them active, over %s\n", *revisions, *namespaces, *window)
	fmt.Printf("%-32s %10s %10s %8s  %s\n", "", "Swell", "Knative", "ratio", "target")
	for _, row := range []struct {
		figure, title, format string
		unit                  float64
		target                string
	}{
		{"cpuCores", "cpuCores", "%.4f", 1, "at most 0.2"},
		{"memoryBytes", "memoryBytes (working set), MiB", "%.1f", mib, "at most 1"},
		{"anonymousBytes", "anonymous memory, MiB", "%.1f", mib, ""},
		{"residentBytes", "resident with programs, MiB", "%.1f", mib, ""},
		{"apiWrites", "API writes", "%.0f", 1, "none"},
		{"leaseRenewals", "lease renewals", "%.0f", 1, ""},
	} {
		cells, values := []string{"-", "-", "-"}, f[row.figure]
		for i, name := range []string{"swell", "knative"} {
			if value, measured := values[name]; measured {
				cells[i] = fmt.Sprintf(row.format, value/row.unit)
			}
		}
		if len(values) == 2 && values["knative"] > 0 {
			cells[2] = fmt.Sprintf("%.2f", values["swell"]/values["knative"])
		}
		fmt.Printf("%-32s %10s %10s %8s  %s\n", row.title, cells[0], cells[1], cells[2], row.target)
	}
}
