package kpa

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"knative.dev/pkg/logging"

	"github.com/swell/swell/collector"
)

const (
	// The count falls anyway once the answers, or the marks, have taken this long.
	surveyTimeout, markTimeout = 500 * time.Millisecond, 3 * time.Second
	parallelMarks              = 8
	// scrapedLately says that the collector has its reasons to look at the pods.
	scrapedLately = 3 * collector.Interval
)

// firstToGo is the lowest cost that the API server takes.
var firstToGo = strconv.Itoa(math.MinInt32)

// Surveyor sums the given number of answers, or those that come before ctx ends. It returns nil if none does.
type Surveyor func(ctx context.Context, survey collector.Survey, expected int) collector.Occupancy

// sparer steers a scale-down to the pods that have least to do.
type sparer struct {
	survey Surveyor
	client typedcorev1.PodsGetter
	// activators is how many answer a survey.
	activators atomic.Int32
}

// spare must come just before the count falls to keep. If anything fails, Kubernetes picks the pods as it always does.
func (s *sparer) spare(ctx context.Context, v *view, keep int32) {
	if keep == 0 {
		return
	}
	// Pods that are not ready go first anyway.
	var pods []*corev1.Pod
	if err := v.pods.ProcessPods(func(pod *corev1.Pod) { pods = append(pods, pod) }, isServing); err != nil || len(pods) <= int(keep) {
		return
	}
	survey := collector.Survey{Key: v.key(), Direct: v.now.Sub(v.status.Scraped) < scrapedLately}
	occupancy := s.ask(ctx, survey)
	// Activators fill the pods in the order of their addresses, so the last ones are the least likely to get a request now.
	slices.SortFunc(pods, func(a, b *corev1.Pod) int {
		return cmp.Or(cmp.Compare(occupancy[a.Status.PodIP], occupancy[b.Status.PodIP]),
			cmp.Compare(ownCost(a), ownCost(b)), strings.Compare(b.Status.PodIP, a.Status.PodIP))
	})
	var leaving int
	if occupancy != nil {
		leaving = len(pods) - int(keep)
		survey.Direct = false
		for _, pod := range pods[:leaving] {
			survey.Retire = append(survey.Retire, pod.Status.PodIP)
		}
		s.ask(ctx, survey)
	}
	if err := s.mark(ctx, pods, leaving); err != nil {
		logging.FromContext(ctx).Warnw("Could not mark the idle pods, so busy ones may go", zap.Error(err))
	}
}

func (s *sparer) ask(ctx context.Context, survey collector.Survey) collector.Occupancy {
	ctx, cancel := context.WithTimeout(ctx, surveyTimeout)
	defer cancel()
	expected := int(s.activators.Load())
	if survey.Direct {
		expected++
	}
	return s.survey(ctx, survey, expected)
}

// mark gives the first pods our cost, and takes it from any other that an earlier scale-down left it on.
func (s *sparer) mark(ctx context.Context, pods []*corev1.Pod, leaving int) error {
	ctx, cancel := context.WithTimeout(ctx, markTimeout)
	defer cancel()
	var writes errgroup.Group
	writes.SetLimit(parallelMarks)
	for i, pod := range slices.Backward(pods) {
		if (i < leaving) == (pod.Annotations[corev1.PodDeletionCost] == firstToGo) {
			continue
		}
		cost := "null"
		if i < leaving {
			cost = strconv.Quote(firstToGo)
		}
		writes.Go(func() error {
			patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%s}}}`, corev1.PodDeletionCost, cost)
			if _, err := s.client.Pods(pod.Namespace).Patch(ctx, pod.Name, types.MergePatchType, patch, metav1.PatchOptions{}); !apierrors.IsNotFound(err) {
				return err
			}
			return nil
		})
	}
	return writes.Wait()
}

// ownCost is what the pod's user has set, which decides between pods that are equally busy.
func ownCost(pod *corev1.Pod) int {
	cost, _ := strconv.Atoi(pod.Annotations[corev1.PodDeletionCost]) // Unset is 0.
	return cost
}

func isServing(pod *corev1.Pod) bool { return pod.DeletionTimestamp == nil && isReady(pod) }

func isReady(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}
