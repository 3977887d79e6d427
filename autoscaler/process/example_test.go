//go:build unix

package process_test

import (
	"context"
	"fmt"
	"log"

	"go.uber.org/zap"

	"github.com/swell/swell/autoscaler/process"
	"github.com/swell/swell/collector"
	"github.com/swell/swell/config/settings"
)

// noTraffic is a Router for a service that gets no requests.
type noTraffic struct{}

func (noTraffic) Route([]string)     {}
func (noTraffic) Running(string) int { return 0 }

// min-scale starts two processes. A real command would listen on $PORT, and so become ready.
func Example() {
	spec := settings.Resolve(settings.Cluster{}, settings.Annotations{}, 0).Spec
	spec.MinScale = 2
	ctx, stop := context.WithCancel(context.Background())
	service, err := process.New(process.Options{
		Key: collector.Key{Namespace: "local", Name: "hello"}, Command: []string{"sleep", "60"},
		Spec: spec, Router: noTraffic{}, Logger: zap.NewNop().Sugar(),
		Observe: func(state process.State) {
			if ctx.Err() == nil {
				fmt.Println(state.Asked, "asked for,", state.Ready, "ready")
				stop()
			}
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	service.Run(ctx)
	// Output: 2 asked for, 0 ready
}
