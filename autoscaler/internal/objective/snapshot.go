package objective

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"time"

	"github.com/swell/swell/autoscaler/decider"
)

// snapshotVersion must change with the layout, the bases, the margins, the tiers or the inputs of the forecast. Older versions must still be read.
const snapshotVersion = 1

// MaxSnapshotBytes is more than the largest snapshot.
const MaxSnapshotBytes = 10 << 10

// A snapshot is a header, its tiers, its bursts and the CRC-32 of all those, in little-endian byte order.
// It leaves the present load out, which another revision or a later time would not have.
type header struct {
	Version, Tiers, Bursts, Basis uint8
	Latency                       bool
	Within                        time.Duration
	Percentile                    float64
	Height                        float32
	// Slowdown is the seconds that each other request on its pod adds to a request.
	Slowdown float32
	// Sums are those of Planner.stored.
	Sums [storedSums]float32
}

func (h *header) valid() bool {
	return h.Tiers > 0 && h.Tiers <= keptTiers && h.Bursts <= keptBursts && int(h.Basis) < len(bases) &&
		h.Within > 0 && h.Percentile > 0 && h.Percentile < 100 && math.Abs(float64(h.Height)) < 100
}

const storedSums = 10 + inputCount + inputCount*(inputCount+1)/2

type storedTier struct {
	Height            int16
	Requests, Seconds float32
	// Scores has the cost and the late requests of each rule.
	Scores [len(bases)][len(margins)][2]float32
}

type storedBurst struct {
	Start                      uint32
	Length, Load, Blur, Period float32
}

// stored lists the numbers of the header. None is negative.
func (p *Planner) stored() []*float64 {
	a, r, s, f := &p.account, &p.app.runs, &p.app.slowdown, &p.traffic.forecast
	all := []*float64{&p.age, &a.allowed, &a.late, &a.unavoidable, &a.predicted, &r.count, &r.sum, &r.squares, &s.alone.above, &s.alone.below}
	for i := range f.outcomes {
		all = append(all, &f.outcomes[i])
	}
	for i := range f.products {
		all = append(all, &f.products[i])
	}
	return all
}

// Snapshot returns what has been learned, or nil if no rule has been scored yet.
func (p *Planner) Snapshot() []byte {
	if len(p.scores) == 0 {
		return nil
	}
	past := p.traffic.patterns.past
	h := header{
		Version: snapshotVersion, Tiers: uint8(len(p.scores)), Bursts: uint8(len(past)), Basis: uint8(p.rule.basis),
		Latency: p.objective.Latency, Within: p.objective.Within, Percentile: p.objective.Percentile, Height: float32(p.height),
	}
	if p.app.crowded {
		h.Slowdown = float32(p.app.slowdown.perRequest())
	}
	for i, sum := range p.stored() {
		h.Sums[i] = float32(*sum)
	}
	tiers, bursts := make([]storedTier, len(p.scores)), make([]storedBurst, len(past))
	for i, t := range p.scores {
		tiers[i] = storedTier{Height: int16(t.height), Requests: float32(t.requests), Seconds: float32(t.seconds)}
		for b := range t.of {
			for step, s := range &t.of[b] {
				tiers[i].Scores[b][step] = [2]float32{float32(s.cost), float32(s.late)}
			}
		}
	}
	for i, b := range past {
		bursts[i] = storedBurst{uint32(b.start), float32(b.length), float32(b.load), float32(b.blur), float32(b.period)}
	}
	// Values of a fixed size cannot fail to be encoded.
	data, _ := binary.Append(nil, binary.LittleEndian, &h)
	data, _ = binary.Append(data, binary.LittleEndian, tiers)
	data, _ = binary.Append(data, binary.LittleEndian, bursts)
	return binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data))
}

var errDamaged = errors.New("the objective's scores are damaged")

// Restore replaces what has been learned with a snapshot. If it fails, nothing has changed.
func (p *Planner) Restore(data []byte) error {
	from, err := decode(data)
	if err != nil {
		return err
	}
	sums := p.stored()
	for i, sum := range from.stored() {
		*sums[i] = *sum
	}
	p.objective, p.scores, p.height, p.rule.basis, p.last = from.objective, from.scores, from.height, from.rule.basis, lastPlan{}
	// The scores hold only for the same model of a pod, so a slowdown is in force at once.
	if p.app.crowded = from.app.slowdown.longer > 0; p.app.crowded {
		p.app.slowdown.assume(from.app.slowdown.longer)
	}
	p.traffic.patterns.past = from.traffic.patterns.past
	p.traffic.forecast.fit(1)
	p.choose()
	return nil
}

func decode(data []byte) (*Planner, error) {
	if len(data) > 0 && data[0] != snapshotVersion {
		return nil, fmt.Errorf("the objective's scores have version %d: want %d", data[0], snapshotVersion)
	}
	var h header
	at, err := binary.Decode(data, binary.LittleEndian, &h)
	tiers, bursts := make([]storedTier, h.Tiers), make([]storedBurst, h.Bursts)
	end := at + binary.Size(tiers) + binary.Size(bursts)
	if err != nil || len(data) != end+crc32.Size || binary.LittleEndian.Uint32(data[end:]) != crc32.ChecksumIEEE(data[:end]) {
		return nil, errDamaged
	}
	// The length has been checked.
	_, _ = binary.Decode(data[at:], binary.LittleEndian, tiers)
	_, _ = binary.Decode(data[at+binary.Size(tiers):], binary.LittleEndian, bursts)

	valid := h.valid()
	upTo := func(most float64, n float32) float64 {
		valid = valid && n >= 0 && float64(n) <= most
		return float64(n)
	}
	const mostSum, mostLoad = 1e18, 1e6
	p := &Planner{objective: decider.Objective{Percentile: h.Percentile, Latency: h.Latency, Within: h.Within}, height: float64(h.Height), rule: rule{basis: int(h.Basis)}}
	for i, sum := range p.stored() {
		*sum = upTo(mostSum, h.Sums[i])
	}
	p.app.slowdown.longer = upTo(day, h.Slowdown)
	for i := range tiers {
		t := tier{int(tiers[i].Height), &sheet{requests: upTo(mostSum, tiers[i].Requests), seconds: upTo(mostSum, tiers[i].Seconds)}}
		for b := range t.of {
			for step, s := range &tiers[i].Scores[b] {
				t.of[b][step] = score{upTo(mostSum, s[0]), upTo(mostSum, s[1])}
			}
		}
		p.scores = append(p.scores, t)
	}
	for _, b := range bursts {
		p.traffic.patterns.past = append(p.traffic.patterns.past, burst{float64(b.Start), upTo(day, b.Length), upTo(mostLoad, b.Load), upTo(60, b.Blur), upTo(day, b.Period)})
	}
	if _, seconds := p.scores.totals(); !valid || seconds == 0 || p.app.slowdown.alone.above > day*p.app.slowdown.alone.below {
		return nil, errDamaged
	}
	return p, nil
}
