package traffic

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
)

// column is a field of each row. Its zero value is a column that the file lacks.
type column struct {
	// number counts from 1.
	number int
	// meaning is its name in an error.
	meaning string
	// unit is 0 unless the header gives one.
	unit time.Duration
}

func (c column) found() bool { return c.number > 0 }

// names are the spellings of a column, as plain gives them. Those of an earlier group win.
type names [][]string

var units = map[string]time.Duration{
	"ns": time.Nanosecond, "nanos": time.Nanosecond, "nanoseconds": time.Nanosecond,
	"us": time.Microsecond, "µs": time.Microsecond, "μs": time.Microsecond, "usec": time.Microsecond, "micros": time.Microsecond, "microseconds": time.Microsecond,
	"ms": time.Millisecond, "msec": time.Millisecond, "millis": time.Millisecond, "milliseconds": time.Millisecond,
	"s": time.Second, "sec": time.Second, "secs": time.Second, "seconds": time.Second,
	"min": time.Minute, "mins": time.Minute, "minutes": time.Minute,
	"h": time.Hour, "hours": time.Hour,
}

// plain keeps only letters and digits, in lower case.
func plain(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// header finds columns by name, and keeps the first doubt.
type header struct {
	fields, plain []string
	err           error
}

func newHeader(fields []string) *header {
	h := &header{fields: fields}
	for _, field := range fields {
		h.plain = append(h.plain, plain(field))
	}
	return h
}

func (h *header) find(meaning string, spellings names) column {
	return h.match(meaning, spellings, func(rest string) (time.Duration, bool) { return 0, rest == "" })
}

// findTime also takes a unit after the name, as in duration_ms or "Start (UTC)".
func (h *header) findTime(meaning string, spellings names) column {
	return h.match(meaning, spellings, func(rest string) (time.Duration, bool) {
		for _, filler := range []string{"utc", "unix", "epoch", "in"} {
			rest = strings.TrimPrefix(rest, filler)
		}
		unit, known := units[rest]
		return unit, known || rest == ""
	})
}

func (h *header) match(meaning string, spellings names, suffix func(string) (time.Duration, bool)) column {
	var found column
	for _, group := range spellings {
		for i, name := range h.plain {
			var unit time.Duration
			if !slices.ContainsFunc(group, func(spelling string) bool {
				rest, ok := strings.CutPrefix(name, spelling)
				if ok {
					unit, ok = suffix(rest)
				}
				return ok
			}) {
				continue
			}
			if found.found() && h.err == nil {
				h.err = fmt.Errorf("both %.64q and %.64q could be the %s: rename one", h.fields[found.number-1], h.fields[i], meaning)
			}
			found = column{i + 1, meaning, unit}
		}
		if found.found() {
			break
		}
	}
	return found
}
