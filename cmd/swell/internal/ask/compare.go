package ask

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"knative.dev/serving/pkg/apis/autoscaling/v1alpha1"

	"github.com/swell/swell/autoscaler/explain"
	"github.com/swell/swell/cmd/swell/internal/screen"
)

// Compared is the shadow's account of some services.
type Compared struct {
	// Services are those on which Knative has spent most, first.
	Services []explain.Comparison `json:"services"`
	// SwellInCharge says that the figures under "knative" are, from some time on, Swell's own.
	SwellInCharge bool `json:"swellInCharge,omitempty"`
}

// Compare asks the shadow about the services of the default class.
func (w *Watch) Compare(ctx context.Context) (Compared, error) {
	var claims []*v1alpha1.PodAutoscaler
	for _, all := range w.byService() {
		// The oldest, since the shadow may not have seen the newest yet.
		if all = slices.DeleteFunc(all, notKPA); len(all) > 0 {
			claims = append(claims, all[len(all)-1])
		}
	}
	if len(claims) == 0 {
		return Compared{}, errors.New("found no such service of the default class to compare")
	}
	services, err := inBatches[explain.Comparison](ctx, explain.ComparisonsPath, claims, func(ctx context.Context, q question) ([]byte, error) {
		return w.cluster.get(ctx, explain.ShadowService, q)
	})
	switch {
	case apierrors.IsForbidden(err):
		return Compared{}, fmt.Errorf("%w\nInstall the shadow with \"ko apply -f config/shadow/\". If it is installed, %s", err, howToGrant(shadowRole))
	case absent(err):
		return Compared{}, errors.New(`found no shadow; install it with "ko apply -f config/shadow/"`)
	case err != nil:
		return Compared{}, fmt.Errorf("no answer from the shadow; is swell-shadow running? %w", err)
	case len(services) == 0:
		return Compared{}, errors.New("the shadow has not seen these services yet; try again in a moment")
	}
	slices.SortFunc(services, func(a, b explain.Comparison) int {
		return cmp.Or(cmp.Compare(b.Knative.PodSeconds, a.Knative.PodSeconds), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Service, b.Service))
	})
	return Compared{services, w.cluster.ping(ctx) == nil}, nil
}

const blindSpots = `
KNATIVE is the pod-seconds that it spent, and SWELL those that Swell would have asked for. Pairs are in that order.
SHORT is the time in which Swell's ready pods would have been fewer than Knative's, and too few for the load.

What a shadow cannot see:
- Requests that wait in Knative's activator. It reads only the pods, so in a cold start or with all pods full
  it sees too little load, and asks for too few. UNSEEN is that time; where it is long, SWELL is too low.
- Anything shorter than a second. In charge, Swell hears of a waiting request at once.
- What its own counts would have done to latency, and so to the load. It assumes that its pods start as fast as Knative's.
- Requests for ignore-paths, which it counts as load.
- The time before it last started: its sums are in memory.
`

// Text is the table, and how to read it.
func (c Compared) Text() string {
	rows := [][]string{{"NAMESPACE", "SERVICE", "WATCHED", "KNATIVE", "SWELL", "CHANGE", "PEAK", "STARTS", "SHORT", "UNSEEN"}}
	var knative, swell float64
	for _, s := range c.Services {
		knative, swell = knative+s.Knative.PodSeconds, swell+s.Swell.PodSeconds
		rows = append(rows, slices.Concat([]string{s.Namespace, s.Service, seconds(s.Seconds)}, costs(s.Knative.PodSeconds, s.Swell.PodSeconds), []string{
			fmt.Sprintf("%d/%d", s.Knative.PeakPods, s.Swell.PeakPods), fmt.Sprintf("%d/%d", s.Knative.PodStarts, s.Swell.PodStarts),
			seconds(s.ShortSeconds), seconds(s.UnseenSeconds),
		}))
	}
	if len(c.Services) > 1 {
		rows = append(rows, append([]string{"", "all", ""}, costs(knative, swell)...))
	}
	text := strings.Join(screen.Align(rows), "\n") + "\n" + blindSpots
	if c.SwellInCharge {
		text += "\nSwell is in charge of this cluster, so since its install KNATIVE is what Swell itself has spent.\n"
	}
	return text
}

func costs(knative, swell float64) []string {
	change := "-"
	if knative > 0 {
		change = fmt.Sprintf("%+.0f%%", 100*(swell/knative-1))
	}
	return []string{fmt.Sprintf("%.0f", knative), fmt.Sprintf("%.0f", swell), change}
}

func seconds(s float64) string { return (time.Duration(s+0.5) * time.Second).String() }
