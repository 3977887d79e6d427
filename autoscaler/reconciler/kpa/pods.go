package kpa

import (
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"
	"knative.dev/serving/pkg/apis/serving"
	"knative.dev/serving/pkg/resources"
)

const byRevision = "revision"

// indexPods prepares an informer that has not started. Its pods keep only what trimPod leaves.
func indexPods(informer cache.SharedIndexInformer) (corelisters.PodLister, error) {
	return podLister{corelisters.NewPodLister(informer.GetIndexer()), informer.GetIndexer()}, errors.Join(
		informer.SetTransform(transform(trimPod)),
		informer.AddIndexers(cache.Indexers{byRevision: func(object any) ([]string, error) {
			pod := object.(*corev1.Pod)
			return []string{cache.NewObjectName(pod.Namespace, pod.Labels[serving.RevisionLabelKey]).String()}, nil
		}}))
}

func trimPod(pod *corev1.Pod) *corev1.Pod {
	trimmed := &corev1.Pod{ObjectMeta: trimMeta(pod.ObjectMeta), Status: corev1.PodStatus{Phase: pod.Status.Phase, PodIP: pod.Status.PodIP}}
	trimmed.Annotations = only(pod.Annotations, corev1.PodDeletionCost, savedCostKey)
	if isReady(pod) {
		trimmed.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	}
	return trimmed
}

// trimMeta is for objects that are only ever patched.
func trimMeta(meta metav1.ObjectMeta) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: meta.Namespace, Name: meta.Name, UID: meta.UID, ResourceVersion: meta.ResourceVersion, Generation: meta.Generation,
		CreationTimestamp: meta.CreationTimestamp, DeletionTimestamp: meta.DeletionTimestamp, Labels: only(meta.Labels, serving.RevisionLabelKey),
	}
}

// only returns nil if none of the keys is there.
func only(all map[string]string, keys ...string) (kept map[string]string) {
	for _, key := range keys {
		if value, found := all[key]; found {
			if kept == nil {
				kept = map[string]string{}
			}
			kept[key] = value
		}
	}
	return kept
}

// listPods returns those of a revision's pods that pass the filter.
func listPods(revision resources.PodAccessor, filter resources.PodFilter) (pods []*corev1.Pod, err error) {
	err = revision.ProcessPods(func(pod *corev1.Pod) { pods = append(pods, pod) }, filter)
	return pods, err
}

func isServing(pod *corev1.Pod) bool { return pod.DeletionTimestamp == nil && isReady(pod) }

func isReady(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

// transform lets all but a From pass, so that trimming twice does no harm.
func transform[From, To any](trim func(*From) *To) cache.TransformFunc {
	return func(object any) (any, error) {
		if typed, ok := object.(*From); ok {
			return trim(typed), nil
		}
		return object, nil
	}
}

// podLister finds a revision's pods without looking at the others of its namespace.
type podLister struct {
	corelisters.PodLister
	indexer cache.Indexer
}

func (l podLister) Pods(namespace string) corelisters.PodNamespaceLister {
	return namespacePodLister{l.PodLister.Pods(namespace), l.indexer, namespace}
}

type namespacePodLister struct {
	corelisters.PodNamespaceLister
	indexer   cache.Indexer
	namespace string
}

func (l namespacePodLister) List(selector labels.Selector) (pods []*corev1.Pod, err error) {
	revision, exact := selector.RequiresExactMatch(serving.RevisionLabelKey)
	if !exact {
		return l.PodNamespaceLister.List(selector)
	}
	objects, err := l.indexer.ByIndex(byRevision, cache.NewObjectName(l.namespace, revision).String())
	for _, object := range objects {
		if pod := object.(*corev1.Pod); selector.Matches(labels.Set(pod.Labels)) {
			pods = append(pods, pod)
		}
	}
	return pods, err
}
