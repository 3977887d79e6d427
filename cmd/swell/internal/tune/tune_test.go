package tune

import (
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/swell/swell/autoscaler/simulator"
	"github.com/swell/swell/autoscaler/simulator/traffic"
	"github.com/swell/swell/config/settings"
)

const prefix = "autoscaling.knative.dev/"

func local(t *testing.T, assignments ...string) *settings.Local {
	t.Helper()
	service := &settings.Local{ContainerConcurrency: 2}
	for _, assignment := range assignments {
		if err := service.Set(assignment); err != nil {
			t.Fatal(err)
		}
	}
	return service
}

// bursts has three bursts of 60 requests, 100 s apart, and keeps the given settings fixed.
func bursts(t *testing.T, late float64, fixed ...string) Problem {
	random := rand.New(rand.NewPCG(1, 2))
	var requests []traffic.Request
	for burst := range 3 {
		at := time.Duration(burst) * 100 * time.Second
		for range 60 {
			at += time.Duration(random.IntN(200)) * time.Millisecond
			requests = append(requests, traffic.Request{Arrival: at, Duration: 2 * time.Second})
		}
	}
	return Problem{
		World:   simulator.Options{Trace: []traffic.Service{{Requests: requests}}, Slots: 2, Startup: 10 * time.Second},
		Service: local(t, fixed...), Fixed: local(t, fixed...), Late: late, Runs: 80, Progress: func(int) {},
	}
}

func mustSearch(t *testing.T, problem Problem) Result {
	t.Helper()
	result, err := Search(t.Context(), problem)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func figuresOf(t *testing.T, problem Problem, annotations map[string]string) simulator.Figures {
	t.Helper()
	var assignments []string
	for name, value := range annotations {
		assignments = append(assignments, name+"="+value)
	}
	revision, err := local(t, assignments...).Resolve()
	if err != nil {
		t.Fatal(err)
	}
	problem.World.Phases = []simulator.Phase{{Settings: revision}}
	result, err := simulator.Run(t.Context(), problem.World)
	if err != nil {
		t.Fatal(err)
	}
	return result.Figures
}

func TestTheAnnotationsGiveTheFiguresShown(t *testing.T) {
	for _, late := range []float64{0, 0.05, 0.5} {
		problem := bursts(t, late)
		result := mustSearch(t, problem)
		if !result.Met || result.Tuned.LateShare > late || result.Tuned != figuresOf(t, problem, result.Annotations) || result.Current != figuresOf(t, problem, nil) {
			t.Errorf("for %v: got %+v", late, result)
		}
		if !slices.Equal(result.Changed, slices.Sorted(maps.Keys(result.Annotations))) || len(problem.Service.Annotations()) > 0 {
			t.Errorf("for %v: got %+v, and the service has %v", late, result, problem.Service.Annotations())
		}
	}
}

func TestTheResultDoesNotDependOnTheProcessors(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	one := mustSearch(t, bursts(t, 0.1))
	runtime.GOMAXPROCS(7)
	if seven := mustSearch(t, bursts(t, 0.1)); !reflect.DeepEqual(one, seven) {
		t.Errorf("got %+v, then %+v", one, seven)
	}
}

func TestFixedKeysStayUnderAnySpelling(t *testing.T) {
	fixed := []string{"minScale=0", "stable-window=60s", prefix + "policy=classic", "container-concurrency-target-percentage=70", "activation-scale=2"}
	result := mustSearch(t, bursts(t, 0.5, fixed...))
	want := local(t, fixed...).Annotations()
	for _, name := range result.Changed {
		if _, isFixed := want[name]; isFixed || strings.Contains(name, "utilization") {
			t.Errorf("%s changed", name)
		}
		want[name] = result.Annotations[name]
	}
	if len(result.Changed) == 0 || !maps.Equal(result.Annotations, want) {
		t.Errorf("got %+v", result)
	}
}

func TestMaxScaleCanPutTheAimOutOfReach(t *testing.T) {
	problem := bursts(t, 0.01)
	problem.Service = local(t, "max-scale=3")
	result := mustSearch(t, problem)
	fullTime := figuresOf(t, problem, map[string]string{"min-scale": "3", "max-scale": "3"})
	if result.Met || result.Tuned.PeakPods > 3 || result.Annotations[prefix+"max-scale"] != "3" || result.Tuned.LateShare > fullTime.LateShare {
		t.Errorf("got %+v; three pods all the time give %+v", result, fullTime)
	}
}

func TestProgressCountsEveryRunUntilInterrupted(t *testing.T) {
	var heard []int
	problem := bursts(t, 0.1)
	problem.Progress = func(done int) { heard = append(heard, done) }
	result := mustSearch(t, problem)
	if result.Runs > problem.Runs || len(heard) != result.Runs || !slices.IsSorted(heard) || heard[len(heard)-1] != result.Runs {
		t.Errorf("heard %v of %d runs", heard, result.Runs)
	}

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	last := 0
	problem.Progress = func(done int) {
		if last = done; done == 5 {
			cancel()
		}
	}
	if _, err := Search(ctx, problem); !errors.Is(err, context.Canceled) || last >= 5+runtime.GOMAXPROCS(0) {
		t.Errorf("got %v after %d runs", err, last)
	}
}

// searchModel searches a formula in the place of the simulator, so that the best answer is known.
func searchModel(t *testing.T, problem Problem, model func(settings.Revision) (simulator.Figures, error)) (map[string]string, error) {
	t.Helper()
	space, err := newSpace(problem)
	if err != nil {
		t.Fatal(err)
	}
	best, err := newSearch(space, problem, func(_ context.Context, revision settings.Revision) (simulator.Figures, error) { return model(revision) }).run(t.Context())
	if err != nil {
		return nil, err
	}
	service, _, err := space.apply(best.point)
	return service.Annotations(), err
}

func TestTheSearchFindsAMixThatNoKeyReachesAloneAndDropsTheRest(t *testing.T) {
	problem := bursts(t, 0.01)
	problem.Runs = 240
	got, err := searchModel(t, problem, func(r settings.Revision) (simulator.Figures, error) {
		pods, delay := float64(r.Spec.MinScale), r.Spec.DownDelay.Seconds()
		return simulator.Figures{PodSeconds: 100*pods + delay, LateShare: 0.1*max(0, 4-pods) + 0.002*max(0, 120-delay)}, nil
	})
	if want := map[string]string{prefix + "min-scale": "4", prefix + "scale-down-delay": "120s"}; err != nil || !maps.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestAnAnnotationMustPay(t *testing.T) {
	for saving, want := range map[float64]int{0: 0, 1: 0, 10: 1} {
		got, err := searchModel(t, bursts(t, 0.01), func(r settings.Revision) (simulator.Figures, error) {
			if r.Spec.StableWindow < time.Minute {
				return simulator.Figures{PodSeconds: 1000 - saving}, nil
			}
			return simulator.Figures{PodSeconds: 1000}, nil
		})
		if err != nil || len(got) != want {
			t.Errorf("for a saving of %v in 1000: got %v, %v", saving, got, err)
		}
	}
}

func TestOnlyTheServiceAsItIsMustBeSimulated(t *testing.T) {
	errLimit := errors.New("past a limit")
	for failing, want := range map[int32]error{0: errLimit, 2: nil} {
		got, err := searchModel(t, bursts(t, 0.01), func(r settings.Revision) (simulator.Figures, error) {
			if r.Spec.MinScale == failing {
				return simulator.Figures{}, errLimit
			}
			return simulator.Figures{PodSeconds: 10 + float64(r.Spec.MinScale), LateShare: 0.1 * float64(max(0, 2-r.Spec.MinScale))}, nil
		})
		if !errors.Is(err, want) || err == nil && got[prefix+"min-scale"] != "3" {
			t.Errorf("failing at %d: got %v, %v", failing, got, err)
		}
	}
}

func TestNothingIsTriedThatKnativeRefuses(t *testing.T) {
	problem := bursts(t, 0.01)
	problem.Service = local(t, "max-scale=8", "activation-scale=3")
	if _, err := searchModel(t, problem, func(r settings.Revision) (simulator.Figures, error) {
		if s := r.Spec; s.MinScale > s.ActivationScale || s.ActivationScale > 8 {
			t.Errorf("tried min-scale %d with activation-scale %d", s.MinScale, s.ActivationScale)
		}
		return simulator.Figures{LateShare: 1 / float64(1+r.Spec.MinScale)}, nil
	}); err != nil {
		t.Error(err)
	}
}
