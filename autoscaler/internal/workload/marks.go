package workload

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
)

const (
	// savedCostKey is the annotation that holds the user's own deletion cost while a pod is marked.
	// It is on the pod so that any autoscaler replica can restore the cost, also after a restart.
	savedCostKey = "autoscaling.knative.dev/saved-pod-deletion-cost"
	// markTimeout is how long a scale-down waits for its marks. After that the count falls anyway.
	markTimeout   = 3 * time.Second
	parallelMarks = 8
)

// firstToGo is the lowest deletion cost that the API server accepts. A pod with this cost counts as marked.
var firstToGo = strconv.Itoa(math.MinInt32)

// annotationChanges are part of a merge patch, in which nil removes an annotation.
type annotationChanges map[string]*string

// setMarks marks the first leaving pods for deletion, and takes the marks off the others.
func setMarks(ctx context.Context, client typedcorev1.PodsGetter, pods []*corev1.Pod, leaving int) error {
	ctx, cancel := context.WithTimeout(ctx, markTimeout)
	defer cancel()
	var writes errgroup.Group
	writes.SetLimit(parallelMarks)
	for i, pod := range slices.Backward(pods) {
		changes := unmark(pod)
		if i < leaving {
			changes = mark(pod)
		}
		if changes != nil {
			writes.Go(func() error { return annotate(ctx, client, pod, changes) })
		}
	}
	return writes.Wait()
}

// mark gives a pod the lowest cost and saves the user's own. It returns nil if the pod is marked already.
func mark(pod *corev1.Pod) annotationChanges {
	if pod.Annotations[corev1.PodDeletionCost] == firstToGo {
		return nil
	}
	return annotationChanges{corev1.PodDeletionCost: &firstToGo, savedCostKey: annotation(pod, corev1.PodDeletionCost)}
}

// unmark restores the saved cost, or removes the cost if none was saved. It returns nil if there is nothing to undo.
func unmark(pod *corev1.Pod) annotationChanges {
	saved := annotation(pod, savedCostKey)
	switch {
	case pod.Annotations[corev1.PodDeletionCost] == firstToGo:
		return annotationChanges{corev1.PodDeletionCost: saved, savedCostKey: nil}
	case saved != nil: // The user has replaced the mark with a newer cost, which stays.
		return annotationChanges{savedCostKey: nil}
	}
	return nil
}

// hasLeftoverMark reports whether a pod that is not being deleted still shows that it was marked.
func hasLeftoverMark(pod *corev1.Pod) bool { return pod.DeletionTimestamp == nil && unmark(pod) != nil }

func annotate(ctx context.Context, client typedcorev1.PodsGetter, pod *corev1.Pod, changes annotationChanges) error {
	annotations, err := json.Marshal(changes)
	if err != nil {
		return err
	}
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":%s}}`, annotations)
	if _, err := client.Pods(pod.Namespace).Patch(ctx, pod.Name, types.MergePatchType, patch, metav1.PatchOptions{}); !apierrors.IsNotFound(err) {
		return err
	}
	return nil
}

// annotation is nil if the pod does not have it.
func annotation(pod *corev1.Pod, key string) *string {
	if value, found := pod.Annotations[key]; found {
		return &value
	}
	return nil
}

// deletionCost decides between pods that are equally busy.
func deletionCost(pod *corev1.Pod) int {
	cost, _ := strconv.Atoi(pod.Annotations[corev1.PodDeletionCost]) // Unset is 0.
	return cost
}
