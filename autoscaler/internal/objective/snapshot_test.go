package objective

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"math"
	"slices"
	"strings"
	"testing"
)

// experienced has seen loads of many sizes, and a timer.
func experienced() *rig {
	r := newRig(p99)
	for rate := 0.01; rate < 50; rate *= 4 {
		r.pass(900, rate, 1)
	}
	for range 8 {
		r.pass(280, 1, 1)
		r.pass(20, 100, 1)
	}
	r.pass(60, 1, 1)
	return r
}

func TestARestoredPlannerKnowsTheRuleTheCostsAndThePattern(t *testing.T) {
	old := experienced()
	next := newRig(p99)
	next.in = old.in
	if err := next.Restore(old.Snapshot()); err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(next.Snapshot(), old.Snapshot()) {
		t.Error("the snapshot changed on its way")
	}
	next.pass(1, 1, 1)
	got, want := next.Explain(), old.Explain()
	if got.Rule != want.Rule || math.Abs(got.Costs[1].Pods/want.Costs[1].Pods-1) > 0.01 || got.Burst == nil || got.Burst.At.Sub(want.Burst.At).Abs().Seconds() > 1 {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestTheLargestSnapshotFitsInACheckpoint(t *testing.T) {
	r := experienced()
	r.traffic.patterns.past = make([]burst, keptBursts)
	if size := len(r.Snapshot()); len(r.scores) != keptTiers || size > MaxSnapshotBytes {
		t.Errorf("%d tiers take %d bytes", len(r.scores), size)
	}
}

func sealed(body []byte) []byte {
	return binary.LittleEndian.AppendUint32(slices.Clip(body), crc32.ChecksumIEEE(body))
}

func TestADamagedSnapshotIsRefusedAndChangesNothing(t *testing.T) {
	r := experienced()
	good := r.Snapshot()
	body := good[:len(good)-crc32.Size]
	with := func(at int, data ...byte) []byte {
		return slices.Replace(slices.Clone(body), at, at+len(data), data...)
	}
	for name, c := range map[string]struct {
		data []byte
		want string
	}{
		"empty":                 {nil, "damaged"},
		"cut short":             {good[:len(good)/2], "damaged"},
		"one byte changed":      {append(with(500, ^body[500]), good[len(body):]...), "damaged"},
		"a later version":       {sealed(with(0, 2)), "version 2: want 1"},
		"an unknown basis":      {sealed(with(3, 200)), "damaged"},
		"a score is no number":  {sealed(with(1000, bytes.Repeat([]byte{0xff}, 8)...)), "damaged"},
		"more tiers than bytes": {sealed(with(1, 255)), "damaged"},
	} {
		if err := r.Restore(c.data); err == nil || !strings.Contains(err.Error(), c.want) || !bytes.Equal(r.Snapshot(), good) {
			t.Errorf("%s: got the error %v, want one with %q and no change", name, err, c.want)
		}
	}
}

func FuzzRestore(f *testing.F) {
	r := newRig(p99)
	r.pass(120, 5, 1)
	good := r.Snapshot()
	f.Add(good[:len(good)-crc32.Size])
	f.Fuzz(func(t *testing.T, body []byte) {
		r := newRig(p99)
		if r.Restore(sealed(body)) != nil {
			return
		}
		if plan := r.pass(40, 5, 1); plan.Pods < 1 || math.IsNaN(float64(plan.Load+plan.Margin)) {
			t.Errorf("the plan is %+v", plan)
		}
	})
}
