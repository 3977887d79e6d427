package main

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/swell/swell/autoscaler/simulator/traffic"
)

// shape is made-up traffic of a sort that the real traces lack.
type shape struct {
	name string
	// duration is the median of a request, in seconds.
	duration float64
	// rate returns the arrivals a second at each time. It is asked in the order of time.
	rate func(*rand.Rand) func(second float64) float64
}

var shapes = []shape{
	{"steady", 0.5, func(*rand.Rand) func(float64) float64 { return func(float64) float64 { return 12 } }},
	{"wave", 1, func(*rand.Rand) func(float64) float64 {
		return func(t float64) float64 { return 11 - 10*math.Cos(2*math.Pi*t/900) }
	}},
	{"steps", 0.3, func(r *rand.Rand) func(float64) float64 {
		return phases(func(int) (float64, float64) { return 60 + 300*r.ExpFloat64(), 15 * math.Exp(r.NormFloat64()) })
	}},
	{"timer", 1, func(*rand.Rand) func(float64) float64 {
		return phases(func(i int) (float64, float64) { return [2]float64{160, 20}[i%2], [2]float64{0.2, 20}[i%2] })
	}},
	{"on-off", 0.5, func(r *rand.Rand) func(float64) float64 {
		return phases(func(i int) (float64, float64) {
			return [2]float64{90, 15}[i%2] * r.ExpFloat64(), float64(i%2) * 20 * math.Exp(r.NormFloat64()/2)
		})
	}},
	{"batches", 2, func(r *rand.Rand) func(float64) float64 {
		return phases(func(i int) (float64, float64) {
			return [2]float64{20 + 100*r.ExpFloat64(), 0.5}[i%2], [2]float64{0.1, 80}[i%2]
		})
	}},
	{"rare peaks", 0.2, func(r *rand.Rand) func(float64) float64 {
		return phases(func(i int) (float64, float64) {
			return [2]float64{300 + 600*r.Float64(), 30}[i%2], [2]float64{5, 80}[i%2]
		})
	}},
	{"sparse", 0.5, func(*rand.Rand) func(float64) float64 { return func(float64) float64 { return 1.0 / 70 } }},
	{"long jobs", 30, func(r *rand.Rand) func(float64) float64 {
		return phases(func(int) (float64, float64) { return 200 * r.ExpFloat64(), 0.2 * math.Exp(r.NormFloat64()) })
	}},
}

// phases is a rate that holds for a length, and is then drawn again.
func phases(next func(i int) (length, rate float64)) func(float64) float64 {
	var (
		i           int
		until, rate float64
	)
	return func(t float64) float64 {
		for ; t >= until; i++ {
			length, drawn := next(i)
			until, rate = until+length, drawn
		}
		return rate
	}
}

// draw returns two hours of Poisson arrivals with log-normal durations.
func (s shape) draw(seed uint64) []traffic.Service {
	const length, step = 7200, 0.1
	random := rand.New(rand.NewPCG(seed, 0))
	rate, seconds := s.rate(random), func(n float64) time.Duration { return time.Duration(n * float64(time.Second)) }
	var requests []traffic.Request
	for from := 0.0; from < length; from += step {
		perSecond := rate(from)
		for at := from + random.ExpFloat64()/perSecond; at < from+step; at += random.ExpFloat64() / perSecond {
			requests = append(requests, traffic.Request{Arrival: seconds(at), Duration: seconds(s.duration * math.Exp(0.6*random.NormFloat64()))})
		}
	}
	return []traffic.Service{{Requests: requests}}
}
