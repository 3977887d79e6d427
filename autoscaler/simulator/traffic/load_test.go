package traffic

import (
	"bytes"
	"compress/gzip"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestALoadIsReadAsPeopleSaveIt(t *testing.T) {
	want := []Level{{0, 20}, {90 * time.Second, 12.5}, {120500 * time.Millisecond, 0}}
	for name, text := range map[string]string{
		"plain":                 "time,concurrency\n0,20\n90,12.5\n120.5,0\n",
		"without a header":      "0,20\n90,12.5\n120.5,0",
		"from Windows":          "\ufeffTime (s),Concurrency\r\n0,20\r\n90,12.5\r\n120.5,0\r\n",
		"from an old Mac":       "0,20\r90,12.5\r120.5,0\r",
		"from Europe":           "time;concurrency\n0;20\n90;12,5\n120,5;0\n",
		"quoted decimal commas": "0,20\n90,\"12,5\"\n\"120,5\",0\n",
		"with tabs":             "0\t20\n90\t12,5\n120,5\t0\n",
		"aligned":               "time   load\n0      20\n  90   12.5\n120.5  0  \n",
		"with padding":          "Load of Monday; 2 hours\n\n# a note\ntime, concurrency,\n0, 20,\n,,\n90, 12.5,\n120.5, 0,\n",
		"with other columns":    "note,concurrency,time\na,20,0\n,12.5,90\nb,0,120.5\n",
		"packed":                packed("0,20\n90,12.5\n120.5,0"),
		"in milliseconds":       "time_ms,load\n0,20\n90000,12.5\n120500,0",
		"as durations":          "0s,20\n1m30s,12.5\n2m0.5s,0\n",
		"as dates":              "2026-01-31T23:59:00Z,20\n2026-02-01 00:00:30,12.5\n2026-02-01T01:01:00.5+01:00,0\n",
		"as Unix times":         "1700000000,20\n1700000090,12.5\n1700000120.5,0\n",
	} {
		if got, err := ReadLoad(strings.NewReader(text)); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestABadLoadGetsAnErrorWithItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"0,1\n\n10,x\n":                 `line 3: the concurrency is "x": want a number`,
		"0,NaN\n10,1\n":                 `line 1: the concurrency is "NaN"`,
		"0,-1\n10,1\n":                  `line 1: the concurrency is "-1"`,
		"O,1\n10,1\n":                   `line 1: the time is "O"`,
		"0,1\n-5,1\n":                   `line 2: the time is "-5"`,
		"0,1\n600,1\n70,1\n":            `line 3: the time is "70": it is earlier`,
		"0;1\n10;1,200\n":               `line 2: "1,200" is unclear: write 1.200 or 1200`,
		"0;1.200\n10;1,5\n":             `line 1: "1.200" is unclear`,
		"0,1\n#REF!,2\n9,1\n":           `line 2: the time is "#REF!"`,
		"0,1\n10,1,5\n":                 `line 2: "10,1,5" has 3 fields`,
		"0,1\n10\n20,1\n":               `line 2: "10" has 1 fields`,
		"minute,concurrency\n0,1\n":     `line 1: the header is "minute,concurrency"`,
		"arrival,duration\n0,1\n5,1\n":  `line 1: these columns have a row for each request: give the file with --trace`,
		"0,1\n1e8,1\n":                  `line 2: the time is "1e8": a run lasts at most 31 days`,
		"0,1e10\n1,1\n":                 `the limit is 1000000000`,
		"0,1\n2026-01-01T00:00:00Z,1\n": `line 2: the time is "2026-01-01T00:00:00Z": dates and seconds are mixed`,
		"0,1\n\"10,1\n":                 `line 2`,
		"0,1\n":                         `a last one after time 0`,
		"":                              `want rows of`,
		packed(strings.Repeat("0,1"+strings.Repeat(" ", 1<<16)+"\n", 1025)): `larger than the limit of 64 MiB`,
	} {
		if _, err := ReadLoad(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: got %v, want %s", text, err, want)
		}
	}
}

func packed(text string) string {
	var out bytes.Buffer
	writer := gzip.NewWriter(&out)
	_, _ = writer.Write([]byte(text)) // A buffer does not fail.
	_ = writer.Close()
	return out.String()
}
