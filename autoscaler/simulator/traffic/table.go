package traffic

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// format is a kind of table.
type format struct {
	// limit is in bytes, after unpacking.
	limit int64
	// want names the columns, for an error.
	want string
	// layout must have no effects. It gets nil for a file with no header, and fails with errNoHeader for a row that is none.
	layout func(header []string) (layout, error)
}

var errNoHeader = errors.New("no header")

// layout reads the rows under one header.
type layout struct {
	// needed is how many fields reach to the last column that read uses.
	needed int
	read   func(*cells) error
}

func (f format) isHeader(fields []string) bool {
	_, err := f.layout(fields)
	return len(fields) > 0 && !errors.Is(err, errNoHeader)
}

// read passes the rows of data to their layout. An error names its line.
func (f format) read(r io.Reader) error {
	text, err := newLines(r, f.limit)
	if err != nil {
		return err
	}
	source := rows{text, newCSV(text, separator(text.head, f.isHeader))}
	header, ahead, err := f.findHeader(source)
	if err != nil {
		return err
	}
	columns, err := f.layout(header.fields)
	if err != nil {
		return atLine(header.line, err)
	}
	current := cells{marks: marks{semicolons: source.reader.Comma == ';'}}
	for {
		if len(ahead) > 0 {
			current.row, ahead = ahead[0], ahead[1:]
		} else if current.row, err = source.next(); errors.Is(err, io.EOF) {
			return current.marks.check()
		} else if err != nil {
			return err
		}
		switch n := len(current.fields); {
		case isRepeated(header.fields, current.fields):
			continue
		case header.fields == nil && n != columns.needed:
			err = fmt.Errorf("%v has %d fields; want %d, or a header with %s", current.row, n, columns.needed, f.want)
		case header.fields != nil && (n < columns.needed || n > len(header.fields)):
			err = fmt.Errorf("%v has %d fields; the header has %d", current.row, n, len(header.fields))
		default:
			err = columns.read(&current)
		}
		if err != nil {
			if doubt := current.marks.check(); doubt != nil && current.marks.isUnclearAt(current.line) {
				return doubt // A number that was misread is the likely cause.
			}
			return atLine(current.line, err)
		}
	}
}

// isRepeated finds the header again where files were joined.
func isRepeated(header, fields []string) bool {
	return slices.EqualFunc(header, fields, func(a, b string) bool { return a == strings.TrimPrefix(b, "\ufeff") })
}

// findHeader passes over titles. In a file with no header it returns the rows of data that it had to read.
func (f format) findHeader(source rows) (header row, ahead []row, err error) {
	for len(ahead) < headLines {
		next, err := source.next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return row{}, nil, err
		}
		next.fields = slices.Clone(next.fields)
		if f.isHeader(next.fields) {
			return next, nil, nil
		}
		if ahead = append(ahead, next); len(next.fields) > 1 && isValue(next.fields[0]) && isValue(next.fields[1]) {
			break
		}
	}
	if fields := split(source.lines.comment, source.reader.Comma); f.isHeader(fields) {
		return row{1, fields}, ahead, nil
	}
	// A row with a value is data, however broken. Other names above it might mean other units, or another kind of file.
	first := slices.IndexFunc(ahead, func(r row) bool { return slices.ContainsFunc(r.fields, isValue) })
	for _, title := range slices.Backward(ahead[:max(first, 0)]) {
		if len(title.fields) > 1 {
			return row{}, nil, atLine(title.line, fmt.Errorf("the header is %v: want %s", title, f.want))
		}
	}
	if first < 0 && len(ahead) > 0 {
		return row{}, nil, atLine(ahead[0].line, fmt.Errorf("%v is neither a header nor data: want CSV with %s", ahead[0], f.want))
	}
	return row{}, ahead[max(first, 0):], nil
}

func isValue(field string) bool {
	_, err := new(cells).parseInstant(strings.TrimPrefix(field, "-"), 0)
	return err == nil || errors.Is(err, errDayOrMonth)
}
