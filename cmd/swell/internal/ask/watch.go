package ask

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"knative.dev/serving/pkg/apis/autoscaling"
	"knative.dev/serving/pkg/apis/autoscaling/v1alpha1"
	"knative.dev/serving/pkg/apis/serving"

	"github.com/swell/swell/autoscaler/explain"
	"github.com/swell/swell/cmd/swell/internal/live"
)

// Watch follows the revisions of a namespace, or of all.
type Watch struct {
	cluster *Cluster
	store   cache.Store
	// Only, if set, is the name of the one service or revision to ask about.
	Only string
}

// Widest returns "" for a user who may list the PodAutoscalers of all namespaces, and else the given one.
func (c *Cluster) Widest(ctx context.Context, own string) string {
	if _, err := c.knative.PodAutoscalers("").List(ctx, metav1.ListOptions{Limit: 1}); apierrors.IsForbidden(err) {
		return own
	}
	return ""
}

// Watch returns once it knows all that exist, and goes on until ctx ends.
func (c *Cluster) Watch(ctx context.Context, namespace string) (*Watch, error) {
	// An informer would try again for ever.
	if _, err := c.list(ctx, namespace, metav1.ListOptions{Limit: 1}); err != nil {
		return nil, err
	}
	client := c.patient.PodAutoscalers(namespace)
	informer := cache.NewSharedInformer(&cache.ListWatch{
		ListWithContextFunc:  func(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) { return client.List(ctx, o) },
		WatchFuncWithContext: func(ctx context.Context, o metav1.ListOptions) (watch.Interface, error) { return client.Watch(ctx, o) },
	}, &v1alpha1.PodAutoscaler{}, 0)
	var failure atomic.Pointer[error]
	// It fails only once the informer runs. The default handler would log over the screen.
	_ = informer.SetWatchErrorHandler(func(_ *cache.Reflector, err error) { failure.Store(&err) })
	go informer.RunWithContext(ctx)

	first, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	if !cache.WaitForCacheSync(first.Done(), informer.HasSynced) {
		return nil, fmt.Errorf("cannot watch the PodAutoscalers: %w", *cmp.Or(failure.Load(), new(first.Err())))
	}
	return &Watch{cluster: c, store: informer.GetStore()}, nil
}

func serviceOf(pa *v1alpha1.PodAutoscaler) string {
	return cmp.Or(pa.Labels[serving.ServiceLabelKey], pa.Labels[serving.ConfigurationLabelKey], pa.Name)
}

// byService returns each service's live revisions.
func (w *Watch) byService() map[live.Key][]*v1alpha1.PodAutoscaler {
	services := map[live.Key][]*v1alpha1.PodAutoscaler{}
	for _, object := range w.store.List() {
		pa := object.(*v1alpha1.PodAutoscaler)
		if key := (live.Key{Namespace: pa.Namespace, Name: serviceOf(pa)}); w.Only == "" || w.Only == key.Name || w.Only == pa.Name {
			services[key] = append(services[key], pa)
		}
	}
	for key, all := range services {
		services[key] = alive(all)
	}
	return services
}

func notKPA(pa *v1alpha1.PodAutoscaler) bool { return pa.Class() != autoscaling.KPA }

// Summaries returns each service's live revisions, newest first. Even with an error it has what their statuses say.
func (w *Watch) Summaries(ctx context.Context) (map[live.Key][]explain.Revision, error) {
	services := w.byService()
	var asked []*v1alpha1.PodAutoscaler
	for _, all := range services {
		asked = append(asked, all...)
	}
	answers, err := inBatches[explain.Revision](ctx, explain.SummariesPath, slices.DeleteFunc(asked, notKPA), w.cluster.ask)
	answered := make(map[live.Key]explain.Revision, len(answers))
	for _, answer := range answers {
		answered[live.Key{Namespace: answer.Namespace, Name: answer.Name}] = answer
	}
	summaries := make(map[live.Key][]explain.Revision, len(services))
	for key, all := range services {
		for _, pa := range all {
			answer, found := answered[live.Key{Namespace: pa.Namespace, Name: pa.Name}]
			if !found {
				answer = fromStatus(pa)
			}
			summaries[key] = append(summaries[key], answer)
		}
	}
	return summaries, err
}

func fromStatus(pa *v1alpha1.PodAutoscaler) explain.Revision {
	says := "the autoscaler has not answered for it"
	if notKPA(pa) {
		says = fmt.Sprintf("its class is %.64s", pa.Class())
	}
	return explain.Revision{
		Namespace: pa.Namespace, Name: pa.Name, Class: pa.Class(), Reason: says,
		// An HPA without metrics wants none, and keeps what it has.
		Replicas: max(0, pa.Status.GetDesiredScale(), pa.Status.GetActualScale()), Ready: max(0, pa.Status.GetActualScale()),
	}
}

// Explain returns the whole answer for one revision.
func (w *Watch) Explain(ctx context.Context, revision live.Key) (explain.Revision, error) {
	object, found, _ := w.store.GetByKey(cache.NewObjectName(revision.Namespace, revision.Name).String()) // A store in memory cannot fail.
	if !found {
		return explain.Revision{}, fmt.Errorf("found no revision %.64q in the namespace %.64q", revision.Name, revision.Namespace)
	}
	return w.cluster.explain(ctx, object.(*v1alpha1.PodAutoscaler))
}
