// Command activator measures Swell's activator beside Knative's and a bare reverse proxy.
// "make bench-activator" runs it inside the test cluster's network. docs/benchmarks.md has the method.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"slices"
	"time"

	"github.com/gorilla/websocket"
	netproxy "knative.dev/networking/pkg/http/proxy"

	"github.com/swell/swell/test/echo"
)

var (
	swell   = flag.String("swell", "", "Swell's activator")
	knative = flag.String("knative", "", "Knative's activator")
	pod     = flag.String("pod", "", "where to stand in for the pod of the revision "+warm)
	space   = flag.String("namespace", "", "that of the revisions")
	output  = flag.String("output", "", "the JSON file to write")
	rounds  = flag.Int("rounds", 5, "how often each contender has its turn")
	bare    = flag.Bool("bare", false, "be the bare reverse proxy")
)

// figure is one measure of each contender.
type figure map[string]float64

func main() {
	flag.Parse()
	if *bare {
		log.Fatal(serveBare())
	}
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func serveBare() error {
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: *pod})
	proxy.Transport, proxy.BufferPool = &http.Transport{MaxIdleConnsPerHost: 100}, netproxy.NewBufferPool()
	return (&http.Server{Addr: front, Handler: proxy, ReadHeaderTimeout: time.Minute}).ListenAndServe()
}

// servePod answers requests and probes alike, with the word that a queue-proxy gives a probe. It echoes on a WebSocket.
func servePod() error {
	answer := func(w http.ResponseWriter, r *http.Request) {
		if websocket.IsWebSocketUpgrade(r) {
			echo.ServeWebSocket(w, r)
		} else {
			_, _ = io.WriteString(w, "queue")
		}
	}
	return (&http.Server{Addr: *pod, Handler: http.HandlerFunc(answer), ReadHeaderTimeout: time.Minute}).ListenAndServe()
}

func run() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	go func() { log.Fatal(servePod()) }()
	contenders := []*contender{
		{name: "swell", command: []string{*swell}, holds: true},
		{name: "knative", command: []string{*knative}, holds: true},
		{name: "reverseProxy", command: []string{self, "-bare", "-pod", *pod}},
	}
	if err := awaitServing(*pod); err != nil {
		return err
	}
	var direct []float64
	for round := range *rounds {
		log.Printf("Round %d of %d", round+1, *rounds)
		latencies, err := atFixedRate(*pod)
		if err != nil {
			return fmt.Errorf("straight to the pod: %w", err)
		}
		direct = append(direct, percentile(latencies, 0.99))
		for i := range contenders {
			c := contenders[(round+i)%len(contenders)]
			if err := c.turn(); err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
		}
	}

	cpu, latency, memory, socket := figure{}, figure{}, figure{}, figure{}
	for _, c := range contenders {
		cpu[c.name], latency[c.name] = percentile(c.cpu, 0.5), percentile(c.p99, 0.5)-percentile(direct, 0.5)
		if c.holds {
			memory[c.name], socket[c.name] = percentile(c.memory, 0.5), percentile(c.socket, 0.5)
		}
		log.Printf("%s by round: CPU %.3g s, p99 %.3g s, held request %.0f bytes, idle WebSocket %.0f bytes", c.name, c.cpu, c.p99, c.memory, c.socket)
	}
	log.Printf("straight to the pod by round: p99 %.3g s", direct)
	fmt.Printf("%-28s %10s %10s %8s %8s %14s\n", "", "Swell", "Knative", "ratio", "target", "ReverseProxy")
	cpu.print("cpuPerRequest, µs", 1e6, 0.75)
	latency.print("p99AddedLatency, µs", 1e6, 1)
	memory.print("memoryPerHeldRequest, KiB", 1.0/1024, 0.7)
	socket.print("memoryPerIdleWebSocket, KiB", 1.0/1024, 0.4)

	data, err := json.MarshalIndent(map[string]figure{
		"cpuPerRequest": cpu, "p99AddedLatency": latency, "memoryPerHeldRequest": memory, "memoryPerIdleWebSocket": socket,
	}, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(*output, append(data, '\n'), 0o644)
}

func (f figure) print(title string, unit, target float64) {
	proxy := "-"
	if value, measured := f["reverseProxy"]; measured {
		proxy = fmt.Sprintf("%.1f", value*unit)
	}
	fmt.Printf("%-28s %10.1f %10.1f %8.2f %8.2f %14s\n", title, f["swell"]*unit, f["knative"]*unit, f["swell"]/f["knative"], target, proxy)
}

func percentile(values []float64, share float64) float64 {
	return slices.Sorted(slices.Values(values))[int(share*float64(len(values)))]
}
