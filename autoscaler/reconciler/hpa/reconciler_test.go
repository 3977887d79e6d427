package hpa

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.uber.org/zap"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	fakehpa "k8s.io/client-go/kubernetes/typed/autoscaling/v2/fake"
	listers "k8s.io/client-go/listers/autoscaling/v2"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/record"
	netv1alpha1 "knative.dev/networking/pkg/apis/networking/v1alpha1"
	netlisters "knative.dev/networking/pkg/client/listers/networking/v1alpha1"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/logging"
	autoscalingapi "knative.dev/serving/pkg/apis/autoscaling"
	"knative.dev/serving/pkg/apis/autoscaling/v1alpha1"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"
	"knative.dev/serving/pkg/reconciler/autoscaling"
	"knative.dev/serving/pkg/reconciler/autoscaling/resources"
	"sigs.k8s.io/yaml"
)

// world has an API server that fills in a default and drops the tolerance, as Kubernetes 1.34 does.
type world struct {
	t      *testing.T
	own    *reconciler
	pa     *v1alpha1.PodAutoscaler
	hpas   cache.Indexer
	stored *autoscalingv2.HorizontalPodAutoscaler
	writes []string
}

func newWorld(t *testing.T, settings ...string) *world {
	w := &world{t: t, hpas: cache.NewIndexer(cache.MetaNamespaceKeyFunc, nil)}
	w.pa = &v1alpha1.PodAutoscaler{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "hello", UID: "1", Annotations: map[string]string{}}}
	w.annotate(append([]string{"class=" + autoscalingapi.HPA, "metric=cpu"}, settings...)...)
	sks := resources.MakeSKS(w.pa, netv1alpha1.SKSOperationModeServe, allActivators)
	sks.Status.ServiceName = "hello"
	sks.Status.MarkEndpointsReady()
	services := cache.NewIndexer(cache.MetaNamespaceKeyFunc, nil)
	client := &fakehpa.FakeAutoscalingV2{Fake: &clienttesting.Fake{}}
	client.AddReactor("*", "*", w.store)
	w.own = &reconciler{
		base:   &autoscaling.Base{SKSLister: netlisters.NewServerlessServiceLister(services)},
		client: client, lister: listers.NewHorizontalPodAutoscalerLister(w.hpas),
	}
	if err := services.Add(sks); err != nil {
		t.Fatal(err)
	}
	return w
}

func (w *world) annotate(settings ...string) {
	for _, setting := range settings {
		name, text, _ := strings.Cut(setting, "=")
		w.pa.Annotations[autoscalingapi.GroupName+"/"+name] = text
	}
}

func (w *world) store(action clienttesting.Action) (bool, runtime.Object, error) {
	w.stored = action.(clienttesting.UpdateAction).GetObject().DeepCopyObject().(*autoscalingv2.HorizontalPodAutoscaler)
	behavior, _ := json.Marshal(w.stored.Spec.Behavior)
	w.writes = append(w.writes, fmt.Sprintf("%s %s", action.GetVerb(), strings.NewReplacer(`"`, "", "stabilizationWindowSeconds", "window").Replace(string(behavior))))
	if w.stored.Spec.MinReplicas == nil {
		w.stored.Spec.MinReplicas = new(int32(1))
	}
	if b := w.stored.Spec.Behavior; b != nil && b.ScaleUp != nil {
		b.ScaleUp.Tolerance = nil
	}
	return true, w.stored, w.hpas.Update(w.stored)
}

// expect reconciles, and compares the writes and then the starts of the Events.
func (w *world) expect(want ...string) {
	w.t.Helper()
	events := record.NewFakeRecorder(10)
	w.writes = nil
	if err := w.own.ReconcileKind(controller.WithEventRecorder(logging.WithLogger(w.t.Context(), zap.NewNop().Sugar()), events), w.pa); err != nil {
		w.writes = append(w.writes, err.Error())
	}
	for len(events.Events) > 0 {
		w.writes = append(w.writes, <-events.Events)
	}
	if !slices.EqualFunc(w.writes, want, strings.HasPrefix) {
		w.t.Errorf("got  %q\nwant %q", w.writes, want)
	}
}

func TestTheWindowSetsBothOfKubernetesAndFollowsChanges(t *testing.T) {
	w := newWorld(t)
	w.expect("create null")
	w.expect()
	w.annotate("window=20s")
	w.expect("update {scaleUp:{window:20},scaleDown:{window:20}}")
	w.annotate("scale-up-delay=0s", "behavior={scaleDown: {selectPolicy: Disabled}}")
	w.expect("update {scaleUp:{window:0},scaleDown:{window:20,selectPolicy:Disabled}}")
	w.expect()
	w.pa.Spec.Reachability = v1alpha1.ReachabilityUnreachable
	w.expect("update {scaleUp:{window:0},scaleDown:{window:20}}")
	w.stored.Spec.MaxReplicas = 3
	w.expect("update")
}

func TestADroppedFieldWarnsOnceAndIsNotWrittenAgain(t *testing.T) {
	w := newWorld(t, "scale-up-tolerance=5%", "max-pending-pods=2")
	w.expect("create {scaleUp:{tolerance:50m}}",
		"Warning IgnoredSetting autoscaling.knative.dev/max-pending-pods does nothing",
		"Warning IgnoredSetting tolerance does nothing: the API server dropped the field")
	w.expect()
}

func TestARaisedMinimumWarnsThatItIsNotPaced(t *testing.T) {
	w := newWorld(t, "scale-up-replicas-per-second=1")
	w.expect("create {scaleUp:{policies:[{type:Pods,value:15,periodSeconds:15}]}}")
	w.stored.Status.CurrentReplicas = 1
	w.annotate("min-scale=30")
	w.expect("update", "Warning IgnoredSetting scale-up-replicas-per-second does not slow the way to min-scale 30")
}

func TestABadTargetKeepsTheLastGoodOne(t *testing.T) {
	w := newWorld(t, "target=60")
	w.expect("create")
	w.annotate("target=NaN")
	w.expect(`Warning InvalidSetting autoscaling.knative.dev/target is "NaN"`)
	if got := *w.stored.Spec.Metrics[0].Resource.Target.AverageUtilization; got != 60 {
		t.Errorf("the target is %d", got)
	}
}

func TestTheRevisionIsReadyAtItsMinimum(t *testing.T) {
	w := newWorld(t, "min-scale=2")
	w.expect("create")
	for replicas := range int32(3) {
		w.stored.Status.CurrentReplicas = replicas
		if w.expect(); w.pa.IsReady() != (replicas == 2) || w.pa.Status.ServiceName != "hello" {
			t.Errorf("at %d replicas the status is %+v", replicas, w.pa.Status)
		}
	}
}

func TestSomeoneElsesObjectIsLeftAlone(t *testing.T) {
	w := newWorld(t)
	w.expect("create")
	w.pa.UID = "2"
	w.expect("the HorizontalPodAutoscaler hello belongs to someone else")
}

func TestTheExampleInTheDocs(t *testing.T) {
	page, err := os.ReadFile("../../../docs/controls/hpa.md")
	blocks := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllSubmatch(page, -1)
	if err != nil || len(blocks) != 2 {
		t.Fatalf("found %d blocks, want the Service and its HorizontalPodAutoscaler: %v", len(blocks), err)
	}
	var (
		service servingv1.Service
		want    autoscalingv2.HorizontalPodAutoscalerSpec
	)
	if err := errors.Join(yaml.UnmarshalStrict(blocks[0][1], &service), yaml.UnmarshalStrict(blocks[1][1], &want)); err != nil {
		t.Fatal(err)
	}
	w := newWorld(t)
	w.pa.Annotations = service.Spec.Template.Annotations
	if w.expect("create"); !equality.Semantic.DeepEqual(w.stored.Spec, want) {
		t.Errorf("got  %v\nwant %v", &w.stored.Spec, &want)
	}
}
