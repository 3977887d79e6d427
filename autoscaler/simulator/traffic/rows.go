package traffic

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxFile = 64 << 20

var (
	spreadsheetError = regexp.MustCompile(`(?m)^#(N/A|[A-Z/0]+[!?])`)
	decimalComma     = regexp.MustCompile(`\d,\d`)
	thousandsComma   = regexp.MustCompile(`^[1-9]\d{0,2},\d{3}$`)
	thousandsPoint   = regexp.MustCompile(`^[1-9]\d{0,2}\.\d{3}$`)
)

// eachRow calls visit with the trimmed fields of every row that has any, and puts the line in front of its error.
func eachRow(r io.Reader, visit func(fields []string) error) error {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxFile+1))
	if err != nil {
		return err
	}
	if len(data) > maxFile {
		return fmt.Errorf("larger than the limit of %d MiB", maxFile>>20)
	}
	if !bytes.Contains(data, []byte("\n")) {
		data = bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
	}
	data = spreadsheetError.ReplaceAll(data, []byte(" $0")) // It is no comment.
	reader := csv.NewReader(bytes.NewReader(data))
	reader.Comma, reader.Comment, reader.FieldsPerRecord, reader.ReuseRecord = separator(data), '#', -1, true
	reader.TrimLeadingSpace = reader.Comma != '\t'
	decimalCommas := reader.Comma != ',' && decimalComma.Match(data)
	for {
		fields, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err // It names the line.
		}
		for i := range fields {
			fields[i] = strings.TrimSpace(fields[i])
		}
		for len(fields) > 0 && fields[len(fields)-1] == "" {
			fields = fields[:len(fields)-1]
		}
		if len(fields) == 0 {
			continue
		}
		if i := slices.IndexFunc(fields, func(field string) bool { return decimalCommas && thousandsPoint.MatchString(field) }); i >= 0 {
			err = fmt.Errorf("%q is unclear in a file with decimal commas: write it without the point", fields[i])
		} else {
			err = visit(fields)
		}
		if err != nil {
			line, _ := reader.FieldPos(0)
			return fmt.Errorf("line %d: %w", line, err)
		}
	}
}

// separator is the one that most of the first lines have. A comma comes late, since it may be a decimal one.
func separator(data []byte) rune {
	const sampled = 100
	lines := bytes.SplitN(data, []byte("\n"), sampled+1)
	lines = slices.DeleteFunc(lines[:min(len(lines), sampled)], func(line []byte) bool {
		return !bytes.ContainsAny(line, "0123456789") || line[0] == '#'
	})
	for _, candidate := range "\t;|, " {
		having := 0
		for _, line := range lines {
			if bytes.ContainsRune(bytes.TrimSpace(line), candidate) {
				having++
			}
		}
		if 2*having > len(lines) {
			return candidate
		}
	}
	return ','
}

var errNotNumber = errors.New("want a number, at least 0")

// number takes a decimal comma too, unless that could as well separate thousands.
func number(text string) (float64, error) {
	if thousandsComma.MatchString(text) {
		return 0, fmt.Errorf("write %s or %s", strings.Replace(text, ",", ".", 1), strings.Replace(text, ",", "", 1))
	}
	n, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	if err != nil || !(n >= 0) || math.IsInf(n, 0) {
		return 0, errNotNumber
	}
	return n, nil
}
