// Package parity compares Swell with Knative's own code.
package parity

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric/noop"
	"go.uber.org/zap"
	"k8s.io/apimachinery/pkg/types"
	"knative.dev/serving/pkg/apis/autoscaling"
	"knative.dev/serving/pkg/apis/autoscaling/v1alpha1"
	asconfig "knative.dev/serving/pkg/autoscaler/config"
	"knative.dev/serving/pkg/autoscaler/metrics"
	"knative.dev/serving/pkg/autoscaler/scaling"
	kparesources "knative.dev/serving/pkg/reconciler/autoscaling/kpa/resources"
	"knative.dev/serving/pkg/reconciler/autoscaling/resources"

	"github.com/swell/swell/autoscaler/decider"
	"github.com/swell/swell/config/settings"
)

const (
	seeds   = 1000
	seconds = 400
)

// seen counts the beats of each sort, so that a comparison that never meets one fails.
type seen map[string]int

// Both sides get the same annotations, ConfigMap and samples, and use their own parsers, windows and rules.
// The bounds are left out: Knative applies them after its scaler.
func TestClassicGivesKnativesAnswerAtEveryBeat(t *testing.T) {
	met := seen{}
	for seed := range uint64(seeds) {
		// Knative's scaler reads the clock when it is made.
		synctest.Test(t, func(t *testing.T) { compare(t, seed, met) })
	}
	t.Log(met)
	for _, sort := range []string{"zero", "panic", "spare capacity", "unreachable", "weighted", "rps"} {
		if met[sort] == 0 {
			t.Errorf("no beat was of the sort %q", sort)
		}
	}
	for _, stage := range []decider.Stage{decider.StageRatio, decider.StageActivation, decider.StagePanic, decider.StageStabilize} {
		if met[fmt.Sprint("stage ", stage)] == 0 {
			t.Errorf("stage %d settled no beat", stage)
		}
	}
}

func compare(t *testing.T, seed uint64, met seen) {
	random := rand.New(rand.NewPCG(seed, 0))
	configMap, pa := randomSettings(random)
	config, err := asconfig.NewConfigFromMap(configMap)
	if err != nil {
		t.Fatal(err)
	}
	key, logger := types.NamespacedName{Namespace: pa.Namespace, Name: pa.Name}, zap.NewNop().Sugar()
	buckets := metrics.NewMetricCollector(func(*v1alpha1.Metric, *zap.SugaredLogger) (metrics.StatsScraper, error) { return nil, nil }, logger)
	if err := buckets.CreateOrUpdate(resources.MakeMetric(pa, "", config)); err != nil {
		t.Fatal(err)
	}
	defer buckets.Delete(key.Namespace, key.Name)
	ready := new(pods(random.IntN(3) * random.IntN(10)))
	theirs := scaling.New(attribute.NewSet(), noop.NewMeterProvider(), key.Namespace, key.Name, buckets, ready, &kparesources.MakeDecider(pa, config).Spec)

	start, spec := time.Now(), resolve(t, configMap, pa)
	var windows decider.Windows
	// Swell's down window starts with the current count, and Knative's empty. A count of zero makes them alike.
	ours := decider.New(decider.Input{Spec: spec, Ready: int32(*ready), Now: start}, 0)

	load := randomLoad(random, spec.Target)
	for second := 1; second <= seconds; second++ {
		now := start.Add(time.Duration(second) * time.Second)
		if value, sampled := load(); sampled {
			stat := metrics.Stat{AverageConcurrentRequests: value, RequestCount: 7}
			if spec.Metric == decider.RPS {
				stat = metrics.Stat{AverageConcurrentRequests: 7, RequestCount: value}
			}
			buckets.Record(key, now, stat)
			windows.Add(spec, decider.Span{From: now.Add(-time.Second), To: now, Load: value})
		}
		if second%2 != 0 {
			continue
		}
		if random.IntN(100) == 0 {
			pa.Spec.Reachability = pick(random, v1alpha1.ReachabilityReachable, v1alpha1.ReachabilityUnreachable)
			pa.Annotations[autoscaling.TargetAnnotationKey] = fmt.Sprint(1 + random.IntN(50))
			theirs.Update(&kparesources.MakeDecider(pa, config).Spec)
			spec = resolve(t, configMap, pa)
		}

		in := decider.Input{Spec: spec, Ready: int32(*ready), Now: now}
		in.Load.Stable, in.Load.Panic = windows.Averages(spec, now, nil)
		got, want := ours.Beat(in), theirs.Scale(logger, now)
		if !want.ScaleValid || got.Count != want.DesiredPodCount || got.ExcessBurstCapacity != want.ExcessBurstCapacity {
			t.Fatalf("seed %d, second %d: count %d and burst capacity %d (%s), but Knative gives %+v\n%+v",
				seed, second, got.Count, got.ExcessBurstCapacity, got.Reason(), want, in)
		}
		met.note(&got)
		*ready += pods(math.Ceil(float64(got.Count-int32(*ready)) * pick(random, 0, 0.3, 1, 1)))
	}
}

func (s seen) note(d *decider.Decision) {
	spec := d.Input.Spec
	for sort, is := range map[string]bool{
		"beats": true, fmt.Sprint("stage ", d.Settled()): true, "zero": d.Count == 0, "panic": d.Panicking,
		"spare capacity": d.ExcessBurstCapacity > 0, "unreachable": spec.Unreachable, "weighted": spec.Weighted, "rps": spec.Metric == decider.RPS,
	} {
		if is {
			s[sort]++
		}
	}
}

func resolve(t *testing.T, configMap map[string]string, pa *v1alpha1.PodAutoscaler) decider.Spec {
	cluster, problems := settings.Cluster{}.Update(configMap)
	annotations, more := settings.Annotations{}.Update(pa.Annotations)
	if problems = append(problems, more...); len(problems) > 0 {
		t.Fatal(problems)
	}
	spec := settings.Resolve(cluster, annotations, pa.Spec.ContainerConcurrency).Spec
	spec.Unreachable = pa.Spec.Reachability == v1alpha1.ReachabilityUnreachable
	return spec
}

type pods int

func (p *pods) ReadyCount() (int, error)    { return int(*p), nil }
func (p *pods) NotReadyCount() (int, error) { return 0, nil }
