// Command scale measures what scaling many revisions costs, for Swell and for Knative. hack/bench/scale.sh runs it.
//
// The API server and the scalers are real. It stands in for all else: Knative's controller, the
// kubelet, the queue-proxies and the activator.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"
	"strings"
	"time"
)

// These are the addresses that scale.sh gives out.
const nodeIP, autoscalerIP, collectorIP = "10.200.0.1", "10.200.0.2", "10.200.0.3"

var (
	work       = flag.String("work", "", "the folder with bin/, manifests/ and audit.log, which takes the logs")
	output     = flag.String("output", "", "the JSON file that the figures are merged into")
	cgroup     = flag.String("cgroup", "", "a memory cgroup, below which each process gets its own")
	kubeconfig = flag.String("scaler-kubeconfig", "", "that of the user whose writes are audited")
	comparing  = flag.Bool("compare", true, "measure the scalers under steady load")
	contenders = flag.String("scalers", "knative swell", "which to measure")
	revisions  = flag.Int("revisions", 1000, "how many there are, a tenth of them active")
	namespaces = flag.Int("namespaces", 10, "how many the revisions are spread over")
	settle     = flag.Duration("settle", 90*time.Second, "the least time before a scaler is measured")
	window     = flag.Duration("window", 2*time.Minute, "how long it is measured")
	churnFor   = flag.Duration("churn", 30*time.Minute, "how long to create and delete revisions, or 0")
	profiles   = flag.Bool("profiles", false, "write Swell's profiles after its window")
)

func main() {
	flag.Parse()
	if err := checkFlags(); err != nil {
		log.Fatal(err)
	}
	if err := run(context.Background()); err != nil {
		log.Fatalf("%v\nThe logs are in %s.", err, *work)
	}
}

func checkFlags() error {
	switch {
	case *revisions < 20:
		return fmt.Errorf("%d revisions: want at least 20", *revisions)
	case *namespaces < 1:
		return fmt.Errorf("%d namespaces: want at least 1", *namespaces)
	case *window < time.Second:
		return fmt.Errorf("a window of %s: want at least 1s", *window)
	case *churnFor != 0 && *churnFor < 3*lifetime:
		return fmt.Errorf("a churn of %s: want at least %s", *churnFor, 3*lifetime)
	}
	for name := range strings.FieldsSeq(*contenders) {
		if starters[name] == nil {
			return fmt.Errorf("the scaler %q: want knative or swell", name)
		}
	}
	return nil
}

func run(ctx context.Context) error {
	c, err := newCluster(ctx)
	if err != nil {
		return err
	}
	idle := make([]*revision, *revisions-*revisions/10)
	for i := range idle {
		idle[i] = newRevision("idle", i, nil)
	}
	log.Printf("Making %d revisions at zero", len(idle))
	if err := c.addAsleep(ctx, idle); err != nil {
		return err
	}
	if *comparing {
		if err := compare(ctx, c); err != nil {
			return err
		}
	}
	if *churnFor > 0 {
		return churn(ctx, c)
	}
	return nil
}

// save keeps the keys that other parts of the benchmark have written.
func save[T any](figures map[string]T) error {
	all := map[string]json.RawMessage{}
	data, err := os.ReadFile(*output)
	if err == nil {
		err = json.Unmarshal(data, &all)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s: %w", *output, err)
	}
	for key, value := range figures {
		if all[key], err = json.Marshal(value); err != nil {
			return fmt.Errorf("%s: %w", key, err)
		}
	}
	if data, err = json.MarshalIndent(all, "", "  "); err != nil {
		return err
	}
	return os.WriteFile(*output, append(data, '\n'), 0o644)
}
