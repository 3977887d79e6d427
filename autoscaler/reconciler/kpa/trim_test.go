package kpa

import (
	"reflect"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/tools/cache"
	"knative.dev/serving/pkg/apis/autoscaling/v1alpha1"
	"knative.dev/serving/pkg/apis/serving"
	"knative.dev/serving/pkg/resources"
)

func TestATrimmedDeploymentKeepsItsScale(t *testing.T) {
	scaled := time.Unix(1000, 0)
	entry := func(at time.Time, subresource, fields string) metav1.ManagedFieldsEntry {
		return metav1.ManagedFieldsEntry{Time: &metav1.Time{Time: at}, Subresource: subresource, FieldsV1: metav1.NewFieldsV1(fields)}
	}
	deployments := cache.NewSharedIndexInformer(nil, &appsv1.Deployment{}, 0, nil)
	if err := deployments.GetIndexer().Add(trimDeployment(&appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "hello", UID: "1", Generation: 4, ManagedFields: []metav1.ManagedFieldsEntry{
			entry(scaled, "", `{"f:spec":{"f:replicas":{}}}`),
			entry(scaled.Add(time.Hour), "", `{"f:spec":{"f:template":{}}}`),
			entry(scaled.Add(time.Hour), "status", `{"f:status":{"f:replicas":{}}}`),
		}},
		Spec: appsv1.DeploymentSpec{Replicas: new(int32(3))},
	})); err != nil {
		t.Fatal(err)
	}
	got, err := replicas{listers: scaleListers(t.Context(), deployments)}.read(&v1alpha1.PodAutoscaler{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default"},
		Spec:       v1alpha1.PodAutoscalerSpec{ScaleTargetRef: corev1.ObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: "hello"}},
	}, &memory{})
	if want := (scale{uid: "1", generation: 4, replicas: 3, changed: scaled}); err != nil || got != want {
		t.Errorf("got %+v and %v, want %+v", got, err, want)
	}
}

func TestTrimmedPodsAreFoundByRevisionAndKeepWhatIsRead(t *testing.T) {
	informer := cache.NewSharedIndexInformer(nil, &corev1.Pod{}, 0, cache.Indexers{cache.NamespaceIndex: cache.MetaNamespaceIndexFunc})
	lister, err := indexPods(informer)
	if err != nil {
		t.Fatal(err)
	}
	now := metav1.Now()
	pod := func(namespace, revision, name string, change func(*corev1.Pod)) *corev1.Pod {
		p := &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{
				Namespace: namespace, Name: name, CreationTimestamp: now,
				Labels: map[string]string{serving.RevisionLabelKey: revision}, Annotations: map[string]string{corev1.PodDeletionCost: "5"},
			},
			Status: corev1.PodStatus{Phase: corev1.PodRunning, PodIP: "10.0.0.1", Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}},
		}
		change(p)
		return p
	}
	same := func(*corev1.Pod) {}
	for _, p := range []*corev1.Pod{
		pod("default", "hello", "ready", func(p *corev1.Pod) {
			p.Spec.NodeName, p.Labels["app"], p.Annotations["creator"] = "node", "hello", "someone"
		}),
		pod("default", "hello", "unready", func(p *corev1.Pod) { p.Status.Conditions[0].Status = corev1.ConditionFalse }),
		pod("default", "hello", "pending", func(p *corev1.Pod) { p.Status = corev1.PodStatus{Phase: corev1.PodPending} }),
		pod("default", "hello", "terminating", func(p *corev1.Pod) { p.DeletionTimestamp = &now }),
		pod("default", "other", "neighbour", same), pod("other", "hello", "namesake", same),
	} {
		if err := informer.GetIndexer().Add(trimPod(p)); err != nil {
			t.Fatal(err)
		}
	}
	ready, notReady, pending, terminating, err := resources.NewPodAccessor(lister, "default", "hello").PodCountsByState()
	if got, want := [...]int{ready, notReady, pending, terminating}, [...]int{1, 3, 1, 1}; err != nil || got != want {
		t.Errorf("got the counts %v and %v, want %v", got, err, want)
	}
	if all, err := lister.Pods("default").List(labels.Everything()); err != nil || len(all) != 5 {
		t.Errorf("got %d pods of the namespace and %v, want 5", len(all), err)
	}
	if got, err := lister.Pods("default").Get("ready"); err != nil || !reflect.DeepEqual(got, pod("default", "hello", "ready", same)) {
		t.Errorf("got %v and %v", got, err)
	}
}
