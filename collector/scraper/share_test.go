package scraper

import (
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/swell/swell/collector"
	"github.com/swell/swell/test/wait"
)

func manyTargets() (targets []Target) {
	for i := range 3000 {
		targets = append(targets, Target{Key: collector.Key{Namespace: "default", Name: fmt.Sprintf("hello-%05d", i)}})
	}
	return targets
}

func TestEachRevisionHasOneOwnerAndOnlyALeaversMove(t *testing.T) {
	names, targets := []string{"a", "b", "c", "unready"}, manyTargets()
	owners := func(ready ...string) []string {
		owners := make([]string, len(targets))
		for _, name := range names {
			s := newShare(name)
			s.set(ready, time.Now())
			for i, target := range targets {
				if s.Owns(target.Key) {
					owners[i] += name
				}
			}
		}
		return owners
	}
	three, two, none, counts := owners("a", "b", "c"), owners("b", "a"), owners(), map[string]int{}
	for i := range targets {
		counts[three[i]]++
		if len(two[i]) != 1 || two[i] == "c" || three[i] != "c" && two[i] != three[i] || none[i] != "abcunready" {
			t.Fatalf("%v goes to %q of three, %q of two and %q of none", targets[i].Key, three[i], two[i], none[i])
		}
	}
	if len(counts) != 3 || min(counts["a"], counts["b"], counts["c"]) < 900 {
		t.Errorf("the shares are %v", counts)
	}
}

func TestARevisionIsScrapedThroughItsHandover(t *testing.T) {
	s, targets, start := newShare("a"), manyTargets(), time.Now()
	s.set([]string{"a"}, start.Add(-time.Hour))
	s.set([]string{"a", "b"}, start)
	half := len(slices.DeleteFunc(slices.Clone(targets), func(target Target) bool { return !s.Owns(target.Key) }))
	s.set([]string{"b"}, start.Add(Handover/2))
	for after, want := range map[time.Duration]int{Handover / 2: len(targets), Handover: half, 3 * Handover / 2: 0} {
		if got := len(s.Filter(targets, start.Add(after))); got != want {
			t.Errorf("after %v it scrapes %d, want %d", after, got, want)
		}
	}
}

func TestTheShareOfACollectorThatTurnsUnreadyMoves(t *testing.T) {
	pod := func(name, app string, ready corev1.ConditionStatus) *corev1.Pod {
		return &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: "system", Name: name, Labels: map[string]string{"app": app}},
			Status:     corev1.PodStatus{PodIP: "192.0.2.1", Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: ready}}},
		}
	}
	kube := fake.NewClientset(pod("a", "swell-collector", "True"), pod("b", "swell-collector", "True"), pod("c", "activator", "True"))
	s, err := WatchShare(wait.Context(t), kube, "system", "a")
	if err != nil {
		t.Fatal(err)
	}
	targets := manyTargets()
	owned := func() int { return len(s.Filter(targets, time.Now().Add(Handover))) }
	if got := owned(); got < 1400 || got > 1600 {
		t.Errorf("one of two has %d of %d", got, len(targets))
	}
	wait.For(t, "the other's share is taken", func() bool {
		_, err := kube.CoreV1().Pods("system").Update(t.Context(), pod("b", "swell-collector", "False"), metav1.UpdateOptions{})
		return err == nil && owned() == len(targets)
	})
}
