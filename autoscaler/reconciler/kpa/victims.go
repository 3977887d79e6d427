package kpa

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"knative.dev/serving/pkg/resources"

	"github.com/swell/swell/collector"
)

const (
	// surveyTimeout is how long a scale-down waits for answers. After that the count falls anyway.
	surveyTimeout = 500 * time.Millisecond
	// scrapedLately says that the collector has its reasons to look at the pods.
	scrapedLately = 3 * collector.Interval
)

// Surveyor sums the given number of answers, or those that come before ctx ends. It returns nil if none does.
type Surveyor func(ctx context.Context, survey collector.Survey, expected int) collector.Occupancy

// victimPicker steers a scale-down to the pods that have least to do.
type victimPicker struct {
	survey Surveyor
	client typedcorev1.PodsGetter
	// activators is how many may answer a survey, ready or not.
	activators atomic.Int32
}

// pick marks all but the keep busiest pods, and must come just before the count falls.
// If anything fails, Kubernetes picks the pods as it always does.
func (p *victimPicker) pick(ctx context.Context, revision resources.PodAccessor, survey collector.Survey, keep int32) error {
	occupancy := p.ask(ctx, survey)
	// Pods that are not ready go first anyway.
	pods, err := listPods(revision, isServing)
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return err
	}
	// Activators fill the pods in the order of their addresses, so the last ones are the least likely to get a request now.
	slices.SortFunc(pods, func(a, b *corev1.Pod) int {
		return cmp.Or(cmp.Compare(occupancy[a.Status.PodIP], occupancy[b.Status.PodIP]),
			cmp.Compare(deletionCost(a), deletionCost(b)), strings.Compare(b.Status.PodIP, a.Status.PodIP))
	})
	var leaving int
	if occupancy != nil && len(pods) > int(keep) {
		leaving = len(pods) - int(keep)
		survey.Direct = false
		for _, pod := range pods[:leaving] {
			survey.Retire = append(survey.Retire, pod.Status.PodIP)
		}
		p.ask(ctx, survey)
	}
	return setMarks(ctx, p.client, pods, leaving)
}

func (p *victimPicker) ask(ctx context.Context, survey collector.Survey) collector.Occupancy {
	ctx, cancel := context.WithTimeout(ctx, surveyTimeout)
	defer cancel()
	expected := int(p.activators.Load())
	if survey.Direct {
		expected++
	}
	return p.survey(ctx, survey, expected)
}
