package activator_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"time"

	"go.uber.org/zap"

	"github.com/swell/swell/activator"
	"github.com/swell/swell/collector"
)

// A request for a revision at zero waits until the activator is told of a pod.
func Example() {
	key, meter := collector.Key{Namespace: "default", Name: "hello"}, collector.NewMeter("activator-0", time.Now())
	a := activator.New(activator.Options{Meter: meter, Logger: zap.NewNop().Sugar(), Only: &key})
	a.Set(activator.Revision{Key: key, Concurrency: 1})

	response, done := httptest.NewRecorder(), make(chan struct{})
	go func() {
		defer close(done)
		a.ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/", nil))
	}()

	// The meter has an urgent report as soon as the request waits. An autoscaler would now start a pod.
	for meter.Due().IsZero() {
		time.Sleep(time.Millisecond)
	}
	batch, _ := meter.Urgent(time.Now())
	fmt.Println("waiting:", batch.Reports[0].Waiting)
	pod := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "hello") }))
	defer pod.Close()
	a.Set(activator.Revision{Key: key, Concurrency: 1, Pods: activator.Pods{Ready: []string{pod.Listener.Addr().String()}}})

	<-done
	fmt.Println(response.Code, response.Body)
	// Output:
	// waiting: 1
	// 200 hello
}
