package shadow_test

import (
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/swell/swell/autoscaler/explain"
	"github.com/swell/swell/autoscaler/shadow"
	"github.com/swell/swell/collector"
)

// Knative keeps 8 pods for five minutes, for 20 requests in flight. Swell would go down to 3 pods after the first minute.
func Example() {
	s, key := shadow.New(), collector.Key{Namespace: "shop", Name: "hello-00001"}
	revisions := []shadow.Observed{{Key: key, UID: "7f3a", Service: "hello", ContainerConcurrency: 10, Replicas: 8, Ready: 8, Initialized: true}}
	for second := range int64(301) {
		s.Step(revisions, []collector.Report{{Key: key, Running: 20}}, time.Unix(1e9+second, 0))
	}

	request, response := httptest.NewRequest(http.MethodGet, explain.ComparisonsPath, nil), httptest.NewRecorder()
	request.Header.Set(explain.ClaimsHeader, "shop/hello-00001/7f3a")
	s.Handler().ServeHTTP(response, request)
	var services []explain.Comparison
	if err := json.NewDecoder(response.Body).Decode(&services); err != nil {
		log.Fatal(err)
	}
	fmt.Println("Knative:", services[0].Knative.PodSeconds, "pod-seconds")
	fmt.Println("Swell:", services[0].Swell.PodSeconds, "pod-seconds")
	// Output:
	// Knative: 2400 pod-seconds
	// Swell: 1202 pod-seconds
}
