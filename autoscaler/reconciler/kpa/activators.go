package kpa

import (
	"context"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"
	kubeclient "knative.dev/pkg/client/injection/kube/client"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/system"
)

// swellActivators leaves out stock ones, which send nothing while they are idle.
const swellActivators = "app=activator,app.kubernetes.io/part-of=swell"

// watchActivators calls changed with the names of all ready activators.
func watchActivators(ctx context.Context, changed func(names []string)) error {
	factory := informers.NewSharedInformerFactoryWithOptions(kubeclient.Get(ctx), 0, informers.WithNamespace(system.Namespace()),
		informers.WithTweakListOptions(func(list *metav1.ListOptions) { list.LabelSelector = swellActivators }))
	pods := factory.Core().V1().Pods()
	registration, err := pods.Informer().AddEventHandler(controller.HandleAll(func(any) {
		all, _ := pods.Lister().List(labels.Everything()) // A lister cannot fail to list.
		var names []string
		for _, pod := range all {
			if isReady(pod) {
				names = append(names, pod.Name)
			}
		}
		changed(names)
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
