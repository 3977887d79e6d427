package collector

import (
	"errors"
	"fmt"
	"time"
)

const (
	// maxName is Kubernetes' limit for the name of an object.
	maxName = 253
	// maxLevel limits in-flight requests and requests per second. It is far above any real load.
	maxLevel = 1e9
	// maxTotal is where a float64 stops counting whole requests.
	maxTotal = 1 << 53
)

func (b Batch) validate() error {
	switch {
	case b.Kind != Activator && b.Kind != Scraper:
		return fmt.Errorf("unknown kind %d", b.Kind)
	case b.Sequence == 0:
		return errors.New("no sequence")
	case b.Elapsed < 0:
		return fmt.Errorf("elapsed is %v", b.Elapsed)
	}
	return checkName("source", b.Source)
}

func (r Report) validate(elapsed time.Duration) error {
	if r.Since < 0 || r.Since > elapsed {
		return fmt.Errorf("since is %v, outside 0s to %v", r.Since, elapsed)
	}
	return errors.Join(
		r.Key.validate(),
		checkNumber("running_seconds", r.RunningSeconds, maxTotal),
		checkNumber("waiting_seconds", r.WaitingSeconds, maxTotal),
		checkNumber("arrivals", r.Arrivals, maxTotal),
		checkNumber("completions", r.Completions, maxTotal),
		checkNumber("service_seconds", r.ServiceSeconds, maxTotal),
		checkNumber("running", r.Running, maxLevel),
		checkNumber("waiting", r.Waiting, maxLevel),
		checkNumber("peak", r.Peak, maxLevel),
	)
}

// Validate names what is wrong with a sample that came from outside.
func (s Sample) Validate() error {
	return errors.Join(
		checkName("source", s.Source),
		s.Key.validate(),
		checkNumber("concurrency", s.Concurrency, maxLevel),
		checkNumber("rps", s.RPS, maxLevel),
	)
}

func (k Key) validate() error {
	return errors.Join(checkName("namespace", k.Namespace), checkName("name", k.Name))
}

func checkName(field, name string) error {
	if name == "" || len(name) > maxName {
		return fmt.Errorf("%s has %d bytes, outside 1 to %d", field, len(name), maxName)
	}
	return nil
}

func checkNumber(field string, value, limit float64) error {
	if value >= 0 && value <= limit { // False for NaN too.
		return nil
	}
	return fmt.Errorf("%s is %g, outside 0 to %g", field, value, limit)
}
