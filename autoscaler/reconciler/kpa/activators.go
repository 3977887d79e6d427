package kpa

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"
	kubeclient "knative.dev/pkg/client/injection/kube/client"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/system"

	"github.com/swell/swell/internal/kube"
)

// swellActivators selects activator pods but not stock ones, which send nothing while they are idle.
const swellActivators = "app=activator,app.kubernetes.io/part-of=swell"

// watchActivators passes the result of countActivators to changed whenever an activator pod changes.
func watchActivators(ctx context.Context, changed func(ready []string, alive int)) error {
	factory := informers.NewSharedInformerFactoryWithOptions(kubeclient.Get(ctx), 0, informers.WithNamespace(system.Namespace()),
		informers.WithTweakListOptions(func(list *metav1.ListOptions) { list.LabelSelector = swellActivators }))
	pods := factory.Core().V1().Pods()
	registration, err := pods.Informer().AddEventHandler(controller.HandleAll(func(any) {
		all, _ := pods.Lister().List(labels.Everything()) // A lister cannot fail to list.
		changed(countActivators(all))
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

// countActivators returns the names of the ready activators, and the number whose process may be running.
//
// A survey ends once it has that number of answers, so the number must cover all that can answer: an activator
// that drains is not ready but still has requests, and one that starts answers before its pod's status shows it.
func countActivators(pods []*corev1.Pod) (ready []string, alive int) {
	for _, pod := range pods {
		if kube.PodReady(pod) {
			ready = append(ready, pod.Name)
		}
		if pod.Spec.NodeName != "" && !kube.PodEnded(pod) {
			alive++
		}
	}
	return ready, alive
}
