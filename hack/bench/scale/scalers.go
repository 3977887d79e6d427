package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net"

	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"knative.dev/pkg/system"

	"github.com/swell/swell/collector"
	"github.com/swell/swell/collector/bus"
	"github.com/swell/swell/collector/intake"
)

// scaler is the processes that are measured together.
type scaler struct {
	processes []*process
	// send takes the activator's batches.
	send func(collector.Batch)
}

var starters = map[string]func(context.Context, *cluster, *scaler) error{"knative": startKnative, "swell": startSwell}

// withScaler calls use while the named scaler runs and traffic flows, and leaves no lease behind.
func withScaler(ctx context.Context, c *cluster, name string, use func(*scaler) error) error {
	running, stop := context.WithCancel(ctx)
	s := &scaler{}
	err := starters[name](running, c, s)
	if err == nil {
		go c.drive(running, s.send)
		err = use(s)
	}
	stop()
	for _, p := range s.processes {
		p.stop()
	}
	return errors.Join(err,
		c.kube.CoordinationV1().Leases(system.Namespace()).DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{}),
		c.kube.CoreV1().Pods(system.Namespace()).DeleteCollection(ctx, *metav1.NewDeleteOptions(0), metav1.ListOptions{}),
		c.kube.CoreV1().Secrets(system.Namespace()).DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{}))
}

// add starts a process and waits until it listens.
func (s *scaler) add(ctx context.Context, name, address string, env ...string) error {
	ip, _, _ := net.SplitHostPort(address)
	p, err := start(name, ip, env...)
	if err != nil {
		return fmt.Errorf("start %s: %w", name, err)
	}
	s.processes = append(s.processes, p)
	return wait.PollUntilContextTimeout(ctx, step, patience, true, func(ctx context.Context) (bool, error) {
		if conn, err := new(net.Dialer).DialContext(ctx, "tcp", address); err == nil {
			return true, conn.Close()
		}
		_, err := p.usage()
		return false, err
	})
}

func startKnative(ctx context.Context, _ *cluster, s *scaler) error {
	const address = autoscalerIP + ":8080"
	// Knative's autoscaler demands a newer Kubernetes than the benchmark's API server. Swell's processes need no such variable.
	if err := s.add(ctx, "knative", address, "KUBERNETES_MIN_VERSION=v1.32.0"); err != nil {
		return err
	}
	socket := intake.NewSender(ctx, "ws://"+address, zap.NewNop().Sugar())
	s.send = func(batch collector.Batch) { socket.Observe(batch, true) }
	return nil
}

func startSwell(ctx context.Context, c *cluster, s *scaler) error {
	activator, err := c.kube.CoreV1().Pods(system.Namespace()).Create(ctx, &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: activatorName, Labels: map[string]string{"app": "activator", "app.kubernetes.io/part-of": "swell"}},
		Spec:       corev1.PodSpec{NodeName: nodeName, Containers: []corev1.Container{{Name: "activator", Image: "activator"}}},
	}, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	if err := c.markReady(ctx, activator, nodeIP); err != nil {
		return err
	}
	link, err := startNATS(ctx, c, s)
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, link.Close)
	s.send = link.PublishLoad
	if err := link.AnswerSurveys(func(collector.Survey) collector.Occupancy { return collector.Occupancy{} }); err != nil {
		return err
	}
	if err := s.add(ctx, "collector", collectorIP+":8080"); err != nil {
		return err
	}
	return s.add(ctx, "autoscaler", autoscalerIP+":8080")
}

// startNATS returns the activator's connection.
func startNATS(ctx context.Context, c *cluster, s *scaler) (*bus.Bus, error) {
	const address = nodeIP + ":4222"
	secrets := c.kube.CoreV1().Secrets(system.Namespace())
	for _, role := range []string{"activator", "autoscaler", "collector", "routes"} {
		if _, err := secrets.Create(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "swell-nats-" + role}}, metav1.CreateOptions{}); err != nil {
			return nil, err
		}
	}
	if err := s.add(ctx, "nats", address); err != nil {
		return nil, err
	}
	secret, err := secrets.Get(ctx, "swell-nats-activator", metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	// The user's name is made as in cmd/internal/natsauth.
	password := secret.Data["password"]
	sum := sha256.Sum256(password)
	link := bus.New(bus.Options{Name: activatorName, Logger: zap.NewNop().Sugar()})
	return link, link.Use(bus.Access{URL: "nats://" + address, Username: fmt.Sprintf("activator-%x", sum[:4]), Password: string(password)})
}

// usages are in the order of the processes.
func (s *scaler) usages() ([]usage, error) {
	all := make([]usage, len(s.processes))
	for i, p := range s.processes {
		var err error
		if all[i], err = p.usage(); err != nil {
			return nil, err
		}
	}
	return all, nil
}
