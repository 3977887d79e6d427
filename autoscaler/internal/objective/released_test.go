package objective

import (
	"math"
	"os"
	"testing"
)

func TestReleasedScoresAreReadWhole(t *testing.T) {
	data, err := os.ReadFile("../../../test/released/testdata/stored/objective-v1.bin")
	if err != nil {
		t.Fatal(err)
	}
	p := New(p99)
	if err := p.Restore(data); err != nil {
		t.Fatal(err)
	}
	past := p.traffic.patterns.past
	if p.objective != p99 || len(p.scores) != 6 || len(past) != 40 {
		t.Fatalf("got %v with %d tiers and %d bursts", p.objective, len(p.scores), len(past))
	}
	requests, seconds := p.scores.totals()
	for name, c := range map[string][2]float64{
		"requests": {requests, 18512.07}, "seconds": {seconds, 2134.48}, "age": {p.age, 8759},
		"a rule's cost": {p.scores[0].of[3][5].cost, 1443.69}, "a rule's late requests": {p.scores[0].of[3][5].late, 23.41},
		"allowed requests": {p.account.allowed, 671.03}, "run times": {p.app.runs.sum, 1052.04}, "a sum of the forecast": {p.traffic.forecast.outcomes[2], 24958.82},
		"a burst's start": {past[39].start, 1767234279}, "its load": {past[39].load, 97.76}, "its period": {past[39].period, 300},
	} {
		if math.Abs(c[0]-c[1]) > 0.01 {
			t.Errorf("%s: got %v, want %v", name, c[0], c[1])
		}
	}
}
