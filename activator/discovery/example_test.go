package discovery_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"time"

	"go.uber.org/zap"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubefake "k8s.io/client-go/kubernetes/fake"
	netconfig "knative.dev/networking/pkg/config"
	"knative.dev/pkg/configmap"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"
	servingfake "knative.dev/serving/pkg/client/clientset/versioned/fake"
	servinginformers "knative.dev/serving/pkg/client/informers/externalversions"

	"github.com/swell/swell/activator"
	"github.com/swell/swell/activator/discovery"
	"github.com/swell/swell/collector"
)

// The activator learns of a revision and its settings from a fake cluster.
func Example() {
	_ = os.Setenv("KUBE_FEATURE_WatchListClient", "false") // A fake client cannot stream a list.
	ctx, stop := context.WithTimeout(context.Background(), time.Minute)
	defer stop()
	informers := servinginformers.NewSharedInformerFactory(servingfake.NewSimpleClientset(&servingv1.Revision{ObjectMeta: metav1.ObjectMeta{
		Namespace: "default", Name: "hello", Annotations: map[string]string{"autoscaling.knative.dev/ignore-paths": "/metrics"},
	}}), 0)
	revisions := informers.Serving().V1().Revisions()
	revisions.Informer() // The factory starts only the informers that were asked for.
	watcher := discovery.New(discovery.Options{
		Kube: kubefake.NewClientset(), Revisions: revisions, ConfigMaps: &configmap.ManualWatcher{}, Network: &netconfig.Config{},
	})
	informers.Start(ctx.Done())

	a := activator.New(activator.Options{Meter: collector.NewMeter("activator-0", time.Now()), Logger: zap.NewNop().Sugar()})
	if err := watcher.Start(ctx, a); err != nil {
		fmt.Println(err)
		return
	}
	for _, name := range []string{"hello", "other"} {
		response := httptest.NewRecorder()
		a.ServeHTTP(response, httptest.NewRequest(http.MethodGet, "http://"+name+".default.svc.cluster.local/metrics", nil))
		fmt.Print(response.Code, " ", response.Body)
	}
	// Output:
	// 503 the revision has no pod ready, and ignore-paths lets this request start none
	// 404 revision "default/other" is not known
}
