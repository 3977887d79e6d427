package kpa

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	netv1alpha1 "knative.dev/networking/pkg/apis/networking/v1alpha1"
	autoscalingapi "knative.dev/serving/pkg/apis/autoscaling"
	"knative.dev/serving/pkg/apis/autoscaling/v1alpha1"
	"knative.dev/serving/pkg/apis/serving"

	"github.com/swell/swell/autoscaler/decider"
	"github.com/swell/swell/collector"
)

// objectKind has a watch of its own, so one may be ahead of another.
type objectKind int

const (
	kindAutoscaler objectKind = iota
	kindService
	kindDeployment
	kindPod
	objectKinds
)

// loopRevision is a revision as the API server, Kubernetes' and Knative's controllers and its clients have it.
type loopRevision struct {
	*loop
	number int
	key    collector.Key
	// The limits are what the annotations were written from. 0 is none.
	minScale, maxScale, maxPending int32
	pace                           float64
	up, down                       decider.Limit
	slots                          int
	window, startup                time.Duration

	// The objects are replaced, never edited.
	pa         *v1alpha1.PodAutoscaler
	sks        *netv1alpha1.ServerlessService
	deployment *v1alpha1.PodScalable
	pods       []*corev1.Pod
	history    []setting

	// exposed says that new connections go straight to the pods. Old ones do so until connected.
	exposed   bool
	connected time.Duration
	requests  []*loopRequest
	// direct is the direct requests' totals since the last scrape.
	direct collector.Totals
	// unexcused is since when a request has waited with no pod asked for, and with nothing in the way.
	unexcused time.Duration
}

// setting is a count, and since when it was in force.
type setting struct {
	at    time.Duration
	count int32
}

func (l *loop) addRevision() {
	name, d := l.newName("revision"), l.dice
	r := &loopRevision{
		loop: l, number: len(l.revisions), key: collector.Key{Namespace: "default", Name: name},
		minScale: oneOf[int32](d, 0, 0, 0, 0, 0, 1, 3), maxScale: oneOf[int32](d, 3, 6, 12), maxPending: oneOf[int32](d, 0, 0, 1, 3),
		pace: oneOf(d, 0, 0, 0.25, 1, 3), slots: oneOf(d, 0, 1, 3), window: time.Duration(oneOf(d, 6, 6, 12)) * time.Second, startup: d.between(300*milli, 6*time.Second),
	}
	settings := fmt.Sprintf("policy=%s metric=%s window=%v min-scale=%d max-scale=%d max-pending-pods=%d scale-up-replicas-per-second=%g "+
		"scale-up-delay=%s scale-down-delay=%s target-burst-capacity=%s scale-to-zero-pod-retention-period=%s behavior={%s,%s}",
		oneOf(d, "responsive", "responsive", "classic", "adaptive"), oneOf(d, "concurrency", "concurrency", "concurrency", "rps"), r.window,
		r.minScale, r.maxScale, r.maxPending, r.pace, oneOf(d, "0s", "0s", "3s"), oneOf(d, "0s", "0s", "5s"), oneOf(d, "-1", "0", "0", "2", "211"),
		oneOf(d, "0s", "0s", "4s"), drawPolicy(d, "scaleUp", &r.up), drawPolicy(d, "scaleDown", &r.down))
	settings += " spare-pods=" + oneOf(d, "0", "0", "0", "1")
	if r.down.Period == 0 { // An idle timeout overrides the policy.
		settings += " idle-timeout=" + oneOf(d, "none", "none", "none", "2s", "20s")
	}
	l.tell("%s, %d slots, in %s: %s", name, r.slots, r.bucket(), settings)
	// No whole load is a multiple of this target, so the order in which a map's floats are added decides nothing.
	annotations := words(autoscalingapi.GroupName+"/", "class="+autoscalingapi.KPA+" target=2 target-utilization-percentage=73.31 "+settings)
	r.pa = &v1alpha1.PodAutoscaler{ObjectMeta: r.meta(name), Spec: v1alpha1.PodAutoscalerSpec{
		ContainerConcurrency: int64(r.slots), ScaleTargetRef: corev1.ObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: name},
	}}
	r.pa.Annotations = annotations
	r.deployment = &v1alpha1.PodScalable{ObjectMeta: r.meta(name)}
	l.revisions = append(l.revisions, r)
	r.setReplicas(1)
	r.planRequests()
}

func drawPolicy(d dice, direction string, limit *decider.Limit) string {
	if d.chance(0.65) {
		return fmt.Sprintf("%q:{}", direction)
	}
	kind := "Pods"
	*limit = decider.Limit{Value: 1 + d.Int32N(3), Period: time.Duration(oneOf(d, 4, 15)) * time.Second}
	if d.chance(0.4) {
		kind, limit.Percent, limit.Value = "Percent", true, oneOf[int32](d, 30, 50, 100)
	}
	return fmt.Sprintf(`%q:{"policies":[{"type":%q,"value":%d,"periodSeconds":%g}]}`, direction, kind, limit.Value, limit.Period.Seconds())
}

func (r *loopRevision) bucket() string { return r.buckets.Owner(r.key.String()) }

func (r *loopRevision) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: r.key.Namespace, Name: name, UID: types.UID(name), Generation: 1, ResourceVersion: r.nextVersion(),
		CreationTimestamp: metav1.Now().Rfc3339Copy(), Labels: map[string]string{serving.RevisionLabelKey: r.key.Name},
	}
}

func (l *loop) nextVersion() string {
	l.version++
	return strconv.Itoa(l.version)
}

func (r *loopRevision) objects(kind objectKind) (objects []runtime.Object) {
	switch {
	case kind == kindAutoscaler:
		return append(objects, r.pa)
	case kind == kindService && r.sks != nil:
		return append(objects, r.sks)
	case kind == kindDeployment:
		return append(objects, r.deployment)
	case kind == kindPod:
		for _, pod := range r.pods {
			objects = append(objects, pod)
		}
	}
	return objects
}

func (r *loopRevision) publish(kind objectKind) {
	for _, a := range r.autoscalers {
		a.watch(r.key.Name, kind, a.showing(r, kind))
	}
}

func (r *loopRevision) replicas() int32 { return *r.deployment.Spec.Replicas }

func (r *loopRevision) setReplicas(count int32) {
	next := *r.deployment
	next.Spec.Replicas, next.Generation, next.ResourceVersion = &count, next.Generation+1, r.nextVersion()
	next.ManagedFields = []metav1.ManagedFieldsEntry{{Time: new(metav1.Now().Rfc3339Copy()), FieldsV1: metav1.NewFieldsV1(`{"f:spec":{"f:replicas":{}}}`)}}
	r.deployment, r.history = &next, append(r.history, setting{r.now(), count})
	r.publish(kindDeployment)
	r.after(r.between(5*milli, 200*milli), r.controlPods)
}

func countReady(pods []*corev1.Pod) (ready int32) {
	for _, pod := range pods {
		if isReady(pod) {
			ready++
		}
	}
	return ready
}

// controlPods is the ReplicaSet's controller and the kubelet.
func (r *loopRevision) controlPods() {
	for len(r.pods) > int(r.replicas()) {
		i := slices.IndexFunc(r.pods, func(pod *corev1.Pod) bool { return !isReady(pod) })
		if i < 0 {
			i = r.IntN(len(r.pods))
		}
		r.pods = slices.Delete(r.pods, i, i+1)
	}
	for len(r.pods) < int(r.replicas()) {
		pod := &corev1.Pod{ObjectMeta: r.meta("pod-" + r.nextVersion()), Status: corev1.PodStatus{Phase: corev1.PodPending}}
		r.pods = append(r.pods, pod)
		r.after(r.between(r.startup, r.startup*5/4), func() {
			if i := slices.Index(r.pods, pod); i >= 0 {
				r.pods[i] = &corev1.Pod{ObjectMeta: pod.ObjectMeta, Status: corev1.PodStatus{
					Phase: corev1.PodRunning, PodIP: pod.Name, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}},
				}}
				r.podsChanged()
			}
		})
	}
	r.podsChanged()
}

func (r *loopRevision) podsChanged() {
	if countReady(r.pods) == 0 {
		for _, q := range r.requests {
			q.orphaned = q.orphaned || q.running
		}
	}
	r.publish(kindPod)
	r.dispatch()
	r.after(r.between(5*milli, 300*milli), r.controlService)
}

// controlService is the ServerlessService's controller and the ingress.
func (r *loopRevision) controlService() {
	if r.sks == nil {
		return
	}
	ready := countReady(r.pods) > 0
	exposed := ready && r.sks.Spec.Mode == serve
	if r.sks.Status.ServiceName != "" && exposed == r.exposed && ready == r.sks.IsReady() {
		return
	}
	if r.exposed && !exposed {
		r.connected = r.now() + r.between(0, 30*time.Second)
	}
	r.exposed, r.sks = exposed, r.sks.DeepCopy()
	status := &r.sks.Status
	status.ServiceName, status.PrivateServiceName, status.ObservedGeneration = r.key.Name, r.key.Name+"-private", r.sks.Generation
	if ready {
		status.MarkEndpointsReady()
	} else {
		status.MarkEndpointsNotReady("NoHealthyBackends")
	}
	if exposed {
		status.MarkActivatorEndpointsRemoved()
	} else {
		status.MarkActivatorEndpointsPopulated()
	}
	r.sks.ResourceVersion = r.nextVersion()
	r.publish(kindService)
}
