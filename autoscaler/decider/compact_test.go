package decider

import (
	"math/rand/v2"
	"testing"
	"time"
)

func TestCompactingChangesNoAverage(t *testing.T) {
	freed := 0
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		s := spec(func(s *Spec) { s.Weighted, s.Policy = seed%2 == 0, []Policy{Classic, Responsive, Adaptive}[seed%3] })
		var kept, compacted Windows
		for now := 0.0; now < 2000; {
			if random.IntN(20) == 0 {
				s.StableWindow = time.Duration(6+random.IntN(60)) * time.Second
			}
			from := now + 80*random.Float64()*float64(random.IntN(10)/9)
			now = from + 10*random.Float64()
			added := span(from-3*random.Float64(), now, random.Float64()*float64(random.IntN(15)/14))
			kept.Add(s, added)
			compacted.Add(s, added)
			kept.stable.allocate()
			if compacted.Compact(); compacted.stable.buckets == nil {
				freed++
			}
			now += random.Float64()
			estimates := []Span{span(now-2*random.Float64(), now, 3)}[:random.IntN(2)]
			wantStable, wantShort := kept.Averages(s, at(now), estimates)
			if stable, short := compacted.Averages(s, at(now), estimates); stable != wantStable || short != wantShort {
				t.Fatalf("seed %d at %.3fs: got %v and %v, want %v and %v", seed, now, stable, short, wantStable, wantShort)
			}
		}
	}
	if freed == 0 {
		t.Error("nothing was ever freed")
	}
}
