package parity

import (
	"fmt"
	"math"
	"math/rand/v2"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"knative.dev/pkg/kmap"
	"knative.dev/serving/pkg/apis/autoscaling"
	"knative.dev/serving/pkg/apis/autoscaling/v1alpha1"
)

func pick[T any](random *rand.Rand, values ...T) T { return values[random.IntN(len(values))] }

// randomSettings sets each key half of the time, an annotation in any of its spellings.
func randomSettings(random *rand.Rand) (map[string]string, *v1alpha1.PodAutoscaler) {
	between := func(least, most int) string { return fmt.Sprint(least + random.IntN(most-least+1)) }
	window := func() string { return pick(random, between(6, 30), between(6, 120), between(120, 600)) + "s" }
	burst := func() string { return pick(random, "-1", "0", between(1, 300), "12.5") }

	configMap := map[string]string{}
	for _, entry := range [][2]string{
		{"container-concurrency-target-default", between(1, 200)},
		{"container-concurrency-target-percentage", pick(random, between(2, 100), "0.8", "1")},
		{"requests-per-second-target-default", between(1, 400)},
		{"stable-window", window()},
		{"panic-window-percentage", between(1, 100)},
		{"panic-threshold-percentage", between(50, 1000)},
		{"max-scale-up-rate", pick(random, "1.1", "1.5", "2", "10")},
		{"max-scale-down-rate", pick(random, "1.05", "1.5", "3", "100")},
		{"scale-down-delay", between(0, 61) + "s"},
		{"target-burst-capacity", burst()},
	} {
		if random.IntN(2) == 0 {
			configMap[entry[0]] = entry[1]
		}
	}

	annotations := map[string]string{autoscaling.ClassAnnotationKey: autoscaling.KPA, autoscaling.GroupName + "/policy": "classic"}
	for _, entry := range []struct {
		spellings kmap.KeyPriority
		value     string
	}{
		{autoscaling.MetricAnnotation, pick(random, "concurrency", "rps")},
		{autoscaling.TargetAnnotation, pick(random, between(1, 100), "0.5", "10")},
		{autoscaling.TargetUtilizationPercentageAnnotation, pick(random, between(1, 100), "100")},
		{autoscaling.WindowAnnotation, window()},
		{autoscaling.MetricAggregationAlgorithmAnnotation, pick(random, "linear", "weighted-exponential", "weightedExponential")},
		{autoscaling.PanicWindowPercentageAnnotation, pick(random, between(1, 100), "12.5")},
		{autoscaling.PanicThresholdPercentageAnnotation, between(110, 1000)},
		{autoscaling.ActivationScale, between(2, 6)},
		{autoscaling.ScaleDownDelayAnnotation, between(0, 61) + "s"},
		{autoscaling.TargetBurstCapacityAnnotation, burst()},
	} {
		if random.IntN(2) == 0 {
			annotations[pick(random, entry.spellings...)] = entry.value
		}
	}
	return configMap, &v1alpha1.PodAutoscaler{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "revision", Annotations: annotations},
		Spec: v1alpha1.PodAutoscalerSpec{
			ContainerConcurrency: pick[int64](random, 0, 0, 1, 4, 80),
			Reachability:         pick(random, v1alpha1.ReachabilityReachable, v1alpha1.ReachabilityUnknown, v1alpha1.ReachabilityUnreachable),
		},
	}
}

// randomLoad gives a sample a second, in phases: steady at a whole number of pods, noisy, ramping, spiky, idle, or with no sample at all.
func randomLoad(random *rand.Rand, target float64) func() (value float64, sampled bool) {
	var (
		phase, left int
		level       float64
	)
	return func() (float64, bool) {
		if left == 0 {
			phase, left = random.IntN(6), 1+random.IntN(pick(random, 10, 90))
			level = target * math.Floor(math.Pow(60, random.Float64()))
		}
		left--
		switch phase {
		case 0:
			return level, true
		case 1:
			return 2 * level * random.Float64(), true
		case 2:
			level *= 1.03
			return level, true
		case 3:
			return level * pick[float64](random, 0, 0, 0, 0, 10), true
		}
		return 0, phase == 4
	}
}
