package collector

import (
	"encoding/hex"
	"math"
	"reflect"
	"strings"
	"testing"
	"time"
)

func fullBatch() Batch {
	return Batch{
		Source: "a", Kind: Scraper, Epoch: 7, Sequence: 3, Elapsed: 2 * time.Second, Urgent: true, Goodbye: true,
		Reports: []Report{{
			Key: key, Since: time.Second, Running: 6, Waiting: 7, Peak: 8, Blind: true,
			Totals: Totals{RunningSeconds: 1, WaitingSeconds: 2, Arrivals: 3, Completions: 4, ServiceSeconds: 5},
		}},
	}
}

func encode(t *testing.T, batch Batch) [][]byte {
	t.Helper()
	messages, err := batch.Encode()
	if err != nil {
		t.Fatal(err)
	}
	return messages
}

// Old and new components talk during a roll-out, so these bytes must stay readable.
func TestVersionOneOnTheWire(t *testing.T) {
	data, err := hex.DecodeString(strings.ReplaceAll("0a0161 1002 190700000000000000 2003 2880a8d6b907 3001 3a60"+
		"0a0764656661756c74 120568656c6c6f 188094ebdc03 21000000000000f03f 290000000000000040 310000000000000840"+
		"390000000000001040 410000000000001440 490000000000001840 510000000000001c40 590000000000002040 6001"+
		"4001"+"f80701", " ", "")) // The last field is one that a later version might add.
	if err != nil {
		t.Fatal(err)
	}
	for _, message := range [][]byte{data, encode(t, fullBatch())[0]} {
		if got, dropped, err := DecodeBatch(message); err != nil || dropped != nil || !reflect.DeepEqual(got, fullBatch()) {
			t.Errorf("got %+v, %v, %v; want %+v", got, dropped, err, fullBatch())
		}
	}
}

func TestALargeBatchIsSplitBelowTheLimit(t *testing.T) {
	batch, longest := fullBatch(), strings.Repeat("x", maxName)
	batch.Source, batch.Reports[0].Key = longest, Key{longest, longest}
	batch.Reports[0].Timings = largestTimings()
	for len(batch.Reports) < 4321 {
		batch.Reports = append(batch.Reports, batch.Reports[0])
	}
	reports, messages := 0, encode(t, batch)
	for i, message := range messages {
		part, _, err := DecodeBatch(message)
		if err != nil || part.Goodbye != (i == len(messages)-1) {
			t.Errorf("message %d: goodbye %t, error %v", i, part.Goodbye, err)
		}
		reports += len(part.Reports)
	}
	if reports != len(batch.Reports) {
		t.Errorf("%d of %d reports arrived", reports, len(batch.Reports))
	}
}

func TestABadReportIsNamedAndTheRestKept(t *testing.T) {
	for field, spoil := range map[string]func(*Report){
		"running_seconds is NaN": func(r *Report) { r.RunningSeconds = math.NaN() },
		"arrivals is +Inf":       func(r *Report) { r.Arrivals = math.Inf(1) },
		"waiting is -1":          func(r *Report) { r.Waiting = -1 },
		"running is 1e+12":       func(r *Report) { r.Running = 1e12 },
		"since is 1h0m0s":        func(r *Report) { r.Since = time.Hour },
		"name has 0 bytes":       func(r *Report) { r.Key.Name = "" },
	} {
		batch := fullBatch()
		batch.Reports = append(batch.Reports, batch.Reports[0])
		spoil(&batch.Reports[0])
		got, dropped, err := DecodeBatch(encode(t, batch)[0])
		if err != nil || len(got.Reports) != 1 || len(dropped) != 1 || !strings.Contains(dropped[0].Error(), field) {
			t.Errorf("%s: kept %d, dropped %v, error %v", field, len(got.Reports), dropped, err)
		}
	}
}

func TestABadMessageIsRefused(t *testing.T) {
	spoilt := func(spoil func(*Batch)) []byte {
		batch := fullBatch()
		spoil(&batch)
		return encode(t, batch)[0]
	}
	for cause, message := range map[string][]byte{
		"wire-format":        []byte("hello"),
		"unknown kind 0":     {},
		"over the limit of":  make([]byte, maxMessage+1),
		"has 1002 reports":   append(spoilt(func(*Batch) {}), strings.Repeat("\x3a\x00", 1001)...),
		"source has 0 bytes": spoilt(func(b *Batch) { b.Source = "" }),
		"no sequence":        spoilt(func(b *Batch) { b.Sequence = 0 }),
		"elapsed is -1s":     spoilt(func(b *Batch) { b.Elapsed = -time.Second }),
	} {
		if _, _, err := DecodeBatch(message); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want an error with %q", err, cause)
		}
	}
}
