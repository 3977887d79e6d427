package reconcile

import (
	"errors"
	"maps"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	corefake "k8s.io/client-go/kubernetes/typed/core/v1/fake"
	clienttesting "k8s.io/client-go/testing"

	"github.com/swell/swell/collector"
)

// fourPods is a revision with four ready pods, whose load needs a pod for each 10.
func fourPods(load float64) state {
	return state{active: active, replicas: 4, ready: 4, mode: proxy, load: load, unscraped: true, occupancy: collector.Occupancy{}}
}

// restart returns a new autoscaler that finds the same pods.
func (w *world) restart(s state) *world {
	next := newWorld(w.t, s)
	if err := next.podCache.Replace(w.podCache.List(), ""); err != nil {
		w.t.Fatal(err)
	}
	return next
}

func TestAPodThatSurvivesItsMarkGetsItsOwnCostBackAfterARestart(t *testing.T) {
	cost := func(value string) map[string]string { return map[string]string{corev1.PodDeletionCost: value} }
	for name, c := range map[string]struct {
		// before is the cost that pod 3 has at first, and meanwhile is one that its user sets while it is marked.
		before, meanwhile string
		want              map[string]string
	}{
		"its own cost":              {before: "-7", want: cost("-7")},
		"no cost":                   {},
		"a mark with no saved cost": {before: firstToGo},
		"a newer cost":              {before: "-7", meanwhile: "9", want: cost("9")},
	} {
		// The mark goes when the count stays after all, and also when the next scale-down finds the pod busy.
		for _, load := range []float64{40, 15} {
			synctest.Test(t, func(t *testing.T) {
				s := fourPods(15)
				if c.before != "" {
					s.costs = map[string]string{"3": c.before}
				}
				w := newWorld(t, s)
				if w.reconcile(); w.pod("3").Annotations[corev1.PodDeletionCost] != firstToGo {
					t.Fatalf("%s: the pod was not marked: %v", name, w.pod("3").Annotations)
				}
				if c.meanwhile != "" {
					w.pod("3").Annotations[corev1.PodDeletionCost] = c.meanwhile
				}
				s = fourPods(load)
				s.occupancy["3"] = 1
				w = w.restart(s)
				w.reconcile()
				time.Sleep(time.Minute)
				if got := w.pod("3").Annotations; !maps.Equal(got, c.want) {
					t.Errorf("%s, at a load of %g: got %v, want %v", name, load, got, c.want)
				}
			})
		}
	}
}

func TestMarksStayUntilKubernetesHasDeletedTheirPods(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := fourPods(15)
		s.replicas, s.costs = 2, map[string]string{"2": firstToGo, "3": firstToGo}
		w := newWorld(t, s)
		w.reconcile()
		if time.Sleep(time.Minute); len(w.victimCalls) > 0 {
			t.Errorf("got %q", w.victimCalls)
		}
	})
}

func TestARefusedRestoreIsTriedAgainAfterAPause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := fourPods(40)
		s.costs = map[string]string{"3": firstToGo}
		w := newWorld(t, s)
		pods := w.own.victims.Client.(*corefake.FakeCoreV1)
		pods.PrependReactor("patch", "pods", func(clienttesting.Action) (bool, runtime.Object, error) { return true, nil, errors.New("denied") })
		for range 25 {
			w.reconcile()
			time.Sleep(time.Second + time.Millisecond)
		}
		if time.Sleep(time.Minute); len(pods.Actions()) != 3 {
			t.Errorf("got %d tries in 25 s, want one every 10 s", len(pods.Actions()))
		}
	})
}
