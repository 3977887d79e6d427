package main

import (
	"fmt"
	"maps"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"knative.dev/serving/pkg/apis/autoscaling"
	"knative.dev/serving/pkg/apis/serving"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"

	"github.com/swell/swell/collector"
)

// revision is one of a Service with a single container.
type revision struct {
	key   collector.Key
	model *servingv1.Revision
	// wanted is the right count of pods for the load, and direct says that they should get it without the activator.
	wanted int
	direct bool
	loaded atomic.Bool

	// writing guards the revision's objects, and the fields below it.
	writing    sync.Mutex
	deployment *appsv1.Deployment
	published  string
	gone       bool

	// serving is what the objects say at the moment.
	serving atomic.Pointer[routing]
}

// routing is where a revision's requests go.
type routing struct {
	pods   []*pod
	direct bool
}

// level is the requests present at once. At 7 a pod, it is far from both ends of the range for the wanted count.
func (r *revision) level() int { return 7*r.wanted - 3 }

// newActive returns a revision whose load takes 2 to 4 pods. Every other one lets the activator leave its path.
func newActive(kind string, number int, annotations map[string]string) *revision {
	all := map[string]string{autoscaling.TargetAnnotationKey: "10"}
	maps.Copy(all, annotations)
	direct := number%2 == 0
	if direct {
		all[autoscaling.TargetBurstCapacityKey] = "0"
	}
	r := newRevision(kind, number, all)
	r.wanted, r.direct = 2+number%3, direct
	return r
}

func namespace(number int) string { return fmt.Sprint("team-", number%*namespaces) }

func newRevision(kind string, number int, annotations map[string]string) *revision {
	service := fmt.Sprintf("%s-service-%d", kind, number)
	image := "registry.example.com/team/" + service
	model := &servingv1.Revision{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: namespace(number), Name: service + "-00001", UID: uuid.NewUUID(),
			Labels: map[string]string{
				serving.ServiceLabelKey: service, serving.ServiceUIDLabelKey: string(uuid.NewUUID()),
				serving.ConfigurationLabelKey: service, serving.ConfigurationUIDLabelKey: string(uuid.NewUUID()),
				serving.ConfigurationGenerationLabelKey: "1", serving.RoutingStateLabelKey: string(servingv1.RoutingStateActive),
			},
			Annotations: map[string]string{
				serving.CreatorAnnotation: "someone@example.com", serving.RoutesAnnotationKey: service,
				serving.RoutingStateModifiedAnnotationKey: time.Now().UTC().Format(time.RFC3339),
			},
		},
		Spec: servingv1.RevisionSpec{PodSpec: corev1.PodSpec{Containers: []corev1.Container{{
			Image: image + ":v1",
			Env:   []corev1.EnvVar{{Name: "LOG_LEVEL", Value: "info"}, {Name: "DATABASE_HOST", Value: "database." + namespace(number)}},
			Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{
				corev1.ResourceCPU: resource.MustParse("100m"), corev1.ResourceMemory: resource.MustParse("128Mi"),
			}},
		}}}},
		Status: servingv1.RevisionStatus{ContainerStatuses: []servingv1.ContainerStatus{
			{Name: "user-container", ImageDigest: image + "@sha256:" + strings.Repeat("5a", 32)},
		}},
	}
	maps.Copy(model.Annotations, annotations)
	r := &revision{key: collector.Key{Namespace: model.Namespace, Name: model.Name}, model: model}
	r.serving.Store(&routing{})
	return r
}
