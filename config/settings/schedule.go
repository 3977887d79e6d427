package settings

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // A container image need have no zones.

	"github.com/swell/swell/autoscaler/decider"
)

const (
	mostEntries     = 32
	scheduleExample = "Mon-Fri 06:00-20:00 Europe/Prague min-scale=2"
)

func scheduleEntries() value {
	return value{
		accepts: fmt.Sprintf("up to %d entries such as `%s`, one a line or split by semicolons; or %s", mostEntries, scheduleExample, none),
		set: func(v *values, text string) bool {
			schedule, err := parseSchedule(text)
			if err == nil {
				v.spec.Schedule = schedule
			}
			return err == nil
		},
		cause: func(text string) error {
			_, err := parseSchedule(text)
			return err
		},
	}
}

// parseSchedule returns nil for a text without entries.
func parseSchedule(text string) (*decider.Schedule, error) {
	if strings.TrimSpace(text) == none {
		return nil, nil
	}
	var entries []decider.Entry
	for line := range strings.Lines(text) {
		line, _, _ = strings.Cut(line, "#")
		for part := range strings.SplitSeq(line, ";") {
			if strings.TrimSpace(part) == "" {
				continue
			}
			if len(entries) == mostEntries {
				return nil, fmt.Errorf("want at most %d entries", mostEntries)
			}
			entry, err := parseEntry(part)
			if err != nil {
				return nil, fmt.Errorf("entry %d: %w", len(entries)+1, err)
			}
			entries = append(entries, entry)
		}
	}
	if len(entries) == 0 {
		return nil, nil
	}
	return &decider.Schedule{Entries: entries}, nil
}

// glue takes out the spaces that people put inside a list, a range or a bound.
var glue = strings.NewReplacer(", ", ",", " - ", "-", " – ", "-", "–", "-", " = ", "=")

func parseEntry(text string) (entry decider.Entry, err error) {
	words := strings.Fields(glue.Replace(strings.Join(strings.Fields(text), " ")))
	if len(words) < 4 {
		return entry, errors.New("want days, times, a time zone and bounds, such as " + scheduleExample)
	}
	if entry.Days, err = parseDays(words[0]); err != nil {
		return entry, err
	}
	if entry.From, entry.Length, err = parseRange(words[1]); err != nil {
		return entry, err
	}
	// Local would be another zone on each machine.
	if entry.Zone, err = time.LoadLocation(words[2]); err != nil || words[2] == "Local" {
		return entry, fmt.Errorf("the time zone is %.64q: want a name such as Europe/Prague or UTC", words[2])
	}
	return entry, parseBounds(strings.FieldsFunc(strings.Join(words[3:], ","), func(r rune) bool { return r == ',' }), &entry)
}

func parseDays(text string) (days [7]bool, err error) {
	if strings.EqualFold(text, "daily") {
		text = "Mon-Sun"
	}
	for part := range strings.SplitSeq(text, ",") {
		from, to, isRange := strings.Cut(part, "-")
		if !isRange {
			to = from
		}
		first, last := weekday(from), weekday(to)
		if first < 0 || last < 0 {
			return days, fmt.Errorf("the days are %.64q: want daily, or days such as Mon-Fri or Sat,Sun", text)
		}
		for i := range (last-first+7)%7 + 1 {
			days[(first+i)%7] = true
		}
	}
	return days, nil
}

// weekday is -1 for a name that is none.
func weekday(name string) int {
	for day := range 7 {
		if full := time.Weekday(day).String(); strings.EqualFold(name, full) || strings.EqualFold(name, full[:3]) {
			return day
		}
	}
	return -1
}

func parseRange(text string) (from, length time.Duration, err error) {
	start, end, _ := strings.Cut(text, "-")
	from, to := timeOfDay(start), timeOfDay(end)
	switch {
	case from < 0 || to < 0 || from == day:
		return 0, 0, fmt.Errorf("the times are %.64q: want a range such as 06:00-20:00 or 22:00-02:00", text)
	case from == to:
		return 0, 0, fmt.Errorf("the times are %.64q: want two that differ; a whole day is 00:00-24:00", text)
	case to < from:
		to += day
	}
	return from, to - from, nil
}

// timeOfDay is negative for a text that is none.
func timeOfDay(text string) time.Duration {
	if text == "24:00" {
		return day
	}
	t, err := time.Parse("15:04", text)
	if err != nil {
		return -1
	}
	return time.Duration(t.Hour())*time.Hour + time.Duration(t.Minute())*time.Minute
}

func parseBounds(words []string, entry *decider.Entry) error {
	bounds := map[string]**int32{"min-scale": &entry.MinScale, "max-scale": &entry.MaxScale}
	for _, word := range words {
		name, text, _ := strings.Cut(word, "=")
		n, err := strconv.ParseInt(text, 10, 32)
		if bounds[name] == nil || err != nil || n < 0 {
			return fmt.Errorf("a bound is %.64q: want min-scale=N or max-scale=N, each at most once", word)
		}
		*bounds[name] = new(int32(n))
		delete(bounds, name)
	}
	switch least, most := entry.MinScale, entry.MaxScale; {
	case least == nil && most == nil:
		return errors.New("want min-scale=N or max-scale=N")
	case least != nil && most != nil && *most > 0 && *least > *most:
		return fmt.Errorf("min-scale %d is above max-scale %d", *least, *most)
	}
	return nil
}

// limitSchedule keeps a schedule within max-scale-limit, which Knative's webhook cannot do for it.
func limitSchedule(schedule *decider.Schedule, limit int32) *decider.Schedule {
	if schedule == nil || limit == 0 {
		return schedule
	}
	entries := slices.Clone(schedule.Entries)
	for i, entry := range entries {
		if most := entry.MaxScale; most != nil && (*most == 0 || *most > limit) {
			entries[i].MaxScale = new(limit)
		}
	}
	return &decider.Schedule{Entries: entries}
}
