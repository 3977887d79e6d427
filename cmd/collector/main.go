// Command collector reports the load that reaches pods without passing an activator.
package main

import (
	"context"
	"log"
	"os"
	"time"

	"go.uber.org/zap"
	kubeclient "knative.dev/pkg/client/injection/kube/client"
	"knative.dev/pkg/injection"
	servingclient "knative.dev/serving/pkg/client/injection/client"

	"github.com/swell/swell/cmd/internal/boot"
	"github.com/swell/swell/collector"
	"github.com/swell/swell/collector/scraper"
)

func main() {
	// The NATS pod runs this before its server starts.
	if len(os.Args) > 1 && os.Args[1] == "make-credentials" {
		ctx, _ := injection.EnableInjectionOrDie(context.Background(), injection.ParseAndGetRESTConfigOrDie())
		if err := boot.MakeCredentials(ctx); err != nil {
			log.Fatal(err)
		}
		return
	}
	boot.Main(context.Background(), "collector", run)
}

func run(ctx context.Context, c *boot.Component) error {
	if err := c.Watch(ctx); err != nil {
		return err
	}
	network, err := boot.Network(ctx)
	if err != nil {
		return err
	}
	cluster, err := scraper.WatchCluster(c.Stopping, kubeclient.Get(ctx), servingclient.Get(ctx), network, c.Logger)
	if err != nil {
		return err
	}
	bus, err := c.Bus(ctx, nil)
	if err != nil {
		return err
	}
	defer bus.Close()
	go func() {
		if err := injection.ServeHealthProbes(ctx, injection.HealthCheckDefaultPort); err != nil {
			c.Logger.Fatalw("Cannot serve health probes", zap.Error(err))
		}
	}()
	pods := scraper.New(c.Pod, time.Now(), c.Logger)
	if err := bus.AnswerSurveys(func(survey collector.Survey) collector.Occupancy {
		if !survey.Direct {
			return nil
		}
		return pods.Occupancy(ctx, cluster.Target(survey.Key))
	}); err != nil {
		return err
	}
	pods.Run(c.Stopping, cluster.Targets, bus.PublishLoad)
	return nil
}
