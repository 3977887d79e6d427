// Command activator takes the place of Knative's.
package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"
	"time"

	netconfig "knative.dev/networking/pkg/config"
	kubeclient "knative.dev/pkg/client/injection/kube/client"
	"knative.dev/pkg/network"
	"knative.dev/pkg/system"
	servingclient "knative.dev/serving/pkg/client/injection/client"
	"knative.dev/serving/pkg/networking"

	"github.com/swell/swell/activator"
	"github.com/swell/swell/activator/discovery"
	"github.com/swell/swell/cmd/internal/boot"
	"github.com/swell/swell/collector"
	"github.com/swell/swell/collector/intake"
)

func main() { boot.Main(context.Background(), "activator", run) }

func run(ctx context.Context, c *boot.Component) error {
	if err := c.Watch(ctx); err != nil {
		return err
	}
	config, err := boot.Network(ctx)
	if err != nil {
		return err
	}
	if config.SystemInternalTLSEnabled() {
		return errors.New("config-network enables system-internal-tls, which Swell's activator does not support")
	}

	meter := collector.NewMeter(c.Pod, time.Now())
	a := activator.New(activator.Options{Meter: meter, Logger: c.Logger})
	err = discovery.Start(ctx, a, discovery.Options{
		Kube: kubeclient.Get(ctx), Serving: servingclient.Get(ctx), IP: os.Getenv("POD_IP"),
		Mesh: config.MeshCompatibilityMode != netconfig.MeshCompatibilityModeDisabled,
	})
	if err != nil {
		return err
	}
	stopReporting, err := report(ctx, c, meter)
	if err != nil {
		return err
	}
	defer stopReporting()

	var listeners []net.Listener
	for _, port := range []int{networking.BackendHTTPPort, networking.BackendHTTP2Port} {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", fmt.Sprintf(":%d", port))
		if err != nil {
			return err
		}
		listeners = append(listeners, listener)
	}
	return a.Serve(c.Stopping, network.DefaultDrainTimeout, listeners...)
}

// report sends the meter's load over NATS, and also over Knative's socket while no autoscaler that hears NATS leads.
func report(ctx context.Context, c *boot.Component, meter *collector.Meter) (stop func(), err error) {
	bus, err := c.Bus(ctx, nil)
	if err != nil {
		return nil, err
	}
	led, err := bus.WatchLeads()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	socket := intake.NewSender(ctx, "ws://"+network.GetServiceHostname("autoscaler", system.Namespace())+":8080", c.Logger)
	var running sync.WaitGroup
	running.Go(func() {
		meter.Run(ctx, func(batch collector.Batch) {
			socket.Observe(batch, !led(time.Now()))
			bus.PublishLoad(batch)
		})
	})
	return func() {
		cancel()
		running.Wait()
		bus.Close()
	}, nil
}
