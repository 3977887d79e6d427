package settings

import (
	"math"
	"slices"
	"time"

	"knative.dev/serving/pkg/apis/autoscaling"

	"github.com/swell/swell/autoscaler/decider"
)

// key is one row of the table. Parsing, validation and the reference page all follow from it.
type key struct {
	// annotation holds the spellings under autoscaling.knative.dev/, the preferred one first.
	annotation []string
	// configMap holds those in config-autoscaler.
	configMap []string
	// mistakes are other names that people write for the annotation.
	mistakes []string
	// swell marks what Knative does not have, and hpa what the hpa class uses.
	swell, hpa bool

	value value
	// configMapValue, if set, replaces value in config-autoscaler, where Knative's range differs.
	configMapValue *value
	// otherClassValue, if set, replaces it on a revision of another class than the default.
	otherClassValue *value

	// initial is the default. Where it is empty, unset says what happens instead.
	initial, unset string
	meaning        string
}

const (
	unbounded = math.MaxFloat64
	forever   = time.Duration(math.MaxInt64)
)

var paceSpellings = []string{"scale-up-replicas-per-second", "scale_up_replicas_per_second"}

// table is applied from top to bottom, so a later row overrides an earlier one of the same layer.
var table = []key{
	{
		annotation: []string{"policy"}, configMap: []string{"policy"}, swell: true, initial: string(decider.Responsive),
		value: oneOf(func(v *values) *decider.Policy { return &v.spec.Policy }, decider.Responsive, decider.Adaptive, decider.Classic),
		meaning: "`responsive` grows as soon as a report calls for it, and takes a backlog as work to drain. `adaptive` also keeps " +
			"pods for bursts that repeat. `classic` gives Knative's answer for the same load. See [policies](policies.md).",
	},
	{
		annotation: []string{"metric"}, hpa: true, initial: autoscaling.Concurrency,
		otherClassValue: new(text()),
		value:           oneOf(func(v *values) *decider.Metric { return &v.spec.Metric }, decider.Concurrency, decider.RPS),
		meaning:         "The unit of load: requests present, or requests a second. The `hpa` class takes `cpu`, `memory` or a custom metric.",
	},
	{
		annotation: []string{"target"}, hpa: true, unset: "`containerConcurrency`, or the target default",
		mistakes: []string{"target-concurrency", "concurrency", "target-rps", "container-concurrency-target-default", "requests-per-second-target-default"},
		value:    number(nil, autoscaling.TargetMin, unbounded),
		meaning:  "The load that one pod can take. For `concurrency`, `containerConcurrency` caps it.",
	},
	{
		annotation: []string{"target-utilization-percentage", "targetUtilizationPercentage"},
		mistakes:   []string{"utilization", "container-concurrency-target-percentage"},
		unset:      "70 for `rps`; else `container-concurrency-target-percentage`",
		value:      number(nil, 1, 100),
		meaning:    "The share of the target to aim for.",
	},
	{
		configMap: []string{"container-concurrency-target-default"}, initial: "100",
		value:   above(func(v *values) *float64 { return &v.knative.ContainerConcurrencyTargetDefault }, 0),
		meaning: "The `concurrency` target of a revision with neither `target` nor `containerConcurrency`.",
	},
	{
		configMap: []string{"container-concurrency-target-percentage"}, initial: "70",
		value:   percentageOrFraction(func(v *values) *float64 { return &v.knative.ContainerConcurrencyTargetFraction }),
		meaning: "The share of a `concurrency` target to aim for. A value up to 1 is read as a fraction.",
	},
	{
		configMap: []string{"requests-per-second-target-default"}, initial: "200",
		value:   number(func(v *values) *float64 { return &v.knative.RPSTargetDefault }, autoscaling.TargetMin, unbounded),
		meaning: "The `rps` target of a revision without `target`.",
	},
	{
		annotation: []string{"window"}, configMap: []string{"stable-window"}, hpa: true, initial: "60s",
		value:   wholeSeconds(func(v *values) *time.Duration { return &v.spec.StableWindow }, autoscaling.WindowMin, autoscaling.WindowMax),
		meaning: "The stable window: the time over which load is averaged. In the `hpa` class, the annotation sets both stabilization windows.",
	},
	{
		annotation: []string{"metric-aggregation-algorithm", "metricAggregationAlgorithm"},
		initial:    autoscaling.MetricAggregationAlgorithmLinear,
		value:      algorithm(),
		meaning:    "How both windows average. The weighted one makes recent seconds count for more.",
	},
	{
		annotation: []string{"panic-window-percentage", "panicWindowPercentage"}, configMap: []string{"panic-window-percentage"}, initial: "10",
		value: number(func(v *values) *float64 { return &v.panicWindowPercentage },
			autoscaling.PanicWindowPercentageMin, autoscaling.PanicWindowPercentageMax),
		meaning: "The panic window as a share of the stable one, rounded to seconds and at least one.",
	},
	{
		annotation: []string{"panic-threshold-percentage", "panicThresholdPercentage"}, configMap: []string{"panic-threshold-percentage"}, initial: "200",
		value:          number(panicThreshold, autoscaling.PanicThresholdPercentageMin, autoscaling.PanicThresholdPercentageMax),
		configMapValue: new(number(panicThreshold, 0, unbounded)),
		meaning: "A panic starts when the panic window wants this share of the ready pods. " +
			"In a panic the count follows that window and does not fall.",
	},
	{
		annotation: []string{"tolerance"}, configMap: []string{"tolerance"}, swell: true, hpa: true, unset: "0.1; 0 for `classic`",
		value: fraction(func(v *values, f float64) { *upTolerance(v), *downTolerance(v) = f, f }),
		meaning: "The count stays while the load is within this share of what the current pods are meant for. " +
			"It never holds back a load over the panic threshold, a waiting request, or a move to or from zero.",
	},
	{
		annotation: []string{"scale-up-tolerance"}, configMap: []string{"scale-up-tolerance"}, swell: true, hpa: true, unset: "`tolerance`",
		value:   fraction(func(v *values, f float64) { *upTolerance(v) = f }),
		meaning: "`tolerance` for growth alone.",
	},
	{
		annotation: []string{"scale-down-tolerance"}, configMap: []string{"scale-down-tolerance"}, swell: true, hpa: true, unset: "`tolerance`",
		value:   fraction(func(v *values, f float64) { *downTolerance(v) = f }),
		meaning: "`tolerance` for shrinking alone.",
	},
	{
		annotation: []string{"max-scale-up-rate"}, configMap: []string{"max-scale-up-rate"}, initial: "1000",
		value:   above(func(v *values) *float64 { return &v.spec.MaxUpRate }, 1),
		meaning: "The count is at most this many times the ready pods, rounded up. The annotation is Swell's.",
	},
	{
		annotation: []string{"max-scale-down-rate"}, configMap: []string{"max-scale-down-rate"}, initial: "2",
		value:   above(func(v *values) *float64 { return &v.spec.MaxDownRate }, 1),
		meaning: "Every 2 s the count falls to no less than the ready pods divided by this, rounded down. The annotation is Swell's.",
	},
	{
		annotation: []string{"activation-scale"}, unset: "none",
		value:   count(func(v *values) *int32 { return &v.spec.ActivationScale }, 2),
		meaning: "The least count while there is any load.",
	},
	{
		annotation: []string{"scale-up-delay"}, configMap: []string{"scale-up-delay"}, swell: true, hpa: true, initial: "0s",
		value:   wholeSeconds(upDelay, 0, autoscaling.WindowMax),
		meaning: "How long the load must want more pods before the count rises.",
	},
	{
		annotation: []string{"scale-down-delay", "scaleDownDelay"}, configMap: []string{"scale-down-delay"}, hpa: true, initial: "0s",
		value:          wholeSeconds(downDelay, 0, autoscaling.WindowMax),
		configMapValue: new(wholeSeconds(downDelay, 0, forever)),
		meaning:        "How long the load must want fewer pods before the count falls.",
	},
	{
		annotation: []string{"behavior"}, configMap: []string{"behavior"}, swell: true, hpa: true, unset: "none",
		value: behaviorBlock(),
		meaning: "Policies that limit how far the count moves in a period. Its windows and tolerances override the plain keys beside it. " +
			"The annotation replaces the ConfigMap's block whole.",
	},
	{
		annotation: paceSpellings, configMap: paceSpellings, swell: true, hpa: true, initial: unlimited,
		value:   rate(func(v *values) *float64 { return &v.spec.Pace }),
		meaning: "The pods that a revision may add in a second, for any cause. Any T seconds add at most `rate*T + max(1, rate)`.",
	},
	{
		configMap: []string{"cluster-scale-up-replicas-per-second"}, swell: true, initial: unlimited,
		value:   rate(func(v *values) *float64 { return &v.spec.ClusterPace }),
		meaning: "The same for all revisions together. Those with waiting requests go first, and none starves.",
	},
	{
		annotation: []string{"max-pending-pods"}, configMap: []string{"max-pending-pods"}, swell: true, initial: unlimited,
		value:   orUnlimited(count(func(v *values) *int32 { return &v.spec.MaxPending }, 0)),
		meaning: "The most pods of a revision that may be asked for and not yet ready.",
	},
	{
		annotation: []string{"min-scale", "minScale"}, configMap: []string{"min-scale"}, hpa: true, initial: "0",
		mistakes: []string{"min", "min-replicas", "min-pods", "enable-scale-to-zero"},
		value:    count(func(v *values) *int32 { return &v.spec.MinScale }, 0),
		meaning:  "The least count of a revision that a route reaches.",
	},
	{
		annotation: []string{"max-scale", "maxScale"}, configMap: []string{"max-scale"}, hpa: true, initial: "0",
		mistakes: []string{"max", "max-replicas", "max-pods", "max-scale-limit"},
		value:    count(func(v *values) *int32 { return &v.spec.MaxScale }, 0),
		meaning:  "The highest count; 0 is unlimited. It wins over a higher `min-scale` or `initial-scale` from elsewhere.",
	},
	{
		configMap: []string{"max-scale-limit"}, initial: "0",
		value:   count(func(v *values) *int32 { return &v.knative.MaxScaleLimit }, 0),
		meaning: "The highest `max-scale` that Knative's webhook admits; 0 is unlimited. It also caps `schedule` and `paused`.",
	},
	{
		annotation: []string{"schedule"}, configMap: []string{"schedule"}, swell: true, unset: none,
		mistakes: []string{"cron"},
		value:    scheduleEntries(),
		meaning:  "`min-scale` and `max-scale` by weekday and time of day. Where entries overlap, the last that sets a bound wins. See [schedules](controls/schedule.md).",
	},
	{
		annotation: []string{"spare-pods"}, configMap: []string{"spare-pods"}, swell: true, initial: "0",
		value:   count(func(v *values) *int32 { return &v.spec.SparePods }, 0),
		meaning: "Pods on top of those that the load needs, while the revision is awake and within `max-scale`. See [spare pods](controls/spare-pods.md).",
	},
	{
		annotation: []string{"idle-timeout"}, configMap: []string{"idle-timeout"}, swell: true, unset: none,
		value:   idleTimeout(),
		meaning: "How long after the last request the last pod goes. See [idleness](controls/idle.md).",
	},
	{
		annotation: []string{"ignore-paths"}, configMap: []string{"ignore-paths"}, swell: true, unset: none,
		value:   ignoredPaths(),
		meaning: "Requests for these paths neither wake a revision nor keep it awake; at zero they get a 503. It keeps the activator in the path.",
	},
	{
		annotation: []string{"paused"}, configMap: []string{"paused"}, swell: true, initial: "false",
		mistakes: []string{"paused-replicas"},
		value:    pause(),
		meaning:  "`true` freezes the count, and a number sets it, whatever the load and the bounds. At zero, requests get a 503 at once. See [pausing](controls/pause.md).",
	},
	{
		annotation: []string{"initial-scale", "initialScale"}, configMap: []string{"initial-scale"}, hpa: true, initial: "1",
		value:   count(func(v *values) *int32 { return &v.spec.InitialScale }, 0),
		meaning: "The count that a new revision must reach once to become ready.",
	},
	{
		configMap: []string{"allow-zero-initial-scale"}, initial: "false",
		value:   boolean(func(v *values) *bool { return &v.knative.AllowZeroInitialScale }),
		meaning: "Whether `initial-scale` may be 0.",
	},
	{
		configMap: []string{"enable-scale-to-zero"}, initial: "true",
		value:   boolean(func(v *values) *bool { return &v.knative.EnableScaleToZero }),
		meaning: "Whether the last pod may go.",
	},
	{
		configMap: []string{"scale-to-zero-grace-period"}, initial: "30s",
		value:   duration(func(v *values) *time.Duration { return &v.knative.ScaleToZeroGracePeriod }, time.Nanosecond, forever),
		meaning: "How long the activator must have been in the request path before the last pod goes.",
	},
	{
		annotation: []string{"scale-to-zero-pod-retention-period", "scaleToZeroPodRetentionPeriod"},
		configMap:  []string{"scale-to-zero-pod-retention-period"}, initial: "0s",
		mistakes:       []string{"scale-to-zero-grace-period"},
		value:          duration(retention, 0, autoscaling.WindowMax),
		configMapValue: new(duration(retention, 0, forever)),
		meaning:        "How long the last pod stays after the load has stopped wanting it.",
	},
	{
		annotation: []string{"target-burst-capacity", "targetBurstCapacity"}, configMap: []string{"target-burst-capacity"}, initial: "211",
		value:   burstCapacity(),
		meaning: "The activator stays in the request path until the ready pods have this much capacity to spare: always at -1, only at zero pods at 0.",
	},
	{
		annotation: []string{"max-queued-requests"}, configMap: []string{"max-queued-requests"}, swell: true, initial: "0",
		value: count(func(v *values) *int32 { return &v.maxQueued }, 0),
		meaning: "The requests that may wait for the revision in one activator; more get a 503 with `Retry-After`. " +
			"At 0 it is Knative's 10,000. Any other value keeps the activator in the path.",
	},
	{
		annotation: []string{"max-queue-wait"}, configMap: []string{"max-queue-wait"}, swell: true, initial: "0s",
		value: duration(func(v *values) *time.Duration { return &v.maxQueueWait }, 0, forever),
		meaning: "How long a request may wait for a pod, a cold start included, before it gets a 503 with `Retry-After`. " +
			"At 0s only the revision's timeouts apply. Any other value keeps the activator in the path.",
	},
	{
		configMap: []string{"activator-capacity"}, initial: "100",
		value:   number(func(v *values) *float64 { return &v.knative.ActivatorCapacity }, 1, unbounded),
		meaning: "The load that one activator is meant for. It sets how many of them share a revision.",
	},
	{
		annotation: []string{"class"}, configMap: []string{"pod-autoscaler-class"}, hpa: true, initial: autoscaling.KPA,
		value:   text(),
		meaning: "Which autoscaler scales a revision. Swell takes the default class and `hpa.autoscaling.knative.dev`, and leaves the others alone.",
	},
}

func panicThreshold(v *values) *float64  { return &v.panicThresholdPercentage }
func retention(v *values) *time.Duration { return &v.knative.ScaleToZeroPodRetentionPeriod }

// keyNamed needs a name that the table has.
func keyNamed(name string) key {
	return table[slices.IndexFunc(table, func(k key) bool { return k.name() == name })]
}

// name is the key's preferred spelling, without a prefix.
func (k key) name() string { return slices.Concat(k.annotation, k.configMap)[0] }
