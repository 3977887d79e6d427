package kpa

import (
	"context"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"
	"knative.dev/serving/pkg/apis/autoscaling/v1alpha1"
	"knative.dev/serving/pkg/resources"
)

// scale is spec.replicas of one generation of a scale target.
type scale struct {
	uid        types.UID
	generation int64
	replicas   int32
	version    string
	// changed is read only while the revision is not tracked.
	changed time.Time
}

// replicas reads and writes spec.replicas of whatever a PodAutoscaler scales.
type replicas struct {
	client  dynamic.Interface
	listers func(schema.GroupVersionResource) (cache.GenericLister, error)
}

// read prefers our own last write to a cache that has yet to show it.
func (r replicas) read(pa *v1alpha1.PodAutoscaler, m *memory) (scale, error) {
	target, err := resources.GetScaleResource(pa.Namespace, pa.Spec.ScaleTargetRef, r.listers)
	if err != nil {
		return scale{}, err
	}
	if w := m.written; w != nil && w.uid == target.UID && w.generation > target.Generation {
		return *w, nil
	}
	current := scale{uid: target.UID, generation: target.Generation, replicas: ptr.Deref(target.Spec.Replicas, 1), version: target.ResourceVersion}
	// A watch that was down shows only the sum of the changes, which hides a rise that a fall undid.
	m.tracked, m.generation = m.tracked && target.Generation <= m.generation+1, target.Generation
	if !m.tracked {
		current.changed = replicasChanged(target.ManagedFields)
	}
	return current, nil
}

// write patches the object itself: Knative's role has no right to its scale subresource.
func (r replicas) write(ctx context.Context, v *view, count int32) error {
	resource, name, err := resources.ScaleResourceArguments(v.pa.Spec.ScaleTargetRef)
	if err != nil {
		return err
	}
	patch := fmt.Appendf(nil, `{"spec":{"replicas":%d}}`, count)
	if !v.memory.wroteLast && v.scale.version != "" {
		// A watch can be down for half a minute after calls work again. A step from a stale count would pass every limit.
		patch = fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q},"spec":{"replicas":%d}}`, v.scale.version, count)
	}
	// The API server applies a strategic patch sooner, but only to its own types.
	patchType := types.MergePatchType
	if resource.Group == appsv1.GroupName {
		patchType = types.StrategicMergePatchType
	}
	patched, err := r.client.Resource(*resource).Namespace(v.pa.Namespace).Patch(ctx, name, patchType, patch, metav1.PatchOptions{})
	if v.memory.wroteLast = err == nil; err != nil {
		return fmt.Errorf("scale %s to %d: %w", name, count, err)
	}
	v.memory.written = &scale{uid: patched.GetUID(), generation: patched.GetGeneration(), replicas: count, version: patched.GetResourceVersion()}
	v.memory.generation = patched.GetGeneration()
	return nil
}
