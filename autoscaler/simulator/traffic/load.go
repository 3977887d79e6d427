package traffic

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"
)

const (
	longestRun = 31 * 24 * time.Hour
	mostLoad   = 1e9
	// Seconds above unixTime are a date.
	unixTime = 1e9
)

// Level is a load that holds from a time until the next level.
type Level struct {
	At          time.Duration
	Concurrency float64
}

// ReadLoad reads rows of time and concurrency, in the order of time. An error names its line.
func ReadLoad(r io.Reader) ([]Level, error) {
	file := loadFile{concurrency: 1, columns: 2}
	if err := eachRow(r, file.add); err != nil {
		return nil, err
	}
	if len(file.levels) == 0 || file.levels[len(file.levels)-1].At == 0 {
		return nil, errors.New(`want rows of "time,concurrency", and a last one after time 0 that ends the run`)
	}
	return file.levels, nil
}

type loadFile struct {
	// time and concurrency are columns.
	time, concurrency, columns int
	headed                     bool
	// unknown is the last row above the data that might be a header.
	unknown string
	// origin is the first row's time, in a file of dates.
	origin time.Time
	levels []Level
}

var (
	timeNames        = []string{"time", "seconds", "timestamp", "t", "times", "timeseconds"}
	concurrencyNames = []string{"concurrency", "load", "rps", "requests", "value"}
	punctuation      = strings.NewReplacer(" ", "", "_", "", "(", "", ")", "", "[", "", "]", "")
)

func (f *loadFile) add(fields []string) error {
	if len(f.levels) == 0 && !f.headed {
		if skip, err := f.heading(fields); skip || err != nil {
			return err
		}
	}
	if len(fields) > f.columns || len(fields) <= max(f.time, f.concurrency) {
		return fmt.Errorf("%.64q has %d fields; want %d, with a time and a concurrency", strings.Join(fields, ","), len(fields), f.columns)
	}
	at, err := f.timeOf(fields[f.time])
	if err != nil {
		return fmt.Errorf("the time is %.64q: %w", fields[f.time], err)
	}
	load, err := number(fields[f.concurrency])
	if err == nil && load > mostLoad {
		err = fmt.Errorf("the limit is %.0f", mostLoad)
	}
	if err != nil {
		return fmt.Errorf("the concurrency is %.64q: %w", fields[f.concurrency], err)
	}
	f.levels = append(f.levels, Level{at, load})
	return nil
}

// heading takes a header or a title, and reports whether the row was one.
func (f *loadFile) heading(fields []string) (bool, error) {
	column := func(names []string) int {
		return slices.IndexFunc(fields, func(field string) bool { return slices.Contains(names, punctuation.Replace(strings.ToLower(field))) })
	}
	at, load := column(timeNames), column(concurrencyNames)
	switch {
	case at >= 0 && load >= 0:
		f.time, f.concurrency, f.columns, f.headed = at, load, len(fields), true
		return true, nil
	case slices.ContainsFunc(fields[:min(len(fields), 2)], isNumeric):
		// It is data, however broken. Other names above it might mean other units, or another kind of file.
		if f.unknown != "" {
			return false, fmt.Errorf(`the header above is %.64q: want the columns "time", in seconds, and "concurrency"`, f.unknown)
		}
		return false, nil
	case len(fields) > 1:
		f.unknown = strings.Join(fields, ",")
	}
	return true, nil
}

func isNumeric(field string) bool {
	_, err := number(strings.TrimPrefix(field, "-"))
	return !errors.Is(err, errNotNumber)
}

func (f *loadFile) timeOf(text string) (time.Duration, error) {
	at, date, err := parseTime(text)
	switch {
	case err != nil:
		return 0, err
	case len(f.levels) == 0:
		f.origin = date
	case date.IsZero() != f.origin.IsZero():
		return 0, errors.New("dates and seconds are mixed")
	}
	if !date.IsZero() {
		at = date.Sub(f.origin)
	}
	switch {
	case at > longestRun:
		return 0, fmt.Errorf("a run lasts at most %g days", longestRun.Hours()/24)
	case len(f.levels) > 0 && at < f.levels[len(f.levels)-1].At:
		return 0, errors.New("it is earlier than the row before; sort the rows by time")
	}
	return at, nil
}

// parseTime returns either a time since the start or a date.
func parseTime(text string) (time.Duration, time.Time, error) {
	seconds, err := number(text)
	switch {
	case err == nil && seconds > unixTime && seconds < 9*unixTime:
		return 0, time.UnixMicro(int64(math.Round(seconds * 1e6))), nil
	case err == nil:
		return time.Duration(math.Round(min(seconds, unixTime) * 1e9)), time.Time{}, nil
	case !errors.Is(err, errNotNumber):
		return 0, time.Time{}, err
	}
	if at, err := time.ParseDuration(text); err == nil && at >= 0 {
		return at, time.Time{}, nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05"} {
		if date, err := time.Parse(layout, strings.Replace(text, " ", "T", 1)); err == nil {
			return 0, date, nil
		}
	}
	return 0, time.Time{}, errors.New("want seconds from 0, a duration such as 1m30s, or a date such as 2026-01-31T12:00:00Z")
}
