package ask

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"knative.dev/serving/pkg/apis/autoscaling/v1alpha1"

	"github.com/swell/swell/autoscaler/explain"
)

func TestCompareAsksTheAutoscalerWithTheLongestSpanOrElseTheShadow(t *testing.T) {
	// spans stands for replicas that answer in turn.
	spans := func(seconds ...float64) http.HandlerFunc {
		var asked atomic.Int32
		return explain.ForEachClaim(func(explain.Claim) (explain.Comparison, bool) {
			return explain.Comparison{Namespace: "shop", Service: "hello", Seconds: seconds[int(asked.Add(1)-1)%len(seconds)]}, true
		})
	}
	apiServer := func(code int32, reason metav1.StatusReason) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(int(code))
			_ = json.NewEncoder(w).Encode(metav1.Status{TypeMeta: metav1.TypeMeta{Kind: "Status", APIVersion: "v1"}, Status: metav1.StatusFailure, Code: code, Reason: reason})
		}
	}
	missing, refused := apiServer(404, metav1.StatusReasonNotFound), apiServer(403, metav1.StatusReasonForbidden)
	for name, c := range map[string]struct {
		autoscaler, shadow http.HandlerFunc
		estimated          string
		seconds            float64
		failure            string
	}{
		"a replica has restarted":       {spans(60, 60, 7200), spans(1), knativeSide, 7200, ""},
		"a whole day is asked for once": {spans(85000, 86000), missing, knativeSide, 85000, ""},
		"only the shadow":               {missing, spans(1), swellSide, 1, ""},
		"an older autoscaler":           {http.NotFound, spans(1), swellSide, 1, ""},
		"and no shadow":                 {http.NotFound, missing, "", 0, "upgrade Swell"},
		"neither":                       {missing, missing, "", 0, "found neither"},
		"no role":                       {refused, refused, "", 0, "--role swell-explain"},
		"the autoscaler is down":        {apiServer(503, metav1.StatusReasonServiceUnavailable), spans(1), "", 0, "is it running?"},
	} {
		mux, services := http.NewServeMux(), "/api/v1/namespaces/knative-serving/services/"
		mux.Handle(services+explain.Service+"/", c.autoscaler)
		mux.Handle(services+explain.ShadowService+"/", c.shadow)
		server := httptest.NewServer(mux)
		defer server.Close()
		cluster, err := New(&rest.Config{Host: server.URL})
		if err != nil {
			t.Fatal(err)
		}
		got, err := cluster.compare(t.Context(), []*v1alpha1.PodAutoscaler{{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "hello", UID: "1"}}})
		if c.failure != "" && (err == nil || !strings.Contains(err.Error(), c.failure)) ||
			c.failure == "" && (err != nil || got.Estimated != c.estimated || len(got.Services) != 1 || got.Services[0].Seconds != c.seconds) {
			t.Errorf("%s: got %+v and %v", name, got, err)
		}
	}
}

func TestTheLastDayMarksEstimatesAndUntimedRequests(t *testing.T) {
	text := Compared{Estimated: knativeSide, Services: []explain.Comparison{{
		Namespace: "shop", Service: "hello", Seconds: 3600, Requests: 1000, Objective: "p99 wait 1s",
		Swell:   explain.Cost{PodSeconds: 7200, CoreSeconds: 3600, GiBSeconds: 14400, LateShare: new(0.008), ColdStarts: 2},
		Knative: explain.Cost{PodSeconds: 9000, CoreSeconds: 4680, GiBSeconds: 18000, LateShare: new(0.05), ColdStarts: 9.2},
	}, {Namespace: "shop", Service: "direct", Requests: 50, UntimedRequests: 50}}}.Text()
	for _, want := range []string{
		"shop hello 1h0m0s 1000 p99 wait 1s 0.80% (~5.0%) 2 (~9) 7200 (~9000) -20% 1.0 (~1.3) 4.0 (~5.0)",
		"shop direct 0s 50 - -* 0", "all 1050 2 (~9)", "shop/direct: 50 of 50 requests bypassed", "an estimate of what Knative",
	} {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), want) {
			t.Errorf("no %q in\n%s", want, text)
		}
	}
}
