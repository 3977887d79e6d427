package traffic

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// limits are those of a trace. Bytes count for each file, after unpacking.
type limits struct {
	bytes              int64
	requests, services int
}

var traceLimits = limits{bytes: 1 << 30, requests: 10_000_000, services: 10_000}

// ReadTrace reads one or more files into one trace; "-" is stdin. An error starts with the file's name, and gives the line.
// ignores, if set, is asked about each request's path.
func ReadTrace(paths []string, stdin io.Reader, ignores func(path string) bool) (Trace, error) {
	return readTrace(paths, stdin, ignores, traceLimits)
}

func readTrace(paths []string, stdin io.Reader, ignores func(string) bool, limits limits) (Trace, error) {
	if len(paths) == 0 {
		return Trace{}, errors.New("no trace to read")
	}
	r := traceReader{stdin: stdin, ignores: ignores, builder: newBuilder(limits)}
	for i, path := range paths {
		if slices.ContainsFunc(paths[:i], func(other string) bool { return filepath.Clean(other) == filepath.Clean(path) }) {
			return Trace{}, inFile(path, errors.New("it is given twice"))
		}
		if err := r.readFile(path); err != nil {
			return Trace{}, err
		}
	}
	if err := r.addDay(); err != nil {
		return Trace{}, err
	}
	if ignores != nil && !r.hasPaths {
		r.builder.note(`ignore-paths does nothing: the trace has no column "path".`)
	}
	return r.builder.trace(), nil
}

type traceReader struct {
	stdin    io.Reader
	ignores  func(string) bool
	builder  *builder
	day      azureDay
	hasPaths bool
}

func (r *traceReader) readFile(path string) error {
	input := r.stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return inFile(path, err)
		}
		defer file.Close()
		input = file
	}
	empty := true
	err := format{r.builder.limits.bytes, `the columns "arrival" and "duration", in seconds`, func(fields []string) (layout, error) {
		columns, err := r.layout(path, fields)
		return layout{columns.needed, func(c *cells) error {
			empty = false
			return columns.read(c)
		}}, err
	}}.read(input)
	if err == nil && empty {
		err = errors.New(`it has no requests: want rows of "arrival,duration"`)
	}
	return inFile(path, err)
}

func (r *traceReader) layout(path string, fields []string) (layout, error) {
	if fields == nil {
		fields = []string{"arrival", "duration"}
	}
	h := newHeader(fields)
	if columns := findRequestColumns(h); columns.complete() {
		if r.ignores != nil {
			columns.path, columns.ignores = h.find("path", pathNames), r.ignores
			r.hasPaths = r.hasPaths || columns.path.found()
		}
		return layout{columns.needed(), func(c *cells) error { return columns.add(c, r.builder) }}, h.err
	}
	if columns, err := r.day.layout(path, newHeader(fields), r.builder); !errors.Is(err, errNoHeader) {
		return columns, err
	}
	if at, load := loadColumns(h); at.found() && load.found() {
		return layout{}, errors.New("these columns are a load over time, not a row for each request: give the file with --load")
	}
	return layout{}, errNoHeader
}

// addDay waits until all files are read, since any of them may be the second of the pair.
func (r *traceReader) addDay() error {
	if !r.day.begun() {
		return nil
	}
	if partner := r.day.partner(); partner != "" {
		if err := r.readFile(partner); err != nil {
			return err
		}
	}
	return r.day.addTo(r.builder)
}

func inFile(path string, err error) error {
	if err == nil {
		return nil
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	if path == "-" {
		path = "<stdin>"
	}
	return fmt.Errorf("%s: %w", printable(path), err)
}
