package decider

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"
)

func at(seconds float64) time.Time { return start.Add(time.Duration(seconds * float64(time.Second))) }

func span(from, to, load float64) Span { return Span{at(from), at(to), load} }

func TestAverages(t *testing.T) {
	for name, c := range map[string]struct {
		spans, estimates []Span
		now              float64
		stable, panic    float64
	}{
		"empty":                            {nil, nil, 5, 0, 0},
		"a window that is not full":        {[]Span{span(0, 9, 10), span(9, 12, 30)}, nil, 12, 15, 20},
		"less than a second":               {[]Span{span(0, 0.1, 50)}, nil, 0.1, 5, 5},
		"two sources add up":               {[]Span{span(0, 10, 3), span(0, 10, 4)}, nil, 10, 7, 7},
		"idle time counts":                 {[]Span{span(0, 10, 8)}, nil, 20, 4, 0},
		"load leaves the window":           {[]Span{span(0, 10, 8)}, nil, 70, 0, 0},
		"a window starts again after idle": {[]Span{span(0, 10, 8), span(100, 102, 5)}, nil, 102, 5, 5},
		"but not after being watched":      {[]Span{span(0, 100, 0), span(100, 103, 20)}, nil, 103, 1, 10},
		"an estimate fills the last part":  {[]Span{span(0, 9.3, 50)}, []Span{span(9.3, 10.2, 50)}, 10.2, 50, 50},
		"a span longer than the window":    {[]Span{span(0, 1e6, 2)}, nil, 1e6, 2, 2},
		"a span that is far too late":      {[]Span{span(500, 560, 2), span(0, 1, 1000)}, nil, 560, 2, 2},
	} {
		var w Windows
		for _, s := range c.spans {
			w.Add(spec(), s)
		}
		if stable, short := w.Averages(spec(), at(c.now), c.estimates); stable != c.stable || short != c.panic {
			t.Errorf("%s: got %v and %v, want %v and %v", name, stable, short, c.stable, c.panic)
		}
	}
}

// One part in a million too much would be a sixth pod.
func TestSteadyLoadAveragesExactlyAtAnyInstant(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for _, weighted := range []bool{false, true} {
		s := spec(func(s *Spec) { s.Weighted = weighted })
		var w Windows
		for reported := 0.3; reported < 200; {
			next := reported + 1 + random.Float64()
			w.Add(s, span(reported, next, 50))
			reported = next
			now := reported + random.Float64()
			if stable, short := w.Averages(s, at(now), []Span{span(reported, now, 50)}); stable != 50 || short != 50 {
				t.Fatalf("weighted %t, at %.3fs: got %v and %v, want 50", weighted, now, stable, short)
			}
		}
	}
}

func TestTheRingAgreesWithAPlainSumThroughChangesOfLength(t *testing.T) {
	for seed := range uint64(50) {
		random := rand.New(rand.NewPCG(seed, 0))
		var w Windows
		s, loads, known := spec(), make([]float64, 300), 0
		for second := range loads {
			loads[second] = 1 + 100*random.Float64()
			w.Add(s, span(float64(second), float64(second+1), loads[second]))
			// A window that grows cannot get back what it has dropped, beyond its one spare bucket.
			known = min(known+1, int(s.StableWindow.Seconds())+1)
			if random.IntN(20) == 0 {
				s.StableWindow = time.Duration(6+random.IntN(100)) * time.Second
			}

			n, want := min(known, int(s.StableWindow.Seconds())), 0.0
			for _, load := range loads[second+1-n : second+1] {
				want += load / float64(n)
			}
			if got, _ := w.Averages(s, at(float64(second+1)), nil); math.Abs(got-want) > 1e-5 {
				t.Fatalf("seed %d, second %d: got %v, want %v", seed, second, got, want)
			}
		}
	}
}

func TestAWeightedWindowKeepsASmallLoadForItsWholeLength(t *testing.T) {
	s := spec(func(s *Spec) { s.Weighted = true })
	var w Windows
	w.Add(s, span(0, 1, 0.01))
	inside, _ := w.Averages(s, at(60), nil)
	outside, _ := w.Averages(s, at(61), nil)
	if inside <= 0 || outside != 0 {
		t.Errorf("got %v in the last second and %v after it", inside, outside)
	}
}

func TestRemovingLoadLeavesNoSecondBelowZero(t *testing.T) {
	var w Windows
	at := func(second int) time.Time { return start.Add(time.Duration(second) * time.Second) }
	w.Remove(Span{From: at(0), To: at(10), Load: 100})
	w.Add(spec(), Span{From: at(10), To: at(20), Load: 10})
	w.Remove(Span{From: at(0), To: at(12), Load: 100})
	w.Remove(Span{From: at(17), To: at(30), Load: 4})
	if stable, panicLoad := w.Averages(spec(), at(20), nil); stable != 6.8 || panicLoad != 8 {
		t.Errorf("got %g and %g, want 6.8 and 8", stable, panicLoad)
	}
}
