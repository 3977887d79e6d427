package traffic

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// row has trimmed fields, of which the last is not empty. They are valid until the next row.
type row struct {
	line   int
	fields []string
}

// rows are those of a file that are not empty.
type rows struct {
	lines  *lines
	reader *csv.Reader
}

// next ends with io.EOF.
func (r rows) next() (row, error) {
	for {
		fields, err := r.reader.Read()
		if broken, ok := errors.AsType[*csv.ParseError](err); ok {
			return row{}, atLine(broken.StartLine, broken.Err)
		} else if err != nil {
			return row{}, err
		}
		if fields = trimmed(fields); len(fields) > 0 {
			r.lines.gap = 0
			line, _ := r.reader.FieldPos(0)
			return row{line, fields}, nil
		}
	}
}

func newCSV(r io.Reader, separator rune) *csv.Reader {
	reader := csv.NewReader(r)
	reader.Comma, reader.FieldsPerRecord, reader.ReuseRecord = separator, -1, true
	reader.TrimLeadingSpace = separator != '\t'
	return reader
}

func trimmed(fields []string) []string {
	for i := range fields {
		fields[i] = strings.TrimSpace(fields[i])
	}
	for len(fields) > 0 && fields[len(fields)-1] == "" {
		fields = fields[:len(fields)-1]
	}
	return fields
}

// split gives no fields for a broken line.
func split(line string, separator rune) []string {
	fields, err := newCSV(strings.NewReader(line), separator).Read()
	if err != nil {
		return nil
	}
	return trimmed(fields)
}

// separator is the one that makes a header of a line, or else that most lines have. A comma comes late, since it may be a decimal one.
func separator(head [][]byte, isHeader func(fields []string) bool) rune {
	for _, line := range head {
		for _, candidate := range "\t;|," {
			if fields := split(string(line), candidate); len(fields) > 1 && isHeader(fields) {
				return candidate
			}
		}
	}
	data := slices.DeleteFunc(slices.Clone(head), func(line []byte) bool { return !bytes.ContainsAny(line, "0123456789") })
	for _, candidate := range "\t;|, " {
		having := 0
		for _, line := range data {
			if bytes.ContainsRune(line, candidate) {
				having++
			}
		}
		if 2*having > len(data) {
			return candidate
		}
	}
	return ','
}

func (r row) String() string {
	return fmt.Sprintf("%.64q", strings.Join(r.fields, ","))
}
