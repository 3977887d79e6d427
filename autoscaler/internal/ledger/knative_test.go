package ledger

import (
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
	"unique"

	"github.com/swell/swell/autoscaler/decider"
	"github.com/swell/swell/autoscaler/explain"
	"github.com/swell/swell/autoscaler/internal/owner"
	"github.com/swell/swell/autoscaler/multiscaler"
	"github.com/swell/swell/autoscaler/simulator"
	"github.com/swell/swell/autoscaler/simulator/traffic"
	"github.com/swell/swell/collector"
	"github.com/swell/swell/config/settings"
)

var (
	start = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	key   = collector.Key{Namespace: "shop", Name: "hello-1"}
)

func resolve(slots int64, annotations map[string]string) (own settings.Revision, kept unique.Handle[Settings]) {
	prefixed := map[string]string{}
	for name, value := range annotations {
		prefixed["autoscaling.knative.dev/"+name] = value
	}
	parsed, _ := settings.Annotations{}.Update(prefixed)
	own = settings.Resolve(settings.Cluster{}, parsed, slots)
	return own, SettingsOf(settings.Cluster{}, parsed, slots, own.Spec.Objective)
}

// replay serves a trace with Swell in charge, through a real meter and multiscaler, and returns the ledger's figures for the whole of it.
func replay(trace []traffic.Request, slots int64, startup time.Duration, annotations map[string]string) explain.Comparison {
	type request struct {
		collector.Request
		// left is the run time of a request that waits, and the end of one that runs.
		left time.Duration
	}
	const step = 50 * time.Millisecond
	var (
		own, kept        = resolve(slots, annotations)
		l, meter         = New(), collector.NewMeter("a", start)
		stale            = true
		o                = owner.Owner{Scaler: multiscaler.New(func(collector.Key) { stale = true }), Key: key, Spec: own.Spec}
		waiting, running []request
		starting         owner.StartingPods
		ready            = int32(1)
		at               time.Duration
	)
	o.Scaler.OnTraffic(l.Record)
	for ; len(trace)+len(waiting)+len(running) > 0; at += step {
		now := start.Add(at)
		if started := starting.Finish(now.Add(-startup)); started > 0 {
			ready, stale = ready+started, true
		}
		running = slices.DeleteFunc(running, func(r request) bool {
			if r.left <= at {
				r.End(now)
			}
			return r.left <= at
		})
		free := func() bool { return ready > 0 && (slots == 0 || len(running) < int(ready)*int(slots)) }
		for ; len(waiting) > 0 && free(); waiting = waiting[1:] {
			waiting[0].SetRunning(now, true)
			running = append(running, request{waiting[0].Request, at + waiting[0].left})
		}
		for ; len(trace) > 0 && trace[0].Arrival <= at; trace = trace[1:] {
			r := request{meter.Begin(key, now, free()), max(trace[0].Duration-step/2, 1)}
			if r.SetDeadline(collector.Deadline{Within: own.Spec.Objective.Within, Latency: own.Spec.Objective.Latency}); free() {
				running = append(running, request{r.Request, at + r.left})
			} else {
				waiting = append(waiting, r)
			}
		}
		if at%collector.Interval == 0 {
			o.Scaler.Receive(meter.Regular(now), now)
		} else if batch, due := meter.Urgent(now); due {
			o.Scaler.Receive(batch, now)
		}
		if at%decider.Beat == 0 {
			o.Scaler.Beat(now)
		}
		if stale || at%decider.Beat == 0 {
			count := o.Plan(ready+starting.Count(), ready, now).Count
			stale = count != ready+starting.Count()
			starting.Resize(count-ready, now)
			ready = min(ready, count)
			l.Track(key, Observed{Service: "hello", Settings: kept, Replicas: count, Ready: ready}, now)
		}
	}
	c, _ := l.Compare(explain.Claim{Namespace: key.Namespace, Name: key.Name}, start.Add(at))
	return c
}

// estimateAndSimulation returns the ledger's estimate for Knative, and what Knative's own scaler does in the simulator.
func estimateAndSimulation(t *testing.T, trace []traffic.Request, slots int64, startup time.Duration, annotations map[string]string) (explain.Cost, simulator.Result) {
	stock, _ := resolve(slots, nil)
	own, _ := resolve(slots, annotations)
	options := simulator.Options{Trace: []traffic.Service{{Requests: trace}}, Phases: []simulator.Phase{{Settings: own}}, Slots: slots, Startup: startup, Knative: true}
	options.Late = new(options.Lateness())
	options.Phases[0].Settings = stock
	simulated, err := simulator.Run(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	c := replay(trace, slots, startup, annotations)
	t.Logf("pod-seconds %.0f of %.0f (%+.1f%%), late %.1f%% of %.1f%%, starts %d of %d; Swell had %.0f pod-seconds and %.1f%% late",
		c.Knative.PodSeconds, simulated.PodSeconds, 100*(c.Knative.PodSeconds/simulated.PodSeconds-1), 100**c.Knative.LateShare, 100*simulated.LateShare,
		c.Knative.PodStarts, simulated.PodStarts, c.Swell.PodSeconds, 100**c.Swell.LateShare)
	return c.Knative, simulated
}

// The estimate must not depend on what Swell did, so Swell runs with far fewer and far more pods than Knative.
func TestTheEstimateIsNearKnativesOwnScaler(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	var trace []traffic.Request
	for at := 0.0; at < 3600; at += random.ExpFloat64() / 6 {
		if wave := math.Sin(at / 100); random.Float64() < wave {
			trace = append(trace, traffic.Request{Arrival: time.Duration(at * 1e9), Duration: time.Duration(random.ExpFloat64() * 2e9)})
		}
	}
	for name, c := range map[string]struct {
		slots       int64
		annotations map[string]string
	}{
		"by default":               {2, nil},
		"with spare pods":          {2, map[string]string{"spare-pods": "5", "idle-timeout": "1h"}},
		"with a latency objective": {2, map[string]string{"objective": "p90 latency 6s"}},
		"with a slow scale-up":     {2, map[string]string{"scale-up-delay": "20s"}},
		"with no limit on a pod":   {0, map[string]string{"idle-timeout": "1h"}},
	} {
		t.Run(name, func(t *testing.T) {
			estimate, simulated := estimateAndSimulation(t, trace, c.slots, 10*time.Second, c.annotations)
			if math.Abs(estimate.PodSeconds/simulated.PodSeconds-1) > 0.1 || math.Abs(*estimate.LateShare-simulated.LateShare) > 0.03 {
				t.Error("the estimate is too far off")
			}
		})
	}
}

// It gives the figures in docs/compare.md, from the first 23 hours of each trace.
func TestTheEstimateOnRealTraces(t *testing.T) {
	if os.Getenv("TRACES") == "" {
		t.Skip("TRACES does not name the folder with the traces")
	}
	for _, c := range []struct {
		name    string
		slots   int64
		startup time.Duration
	}{
		{"mooncake-1h", 8, 30 * time.Second}, {"nasa-3h", 1, 2 * time.Second}, {"nasa-3d", 1, 10 * time.Second}, {"nasa-sparse-4d", 4, 5 * time.Second},
		{"agents-1d", 4, time.Minute}, {"database-3d", 4, 20 * time.Second}, {"llm-3d", 4, 2 * time.Minute},
	} {
		t.Run(c.name, func(t *testing.T) {
			trace, err := traffic.ReadTrace([]string{filepath.Join(os.Getenv("TRACES"), "corpus", c.name+".csv.gz")}, nil, nil)
			if err != nil {
				t.Fatal(err)
			}
			day := slices.DeleteFunc(trace.Services[0].Requests, func(r traffic.Request) bool { return r.Arrival > 23*time.Hour })
			for _, annotations := range []map[string]string{nil, {"objective": "p99 wait 1s"}, {"objective": "p90 latency 20s"}} {
				if estimate, simulated := estimateAndSimulation(t, day, c.slots, c.startup, annotations); math.Abs(estimate.PodSeconds/simulated.PodSeconds-1) > 0.2 {
					t.Errorf("with %v, the pod-seconds are over 20%% off", annotations)
				}
			}
		})
	}
}
