package traffic

import (
	"errors"
	"fmt"
	"io"
	"time"
)

const (
	largestLoadFile = 64 << 20
	mostLoad        = 1e9
)

var (
	timeNames        = names{{"time", "timestamp", "t"}, {"seconds"}}
	concurrencyNames = names{{"concurrency"}, {"load", "rps", "requests", "value"}}
)

// Level is a load that holds from a time until the next level.
type Level struct {
	At          time.Duration
	Concurrency float64
}

// ReadLoad reads rows of time and concurrency, in the order of time. An error names its line.
func ReadLoad(r io.Reader) ([]Level, error) {
	var file loadFile
	if err := (format{largestLoadFile, `the columns "time", in seconds, and "concurrency"`, file.layout}).read(r); err != nil {
		return nil, err
	}
	if len(file.levels) == 0 || file.levels[len(file.levels)-1].At == 0 {
		return nil, errors.New(`want rows of "time,concurrency", and a last one after time 0 that ends the run`)
	}
	return file.levels, nil
}

type loadFile struct {
	first  instant
	levels []Level
}

func loadColumns(h *header) (at, load column) {
	return h.findTime("time", timeNames), h.find("concurrency", concurrencyNames)
}

func (f *loadFile) layout(fields []string) (layout, error) {
	if fields == nil {
		fields = []string{"time", "concurrency"}
	}
	h := newHeader(fields)
	at, load := loadColumns(h)
	switch {
	case at.found() && load.found():
		return layout{max(at.number, load.number), func(c *cells) error { return f.add(c, at, load) }}, h.err
	case findRequestColumns(h).complete():
		return layout{}, errors.New("these columns have a row for each request: give the file with --trace")
	}
	return layout{}, errNoHeader
}

func (f *loadFile) add(c *cells, timeColumn, loadColumn column) error {
	when, err := c.instant(timeColumn)
	if err != nil {
		return err
	}
	at, err := f.sinceStart(when)
	if err != nil {
		return c.blame(timeColumn, err)
	}
	load, err := c.number(loadColumn)
	if err != nil {
		return err
	}
	if load > mostLoad {
		return c.blame(loadColumn, fmt.Errorf("the limit is %.0f", mostLoad))
	}
	f.levels = append(f.levels, Level{at, load})
	return nil
}

func (f *loadFile) sinceStart(when instant) (time.Duration, error) {
	if len(f.levels) == 0 {
		f.first = when
	}
	at := when.since
	if when.dated {
		at -= f.first.since
	}
	switch {
	case when.dated != f.first.dated:
		return 0, errMixed
	case at > longestRun:
		return 0, errTooLong
	case len(f.levels) > 0 && at < f.levels[len(f.levels)-1].At:
		return 0, errors.New("it is earlier than the row before; sort the rows by time")
	}
	return at, nil
}
