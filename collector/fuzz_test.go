package collector

import (
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"testing"
	"time"
)

func isName(name string) bool { return name != "" && len(name) <= 253 }

func isKey(k Key) bool { return isName(k.Namespace) && isName(k.Name) }

func isCount(n float64) bool { return n >= 0 && !math.IsInf(n, 0) }

// alike takes an empty list or map for none, as the wire format does.
func alike[T any](a, b T) bool { return fmt.Sprintf("%+v", a) == fmt.Sprintf("%+v", b) }

// sameBatch compares the reports' timings by value.
func sameBatch(a, b Batch) bool {
	return alike(a, b) || reflect.DeepEqual(a, b)
}

func FuzzDecodeBatch(f *testing.F) {
	spoilt := fullBatch()
	spoilt.Reports = append(spoilt.Reports, Report{Key: key, Running: math.NaN()}, Report{Key: key, Since: time.Hour})
	spoilt.Reports[0].Timings = largestTimings()
	for _, batch := range []Batch{fullBatch(), spoilt, {Source: "a", Kind: Activator, Sequence: 1}} {
		messages, _ := batch.Encode()
		f.Add(messages[0])
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		batch, dropped, err := DecodeBatch(data)
		if err != nil {
			if !reflect.DeepEqual(batch, Batch{}) || dropped != nil {
				t.Fatalf("got %+v and %v beside the error %v", batch, dropped, err)
			}
			return
		}
		if !isName(batch.Source) || batch.Kind != Activator && batch.Kind != Scraper || batch.Sequence == 0 || batch.Elapsed < 0 {
			t.Fatalf("took %+v", batch)
		}
		for _, r := range batch.Reports {
			numbers := []float64{r.RunningSeconds, r.WaitingSeconds, r.Arrivals, r.Completions, r.ServiceSeconds, r.Running, r.Waiting, r.Peak}
			if !isKey(r.Key) || r.Since < 0 || r.Since > batch.Elapsed || !isCount(slices.Min(numbers)) || !isCount(slices.Max(numbers)) {
				t.Fatalf("took %+v after %v", r, batch.Elapsed)
			}
		}
		messages := encode(t, batch)
		if again, dropped, err := DecodeBatch(messages[0]); len(messages) != 1 || err != nil || dropped != nil || !sameBatch(again, batch) {
			t.Fatalf("%+v came back in %d messages as %+v, %v, %v", batch, len(messages), again, dropped, err)
		}
	})
}

type message interface{ Encode() ([]byte, error) }

// survives checks what decode takes of data, and that it comes back the same.
func survives[T message](t *testing.T, data []byte, decode func([]byte) (T, error), valid func(T) bool) {
	got, err := decode(data)
	if err != nil {
		return
	}
	if !valid(got) {
		t.Fatalf("took %#v", got)
	}
	if data, err = got.Encode(); err != nil {
		t.Fatalf("cannot encode %#v: %v", got, err)
	}
	if again, err := decode(data); err != nil || !alike(again, got) {
		t.Fatalf("%#v came back as %#v, %v", got, again, err)
	}
}

func FuzzDecodeOtherMessages(f *testing.F) {
	for _, seed := range []message{
		Lead{"bucket", 2},
		Claims{key, "10.0.0.1", 3, true, 2, time.Second, map[string]uint32{"10.0.0.2:8012": 4}},
		Survey{key, true, []string{"10.0.0.2"}},
		Occupancy{"10.0.0.2": 1.5},
	} {
		data, _ := seed.Encode()
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		survives(t, data, DecodeLead, func(l Lead) bool { return isName(l.Lease) && l.Leases > 0 })
		survives(t, data, DecodeClaims, func(c Claims) bool { return isKey(c.Key) && isName(c.Source) && c.Waited >= 0 })
		survives(t, data, DecodeSurvey, func(s Survey) bool { return isKey(s.Key) })
		survives(t, data, DecodeOccupancy, func(o Occupancy) bool {
			return !slices.ContainsFunc(slices.Collect(maps.Values(o)), func(n float64) bool { return !isCount(n) })
		})
	})
}
