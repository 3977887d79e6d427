package traffic

import (
	"errors"
	"fmt"
	"net/url"
	"time"
)

const (
	perContextToken   = 200 * time.Microsecond
	perGeneratedToken = 30 * time.Millisecond
)

var (
	tokensNote = fmt.Sprintf("Durations are modelled as %g*ContextTokens + %g*GeneratedTokens seconds.", perContextToken.Seconds(), perGeneratedToken.Seconds())

	arrivalNames = names{
		{"arrival", "arrivaltime", "arrivaltimestamp", "arrived", "arrivedat", "received", "receivedat"},
		{"start", "starttime", "starttimestamp", "startts", "started", "startedat", "begin", "begintime"},
		{"timestamp", "ts", "datetime"},
		{"time", "t", "offset"},
		{"date", "seconds"},
	}
	endNames      = names{{"end", "endtime", "endtimestamp", "endts", "ended", "endedat", "finish", "finishtime", "finished", "finishedat", "completedat"}}
	durationNames = names{
		{"duration", "dur", "requestduration"},
		{"servicetime", "runtime", "executiontime", "exectime", "processingtime"},
		{"latency", "responsetime", "requesttime", "elapsed", "elapsedtime", "timetaken", "took"},
	}
	contextNames   = names{{"contexttokens", "prompttokens", "inputtokens"}}
	generatedNames = names{{"generatedtokens", "completiontokens", "outputtokens"}}
	serviceNames   = names{{"service", "servicename", "svc"}, {"revision", "revisionname"}}
	pathNames      = names{{"path", "urlpath", "requestpath"}, {"uri", "requesturi"}, {"url", "requesturl"}}
	appNames       = names{{"app", "appname", "application"}}
	functionNames  = names{{"function", "func", "functionname", "functionid", "fn"}}
)

// requestColumns are those of a file with a row for each request. Only the ones in use are set.
type requestColumns struct {
	arrival, end, duration column
	context, generated     column
	// name is the parts of a service's name.
	name    []column
	path    column
	ignores func(string) bool
}

func findRequestColumns(h *header) requestColumns {
	r := requestColumns{arrival: h.findTime("arrival", arrivalNames), duration: h.findTime("duration", durationNames)}
	if !r.arrival.found() || !r.duration.found() {
		r.end = h.findTime("end", endNames)
	}
	if !r.duration.found() && !r.end.found() {
		r.context, r.generated = h.find("number of context tokens", contextNames), h.find("number of generated tokens", generatedNames)
	}
	if service := h.find("service", serviceNames); service.found() {
		r.name = []column{service}
		return r
	}
	for _, part := range []column{h.find("app", appNames), h.find("function", functionNames)} {
		if part.found() {
			r.name = append(r.name, part)
		}
	}
	return r
}

func (r requestColumns) complete() bool {
	if r.arrival.found() {
		return r.duration.found() || r.end.found() || r.context.found() && r.generated.found()
	}
	return r.end.found() && r.duration.found()
}

func (r requestColumns) needed() int {
	needed := max(r.arrival.number, r.end.number, r.duration.number, r.context.number, r.generated.number, r.path.number)
	for _, part := range r.name {
		needed = max(needed, part.number)
	}
	return needed
}

func (r requestColumns) add(c *cells, to *builder) error {
	name, err := serviceName(c, r.name...)
	if err != nil {
		return err
	}
	when := r.arrival
	if !when.found() {
		when = r.end
	}
	at, err := c.instant(when)
	if err != nil {
		return err
	}
	var duration time.Duration
	switch {
	case r.duration.found():
		duration, err = c.duration(r.duration)
		if r.duration.unit == 0 && at.unit != 0 && at.unit != time.Second {
			to.note("The times are not in seconds, but durations with no unit are read as seconds. A header such as duration_ms says otherwise.")
		}
	case r.end.found():
		duration, err = r.untilEnd(c, at)
	default:
		duration, err = r.ofTokens(c)
		to.note(tokensNote)
	}
	if err != nil {
		return err
	}
	if !r.arrival.found() {
		at.since -= duration
	}
	if err := to.span(at, duration); err != nil {
		return c.blame(when, err)
	}
	return to.add(name, Request{at.since, duration, r.ignored(c)})
}

// ignored takes a path or a whole URL. What is neither is load, as logs have "-" for a broken request.
func (r requestColumns) ignored(c *cells) bool {
	if !r.path.found() {
		return false
	}
	target, err := url.ParseRequestURI(c.text(r.path))
	return err == nil && r.ignores(target.Path)
}

func (r requestColumns) untilEnd(c *cells, arrival instant) (time.Duration, error) {
	end, err := c.instant(r.end)
	switch {
	case err != nil:
		return 0, err
	case end.dated != arrival.dated:
		err = errMixed
	case end.since < arrival.since:
		err = errors.New("it is before the arrival")
	case end.since-arrival.since > longestRun:
		err = errTooLong
	}
	return end.since - arrival.since, c.blame(r.end, err)
}

func (r requestColumns) ofTokens(c *cells) (time.Duration, error) {
	context, err := c.count(r.context)
	if err != nil {
		return 0, err
	}
	generated, err := c.count(r.generated)
	return time.Duration(context)*perContextToken + time.Duration(generated)*perGeneratedToken, err
}
