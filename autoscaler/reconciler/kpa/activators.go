package kpa

import (
	"context"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"
	kubeclient "knative.dev/pkg/client/injection/kube/client"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/system"

	"github.com/swell/swell/autoscaler/multiscaler"
)

// swellActivators leaves out stock ones, which send nothing while they are idle.
const swellActivators = "app=activator,app.kubernetes.io/part-of=swell"

// watchActivators tells the multiscaler whose silence means missing load: that of every ready activator.
func watchActivators(ctx context.Context, scaler *multiscaler.Multiscaler) error {
	factory := informers.NewSharedInformerFactoryWithOptions(kubeclient.Get(ctx), 0, informers.WithNamespace(system.Namespace()),
		informers.WithTweakListOptions(func(list *metav1.ListOptions) { list.LabelSelector = swellActivators }))
	pods := factory.Core().V1().Pods()
	registration, err := pods.Informer().AddEventHandler(controller.HandleAll(func(any) {
		all, _ := pods.Lister().List(labels.Everything()) // A lister cannot fail to list.
		var names []string
		for _, pod := range all {
			if slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
				return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
			}) {
				names = append(names, pod.Name)
			}
		}
		scaler.Expect(names, time.Now())
	}))
	if err != nil {
		return err
	}
	factory.Start(ctx.Done())
	if !cache.WaitForCacheSync(ctx.Done(), registration.HasSynced) {
		return errors.New("stopped before the activators were listed")
	}
	return nil
}
