package traffic

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"regexp"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	longestLine = 1 << 20
	longestGap  = 8 << 20
	// headLines is where the header must be, and what tells the separator.
	headLines = 100
)

var spreadsheetError = regexp.MustCompile(`^#(N/A|[A-Z/0]+[!?]|#+([,;\t]|$))`)

// lines is a file's text as a CSV reader wants it: unpacked, in UTF-8, with plain line ends and empty lines for comments.
type lines struct {
	scanner *bufio.Scanner
	// head is a sample of the first lines.
	head [][]byte
	// comment is the last one above all other text, and may be a header.
	comment string
	begun   bool
	number  int
	// gap is the bytes since the last row. Its limit stops an open quote and endless padding.
	gap          int
	buffer, rest []byte
}

func newLines(r io.Reader, limit int64) (*lines, error) {
	raw := bufio.NewReader(r)
	r = raw
	if magic, err := raw.Peek(2); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	} else if string(magic) == "\x1f\x8b" {
		if r, err = gzip.NewReader(raw); err != nil {
			return nil, fmt.Errorf("broken gzip: %w", err)
		}
	}
	r = transform.NewReader(&limited{r, limit, limit}, unicode.BOMOverride(transform.Nop))
	head, err := io.ReadAll(io.LimitReader(r, 256<<10))
	if err != nil {
		return nil, err
	}
	if bytes.IndexByte(head, 0) >= 0 {
		return nil, errors.New("it is not text: want CSV in UTF-8, or in UTF-16 with a BOM, plain or packed with gzip")
	}
	end := []byte("\n")
	if !bytes.Contains(head, end) && bytes.Contains(head, []byte("\r")) {
		end = []byte("\r")
	}
	l := &lines{scanner: bufio.NewScanner(io.MultiReader(bytes.NewReader(head), r))}
	for line := range bytes.SplitSeq(head, end) {
		if line = bytes.TrimSpace(line); len(line) > 0 && !isComment(line) && len(l.head) < headLines {
			l.head = append(l.head, line)
		}
	}
	l.scanner.Buffer(make([]byte, 64<<10), longestLine)
	searched := 0 // A long line that comes in small pieces is searched only once.
	l.scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		from := searched
		searched = 0
		if i := bytes.Index(data[from:], end); i >= 0 {
			return from + i + 1, data[:from+i], nil
		} else if atEOF && len(data) > 0 {
			return len(data), data, l.scanner.Err() // A failure may have cut the line short.
		}
		searched = len(data)
		return 0, nil, nil
	})
	return l, nil
}

func isComment(line []byte) bool {
	return len(line) > 0 && line[0] == '#' && !spreadsheetError.Match(line)
}

// Read gives at most one line, so that the reader is never ahead of its row.
func (l *lines) Read(p []byte) (int, error) {
	if len(l.rest) == 0 {
		if err := l.next(); err != nil {
			return 0, err
		}
	}
	n := copy(p, l.rest)
	l.rest = l.rest[n:]
	return n, nil
}

func (l *lines) next() error {
	l.number++
	if !l.scanner.Scan() {
		switch err := l.scanner.Err(); {
		case errors.Is(err, bufio.ErrTooLong):
			return atLine(l.number, fmt.Errorf("longer than the limit of %d MiB", longestLine>>20))
		case err != nil:
			return atLine(l.number, err)
		}
		return io.EOF
	}
	line := l.scanner.Bytes()
	if l.gap += len(line) + 1; l.gap > longestGap {
		return atLine(l.number, fmt.Errorf("no row in the last %d MiB; is a quote left open?", longestGap>>20))
	}
	line = bytes.Trim(line, " \r")
	if isComment(line) {
		if !l.begun {
			l.comment = string(bytes.TrimLeft(line, "# "))
		}
		line = nil
	}
	l.begun = l.begun || len(line) > 0
	l.buffer = append(append(l.buffer[:0], line...), '\n')
	l.rest = l.buffer
	return nil
}

func atLine(line int, err error) error {
	return fmt.Errorf("line %d: %w", line, err)
}

// limited fails past its limit, where io.LimitReader would end as if the file did.
type limited struct {
	r           io.Reader
	limit, left int64
}

func (l *limited) Read(p []byte) (int, error) {
	n, err := l.r.Read(p)
	if l.left -= int64(n); l.left < 0 {
		return 0, fmt.Errorf("larger than the limit of %d MiB", l.limit>>20)
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the packed file is cut short")
	}
	return n, err
}
