package main

import (
	"context"
	"fmt"
	"log"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"knative.dev/serving/pkg/activator"
	"knative.dev/serving/pkg/networking"
	"knative.dev/serving/pkg/queue"
)

const nodeName, templateHash = "node", "6d5f7c8b9d"

// pod is a stand-in that serves stats with the queue-proxy's own handler.
type pod struct {
	name, ip string
	uid      types.UID
	stats    *queue.ProtobufStatsReporter
}

// node answers at the addresses of all pods.
type node struct {
	mu   sync.Mutex
	made int
	pods map[string]*pod
}

// serve answers scrapes as the pod that was dialled, and probes of a revision's Service as the activator.
func (n *node) serve() error {
	n.pods = map[string]*pod{}
	for port, handler := range map[int]http.HandlerFunc{
		networking.AutoscalingQueueMetricsPort: n.serveStats,
		80:                                     func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, activator.Name) },
	} {
		listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp4", fmt.Sprint(":", port))
		if err != nil {
			return err
		}
		go func() { log.Fatal((&http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}).Serve(listener)) }()
	}
	return nil
}

func (n *node) serveStats(w http.ResponseWriter, r *http.Request) {
	ip, _, _ := strings.Cut(r.Host, ":")
	n.mu.Lock()
	p := n.pods[ip]
	n.mu.Unlock()
	if p == nil {
		panic(http.ErrAbortHandler)
	}
	p.stats.ServeHTTP(w, r)
}

func (n *node) start(object *corev1.Pod) *pod {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.made++
	p := &pod{object.Name, fmt.Sprintf("10.244.%d.%d", n.made/250%256, 1+n.made%250), object.UID, queue.NewProtobufStatsReporter(object.Name, time.Second)}
	n.pods[p.ip] = p
	return p
}

func (n *node) stop(p *pod) {
	n.mu.Lock()
	defer n.mu.Unlock()
	delete(n.pods, p.ip)
}

func replicaSet(deployment *appsv1.Deployment) string { return deployment.Name + "-" + templateHash }

// resize starts and ends pods, each at once. The caller holds r.writing.
func (c *cluster) resize(ctx context.Context, r *revision, count int) error {
	client := c.kube.CoreV1().Pods(r.key.Namespace)
	route := *r.serving.Load()
	route.pods = slices.Clone(route.pods)
	defer func() {
		route.direct = route.direct && len(route.pods) > 0
		r.serving.Store(&route)
	}()
	for len(route.pods) > count {
		last := route.pods[len(route.pods)-1]
		if err := client.Delete(ctx, last.name, *metav1.NewDeleteOptions(0)); ignoreNotFound(err) != nil {
			return err
		}
		c.node.stop(last)
		route.pods = route.pods[:len(route.pods)-1]
	}
	for len(route.pods) < count {
		object, err := client.Create(ctx, podOf(r.deployment), metav1.CreateOptions{FieldManager: "kube-controller-manager"})
		if err != nil {
			return err
		}
		p := c.node.start(object)
		route.pods = append(route.pods, p)
		if err := c.markReady(ctx, object, p.ip); err != nil {
			return err
		}
	}
	return nil
}

func podOf(deployment *appsv1.Deployment) *corev1.Pod {
	template := deployment.Spec.Template
	object := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	object.GenerateName, object.Spec.NodeName, object.Labels = replicaSet(deployment)+"-", nodeName, maps.Clone(template.Labels)
	object.Labels[appsv1.DefaultDeploymentUniqueLabelKey] = templateHash
	object.OwnerReferences = []metav1.OwnerReference{{
		APIVersion: "apps/v1", Kind: "ReplicaSet", Name: replicaSet(deployment), UID: deployment.UID, Controller: new(true), BlockOwnerDeletion: new(true),
	}}
	return object
}

// markReady writes the status that a kubelet gives a running pod.
func (c *cluster) markReady(ctx context.Context, object *corev1.Pod, ip string) error {
	now, status := metav1.Now(), &object.Status
	status.Phase, status.StartTime = corev1.PodRunning, &now
	status.PodIP, status.PodIPs, status.HostIP, status.HostIPs = ip, []corev1.PodIP{{IP: ip}}, nodeIP, []corev1.HostIP{{IP: nodeIP}}
	for _, kind := range []corev1.PodConditionType{corev1.PodReadyToStartContainers, corev1.PodInitialized, corev1.PodReady, corev1.ContainersReady, corev1.PodScheduled} {
		status.Conditions = append(status.Conditions, corev1.PodCondition{Type: kind, Status: corev1.ConditionTrue, LastTransitionTime: now})
	}
	for _, container := range object.Spec.Containers {
		status.ContainerStatuses = append(status.ContainerStatuses, corev1.ContainerStatus{
			Name: container.Name, Image: container.Image, ImageID: container.Image, ContainerID: "containerd://" + strings.Repeat("c3", 32),
			Ready: true, Started: new(true), State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: now}},
		})
	}
	object.ResourceVersion = ""
	_, err := c.kube.CoreV1().Pods(object.Namespace).UpdateStatus(ctx, object, metav1.UpdateOptions{FieldManager: "kubelet"})
	return err
}
