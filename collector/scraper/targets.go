package scraper

import (
	"context"
	"errors"
	"net"
	"slices"
	"strconv"

	"go.opentelemetry.io/otel/metric/noop"
	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"
	netconfig "knative.dev/networking/pkg/config"
	"knative.dev/serving/pkg/apis/autoscaling"
	"knative.dev/serving/pkg/apis/autoscaling/v1alpha1"
	"knative.dev/serving/pkg/apis/serving"
	"knative.dev/serving/pkg/autoscaler/metrics"
	servingclient "knative.dev/serving/pkg/client/clientset/versioned"
	servinginformers "knative.dev/serving/pkg/client/informers/externalversions"
	autoscalinglisters "knative.dev/serving/pkg/client/listers/autoscaling/v1alpha1"
	"knative.dev/serving/pkg/networking"
	"knative.dev/serving/pkg/resources"

	"github.com/swell/swell/collector"
)

// Cluster finds the targets in Kubernetes.
type Cluster struct {
	pods        corelisters.PodLister
	endpoints   corelisters.EndpointsLister
	autoscalers autoscalinglisters.PodAutoscalerLister
	network     *netconfig.Config
	logger      *zap.SugaredLogger
}

// WatchCluster follows the cluster until ctx ends. It returns once it knows all that exists.
func WatchCluster(ctx context.Context, kube kubernetes.Interface, knative servingclient.Interface,
	network *netconfig.Config, logger *zap.SugaredLogger,
) (*Cluster, error) {
	core := informers.NewSharedInformerFactoryWithOptions(kube, 0,
		informers.WithTweakListOptions(func(list *metav1.ListOptions) { list.LabelSelector = serving.RevisionUID }))
	own := servinginformers.NewSharedInformerFactory(knative, 0)
	pods, endpoints, autoscalers := core.Core().V1().Pods(), core.Core().V1().Endpoints(), own.Autoscaling().V1alpha1().PodAutoscalers()
	c := &Cluster{pods.Lister(), endpoints.Lister(), autoscalers.Lister(), network, logger}
	core.Start(ctx.Done())
	own.Start(ctx.Done())
	if !cache.WaitForCacheSync(ctx.Done(), pods.Informer().HasSynced, endpoints.Informer().HasSynced, autoscalers.Informer().HasSynced) {
		return nil, errors.New("stopped before pods, endpoints and PodAutoscalers were listed")
	}
	return c, nil
}

// Targets returns the revisions of Swell's class that have ready pods.
func (c *Cluster) Targets() []Target {
	pods, _ := c.pods.List(labels.Everything()) // A lister cannot fail to list.
	return c.targets(pods)
}

// Target returns one of them, or one with no pods.
func (c *Cluster) Target(key collector.Key) Target {
	pods, _ := c.pods.Pods(key.Namespace).List(labels.SelectorFromSet(labels.Set{serving.RevisionLabelKey: key.Name}))
	return append(c.targets(pods), Target{Key: key})[0]
}

func (c *Cluster) targets(pods []*corev1.Pod) []Target {
	ips := map[collector.Key][]string{}
	for _, pod := range pods {
		if isReady(pod) {
			key := collector.Key{Namespace: pod.Namespace, Name: pod.Labels[serving.RevisionLabelKey]}
			ips[key] = append(ips[key], pod.Status.PodIP)
		}
	}

	var targets []Target
	for key, ips := range ips {
		pa, err := c.autoscalers.PodAutoscalers(key.Namespace).Get(key.Name)
		if err != nil || pa.Class() != autoscaling.KPA {
			continue
		}
		target := Target{Key: key, Service: pa.Labels[serving.ServiceLabelKey], Configuration: pa.Labels[serving.ConfigurationLabelKey], Exposed: pa.Status.IsInactive() || c.published(key, ips)}
		if c.network.MeshCompatibilityMode != netconfig.MeshCompatibilityModeDisabled || c.network.EnableMeshPodAddressability {
			target.ViaMesh = func() (Load, error) { return c.viaMesh(pa) }
		}
		if c.network.MeshCompatibilityMode != netconfig.MeshCompatibilityModeEnabled {
			for _, ip := range ips {
				target.Pods = append(target.Pods, net.JoinHostPort(ip, strconv.Itoa(networking.AutoscalingQueueMetricsPort)))
			}
		}
		targets = append(targets, target)
	}
	return targets
}

// published reports whether the revision's public Service lists any of its pods. That is
// so in Serve mode, and in either mode while no activator is ready.
func (c *Cluster) published(key collector.Key, ips []string) bool {
	endpoints, err := c.endpoints.Endpoints(key.Namespace).Get(key.Name)
	if err != nil {
		return false
	}
	for _, subset := range endpoints.Subsets {
		if slices.ContainsFunc(subset.Addresses, func(a corev1.EndpointAddress) bool {
			return slices.Contains(ips, a.IP)
		}) {
			return true
		}
	}
	return false
}

// viaMesh leaves it to Knative's scraper, which samples through the private Service or asks the mesh to pass through.
func (c *Cluster) viaMesh(pa *v1alpha1.PodAutoscaler) (Load, error) {
	mode := netconfig.MeshCompatibilityModeEnabled
	if c.network.EnableMeshPodAddressability {
		mode = netconfig.MeshCompatibilityModeDisabled
	}
	metric := &v1alpha1.Metric{ObjectMeta: pa.ObjectMeta, Spec: v1alpha1.MetricSpec{ScrapeTarget: pa.Status.MetricsServiceName}}
	pods := resources.NewPodAccessor(c.pods, pa.Namespace, pa.Name)
	stat, err := metrics.NewStatsScraper(metric, pa.Name, pods, c.network.EnableMeshPodAddressability, mode, c.logger, noop.MeterProvider{}).Scrape(0)
	if err != nil {
		return Load{}, err
	}
	return direct(stat, 100*maxPodLoad)
}

func isReady(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && pod.Status.PodIP != "" && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}
