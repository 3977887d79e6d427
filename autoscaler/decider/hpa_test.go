package decider

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"slices"
	"testing"
	"time"
)

// hpaCases are the numbers of Kubernetes' own tests.
type hpaCases struct {
	Tolerance []struct {
		ID, Form                                  string
		Current, Want                             int32
		Usage, Target, DownTolerance, UpTolerance float64
	}
	Stabilize []struct {
		ID                                 string
		Current, Desired, Want             int32
		UpWindowSeconds, DownWindowSeconds int
		History                            []past
	}
	Limit []struct {
		ID, Direction string
		Current, Want int32
		Rules         *hpaRules
	}
	Rate []struct {
		ID, WantReason                   string
		Current, Desired, Min, Max, Want int32
		ScaleUp, ScaleDown               *hpaRules
		UpEvents, DownEvents             []past
	}
}

type past struct {
	AgeSeconds       int
	Replicas, Change int32
}

type hpaRules struct {
	SelectPolicy string
	Policies     []struct {
		Type          string
		Value         int32
		PeriodSeconds int
	}
}

func (r *hpaRules) or(defaults ...Limit) *Rules {
	if r == nil {
		return &Rules{Limits: defaults}
	}
	rules := &Rules{Disabled: r.SelectPolicy == "Disabled", Strictest: r.SelectPolicy == "Min"}
	for _, p := range r.Policies {
		rules.Limits = append(rules.Limits, Limit{p.Type == "Percent", p.Value, seconds(p.PeriodSeconds)})
	}
	return rules
}

func seconds(n int) time.Duration { return time.Duration(n) * time.Second }

func oldestFirst(events []past) []past {
	return slices.SortedStableFunc(slices.Values(events), func(a, b past) int { return cmp.Compare(b.AgeSeconds, a.AgeSeconds) })
}

// changesTo returns the history that led to current.
func changesTo(current int32, events ...past) changes {
	for _, event := range events {
		current -= event.Change
	}
	var history changes
	for _, event := range oldestFirst(events) {
		history.record(start.Add(-seconds(event.AgeSeconds)), current)
		current += event.Change
	}
	return history
}

func stabilized(up, down time.Duration, current, desired int32, history ...past) (int32, time.Time) {
	in := Input{Spec: spec(func(s *Spec) { s.UpDelay, s.DownDelay = up, down })}
	var e envelope
	for _, old := range oldestFirst(history) {
		in.Now = start.Add(-seconds(old.AgeSeconds))
		e.recordLow(in, old.Replicas)
		e.recordHigh(in, old.Replicas)
	}
	in.Now = start
	return e.stabilize(in, current, desired)
}

func TestKubernetesOwnCases(t *testing.T) {
	data, err := os.ReadFile(cmp.Or(os.Getenv("HPA_CASES"), "../../../shared/cases/hpa-cases.json"))
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip("the cases are not part of the repository; name their file in HPA_CASES")
	}
	var cases hpaCases
	if err = errors.Join(err, json.Unmarshal(data, &cases)); err != nil {
		t.Fatal(err)
	}
	ran := 0
	expect := func(id string, got, want int32) {
		if ran++; got != want {
			t.Errorf("%s: got %d, want %d", id, got, want)
		}
	}

	for _, c := range cases.Tolerance {
		in := Input{Spec: spec(func(s *Spec) { s.Target, s.UpTolerance, s.DownTolerance = c.Target, c.UpTolerance, c.DownTolerance })}
		load := c.Usage
		if c.Form == "ratio" {
			load *= float64(c.Current)
		}
		expect(c.ID, tolerate(in, load, c.Current, wanted(in, load)), c.Want)
	}
	for _, c := range cases.Stabilize {
		got, _ := stabilized(seconds(c.UpWindowSeconds), seconds(c.DownWindowSeconds), c.Current, c.Desired, c.History...)
		expect(c.ID, got, c.Want)
	}
	for _, c := range cases.Limit {
		in := Input{Spec: Spec{UpRules: c.Rules.or(), DownRules: c.Rules.or()}, Replicas: c.Current, Now: start}
		got, _ := changes{}.limit(in, c.Current, map[string]int32{"up": 1 << 30, "down": 0}[c.Direction])
		expect(c.ID, got, c.Want)
	}
	double, four := Limit{true, 100, 15 * time.Second}, Limit{false, 4, 15 * time.Second}
	for _, c := range cases.Rate {
		in := Input{Spec: Spec{UpRules: c.ScaleUp.or(four, double), DownRules: c.ScaleDown.or(double), MinScale: c.Min, MaxScale: c.Max}, Replicas: c.Current, Now: start}
		events := c.UpEvents
		for _, down := range c.DownEvents {
			events = append(events, past{AgeSeconds: down.AgeSeconds, Change: -down.Change})
		}
		limited, _ := changesTo(c.Current, events...).limit(in, c.Current, c.Desired)
		got := in.Spec.Bound(limited)
		expect(c.ID, got, c.Want)
		if reason := hpaReason(c.Desired, in.Spec.Bound(c.Desired), got); reason != c.WantReason {
			t.Errorf("%s: the reason is %s, want %s", c.ID, reason, c.WantReason)
		}
	}
	if ran != 73 {
		t.Errorf("ran %d cases, want 73", ran)
	}
}

func hpaReason(desired, bounded, got int32) string {
	switch {
	case got < bounded:
		return "ScaleUpLimit"
	case got > bounded:
		return "ScaleDownLimit"
	case got < desired:
		return "TooManyReplicas"
	case got > desired:
		return "TooFewReplicas"
	}
	return "DesiredWithinRange"
}
