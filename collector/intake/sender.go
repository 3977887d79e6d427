package intake

import (
	"context"
	"time"

	gorilla "github.com/gorilla/websocket"
	"go.opentelemetry.io/otel"
	"go.uber.org/zap"
	"k8s.io/apimachinery/pkg/types"
	"knative.dev/pkg/websocket"
	"knative.dev/serving/pkg/activator"
	"knative.dev/serving/pkg/autoscaler/metrics"

	"github.com/swell/swell/collector"
)

const (
	// wakeLoad is enough to take a revision off zero, and too little to matter beside the average that follows it.
	wakeLoad = 0.001
	// backlog is how many messages may wait for a slow socket. Older load is of no use.
	backlog = 64
)

// Sender reports a meter's load as a stock activator would.
type Sender struct {
	outbox chan []metrics.StatMessage
	// last holds the totals of the last regular batch, and elapsed its time.
	last    map[collector.Key]collector.Report
	elapsed time.Duration
}

// NewSender keeps a connection to url until ctx ends, so that it is there when needed.
func NewSender(ctx context.Context, url string, logger *zap.SugaredLogger) *Sender {
	s := &Sender{outbox: make(chan []metrics.StatMessage, backlog)}
	conn := websocket.NewDurableSendingConnection(url, logger, activator.AutoscalerConnectionOptions(logger, otel.GetMeterProvider())...)
	go func() {
		for {
			select {
			case stats := <-s.outbox:
				if err := send(conn, stats); err != nil {
					logger.Warnw("Could not send stats to the autoscaler", zap.Error(err))
				}
			case <-ctx.Done():
				_ = conn.Shutdown()
				return
			}
		}
	}()
	return s
}

func send(conn *websocket.ManagedConnection, stats []metrics.StatMessage) error {
	data, err := encode(stats)
	if err != nil {
		return err
	}
	return conn.SendRaw(gorilla.BinaryMessage, data)
}

func encode(stats []metrics.StatMessage) ([]byte, error) {
	wire := metrics.ToWireStatMessages(stats)
	return wire.Marshal()
}

// Observe sends the batch's load if wanted is true. It must get every batch of one meter, in order. It never blocks.
func (s *Sender) Observe(batch collector.Batch, wanted bool) {
	stats := s.Stats(batch)
	if !wanted || len(stats) == 0 {
		return
	}
	select {
	case s.outbox <- stats:
	default:
	}
}

// Stats returns the averages since the last regular batch. Knative adds up all the stats that it gets
// in a second, so for an urgent batch Stats returns only a tiny load for each revision that has woken.
func (s *Sender) Stats(batch collector.Batch) []metrics.StatMessage {
	var stats []metrics.StatMessage
	add := func(key collector.Key, concurrency, rps float64) {
		stats = append(stats, metrics.StatMessage{
			Key:  types.NamespacedName{Namespace: key.Namespace, Name: key.Name},
			Stat: metrics.Stat{PodName: batch.Source, AverageConcurrentRequests: concurrency, RequestCount: rps},
		})
	}
	if batch.Urgent {
		for _, report := range batch.Reports {
			if s.last[report.Key].Peak == 0 && report.Peak > 0 {
				add(report.Key, wakeLoad, wakeLoad)
			}
		}
		return stats
	}

	seconds := max(batch.Elapsed-s.elapsed, time.Millisecond).Seconds()
	current := make(map[collector.Key]collector.Report, len(batch.Reports))
	for _, report := range batch.Reports {
		current[report.Key] = report
		last := s.last[report.Key]
		if last.Since != report.Since {
			last = collector.Report{}
		}
		// Like a stock activator, send one idle second and then nothing.
		if report.Peak > 0 || last.Peak > 0 {
			add(report.Key, (report.RequestSeconds()-last.RequestSeconds())/seconds, (report.Arrivals-last.Arrivals)/seconds)
		}
	}
	s.last, s.elapsed = current, batch.Elapsed
	return stats
}
