package bus

import (
	"context"
	"maps"
	"math"
	"reflect"
	"testing"
	"time"

	"github.com/swell/swell/collector"
	"github.com/swell/swell/test/wait"
)

var hello = collector.Key{Namespace: "default", Name: "hello"}

func TestASurveySumsTheGoodAnswers(t *testing.T) {
	url := serve(t, -1).ClientURL()
	asker := dial(t, url)
	survey := collector.Survey{Key: hello, Direct: true, Retire: []string{"c"}}
	if got := asker.Survey(wait.Context(t), survey, 1); got != nil {
		t.Errorf("with nobody to answer, got %v", got)
	}
	for _, answer := range []collector.Occupancy{{"a": 1, "b": 2}, {"b": 0.5}, {}, {"a": math.NaN()}, nil} {
		b := dial(t, url)
		check(t, b.AnswerSurveys(func(got collector.Survey) collector.Occupancy {
			if !reflect.DeepEqual(got, survey) {
				t.Errorf("was asked %+v", got)
			}
			return answer
		}))
		check(t, b.current.Load().conn.Flush())
	}
	if got := asker.Survey(wait.Context(t), survey, 4); !maps.Equal(got, collector.Occupancy{"a": 1, "b": 2.5}) {
		t.Errorf("got %v", got)
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	if got := asker.Survey(ctx, survey, 5); got["b"] != 2.5 || ctx.Err() == nil {
		t.Errorf("with one silent, got %v before the end", got)
	}
}

func TestClaimsComeBackToTheirSenderAndBadOnesToNobody(t *testing.T) {
	b, heard := dial(t, serve(t, -1).ClientURL()), make(chan collector.Claims, 1)
	announce, err := b.ShareClaims(t.Context(), func(claims collector.Claims) { heard <- claims })
	check(t, err)
	check(t, b.current.Load().conn.Publish(claimsSubject, []byte("noise")))
	want := collector.Claims{Key: hello, Source: "a", Sequence: 3, Busy: true, Waiting: 2, Waited: time.Second, Slots: map[string]uint32{"x:1": 0, "y:1": 4}}
	announce(collector.Claims{Key: hello})
	announce(want)
	if got := wait.Receive(t, "the claims", heard); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
	if b.Close(); announce(want) {
		t.Error("a closed bus says that it can send")
	}
}
