package collector

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"
)

// heard is a batch as its sender's process has it, and what the wire makes of it.
type heard struct {
	Batch
	wire []Report
}

// runMany starts a request that runs for each of many revisions, and returns the batches of the time that during takes.
func runMany(t *testing.T, revisions int, during func(*Meter, []Request)) (batches []heard) {
	synctest.Test(t, func(t *testing.T) {
		m := NewMeter("a", time.Now())
		var requests []Request
		for i := range revisions {
			requests = append(requests, m.Begin(Key{"default", fmt.Sprint(i)}, time.Now(), true))
		}
		ctx, stop := context.WithCancel(t.Context())
		go m.Run(ctx, func(batch Batch) {
			h := heard{Batch: batch}
			messages, _ := batch.Encode()
			for _, message := range messages {
				decoded, dropped, err := DecodeBatch(message)
				if err != nil || dropped != nil {
					t.Error(dropped, err)
				}
				h.wire = append(h.wire, decoded.Reports...)
			}
			batches = append(batches, h)
		})
		during(m, requests)
		stop()
		synctest.Wait()
	})
	return batches
}

func TestManyRevisionsAreSpreadOverTheInterval(t *testing.T) {
	for revisions, want := range map[int]struct{ longest, aSecond int }{100: {100, 1}, 250: {100, 3}, 10_000: {200, parts}} {
		batches := runMany(t, revisions, func(*Meter, []Request) { time.Sleep(3*Interval - time.Millisecond) })
		if len(batches) != 3*want.aSecond+1 {
			t.Fatalf("%d revisions: got %d batches in three seconds, want %d and a goodbye", revisions, len(batches), 3*want.aSecond)
		}
		last := map[Key]time.Duration{}
		for i, batch := range batches {
			complete := i == 0 || batch.Goodbye
			if !batch.Urgent && len(batch.Reports) != revisions || complete && len(batch.wire) != revisions || !complete && len(batch.wire) > want.longest {
				t.Fatalf("%d revisions, at %v: %d reports, %d on the wire", revisions, batch.Elapsed, len(batch.Reports), len(batch.wire))
			}
			for _, r := range batch.wire {
				if batch.Elapsed-last[r.Key] > Interval || time.Duration(r.RunningSeconds*1e9+0.5) != batch.Elapsed {
					t.Fatalf("%d revisions, at %v: got %+v, and the one before at %v", revisions, batch.Elapsed, r, last[r.Key])
				}
				last[r.Key] = batch.Elapsed
			}
		}
	}
}

func TestASpreadRevisionIsListedForTheWholeLingerAndThenNoMore(t *testing.T) {
	const ended = Interval - time.Millisecond
	batches := runMany(t, 3*partSize, func(m *Meter, requests []Request) {
		time.Sleep(ended)
		for i := range requests {
			requests[i].End(time.Now())
		}
		time.Sleep(2 * Linger)
		if part := m.partAfter(0); part != 0 {
			t.Errorf("part %d still has counters", part)
		}
	})
	last := map[Key]time.Duration{}
	for _, batch := range batches {
		for _, r := range batch.wire {
			last[r.Key] = batch.Elapsed
		}
	}
	for key, at := range last {
		if at < ended+Linger || at > ended+Linger+Interval {
			t.Fatalf("%v was last listed at %v", key, at)
		}
	}
}

func TestARegularBatchKeepsNoUrgentReportOffTheWire(t *testing.T) {
	now := time.Now()
	m := NewMeter("a", now)
	for i := range 2 * partSize {
		m.Begin(Key{"default", fmt.Sprint(i)}, now, true)
	}
	m.Regular(now)
	woken := Key{"default", "woken"}
	m.Begin(woken, now, false)
	batch := m.regular(now, parts-1)
	for _, r := range batch.Reports[len(batch.Reports)-batch.localOnly:] {
		if r.Key == woken {
			t.Error("the woken revision has to wait for its turn")
		}
	}
	if batch.localOnly != partSize {
		t.Errorf("%d reports stay off the wire, want %d", batch.localOnly, partSize)
	}
}

func TestAMeterWithManyRevisionsGathersOnlyPlainJumps(t *testing.T) {
	busy, idle := Key{"default", "0"}, Key{"default", "idle"}
	for name, c := range map[string]struct {
		revisions, requests int
		key                 Key
		running, gathered   bool
	}{
		"a jump":               {partSize + 1, 1, busy, true, true},
		"a jump among few":     {partSize, 1, busy, true, false},
		"a jump, then a surge": {partSize + 1, 10, busy, true, false},
		"a queue":              {partSize + 1, 1, busy, false, false},
		"a wake-up":            {partSize + 1, 1, idle, true, false},
	} {
		start := time.Now()
		m := NewMeter("a", start)
		for i := range c.revisions {
			m.Begin(Key{"default", fmt.Sprint(i)}, start, true)
		}
		m.Regular(start)
		want := start.Add(maxJumpDelay / 3)
		for range c.requests {
			m.Begin(c.key, want, c.running)
		}
		if c.gathered {
			want = start.Add(maxJumpDelay)
		}
		due := m.Due()
		if batch, _ := m.Urgent(due); !due.Equal(want) || len(batch.Reports) != 1 {
			t.Errorf("%s: got %d reports after %v, want 1 after %v", name, len(batch.Reports), due.Sub(start), want.Sub(start))
		}
	}
}

func TestAmongManyRevisionsAReturnFromALullIsNotFollowedAsASurge(t *testing.T) {
	for others, followed := range map[int]bool{0: true, partSize: false} {
		now := time.Now()
		m, lulled := NewMeter("a", now), Key{"default", "lulled"}
		for i := range others {
			m.Begin(Key{"default", fmt.Sprint(i)}, now, true)
		}
		burst := func() (requests []Request) {
			for range 4 {
				requests = append(requests, m.Begin(lulled, now, true))
			}
			return requests
		}
		pass := func() {
			now = now.Add(Interval)
			m.Urgent(now)
			m.Regular(now)
		}
		requests := burst()
		pass()
		for i := range requests {
			requests[i].End(now)
		}
		pass()
		pass()
		burst()
		if _, reported := m.Urgent(now.Add(minUrgentGap)); !reported || m.Due().IsZero() == followed {
			t.Errorf("beside %d others: reported %t, and the next report is due at %v", others, reported, m.Due())
		}
	}
}
