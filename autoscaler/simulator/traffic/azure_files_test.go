package traffic

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"
)

func readPublic(t *testing.T, files ...string) Trace {
	t.Helper()
	dir := os.Getenv("SWELL_TRACES")
	if dir == "" {
		t.Skip("set SWELL_TRACES to the directory of the Azure traces that docs/traces.md lists")
	}
	for i := range files {
		files[i] = filepath.Join(dir, files[i])
	}
	return mustRead(t, files...)
}

func TestThePublicTracesAreReadAsTheyAre(t *testing.T) {
	for file, want := range map[string]struct {
		services, requests int
		lastArrival        time.Duration
		note               string
	}{
		"AzureLLMInferenceTrace_code.csv": {1, 8819, 57 * time.Minute, "0.0002*ContextTokens + 0.03*GeneratedTokens"},
		"AzureLLMInferenceTrace_conv.csv": {1, 19366, 58 * time.Minute, "0.0002*ContextTokens + 0.03*GeneratedTokens"},
		"azure2019_200_inv.csv":           {200, 155469, 1439 * time.Minute, "seeded by the function's name"},
		"azure2021_first_rows.csv":        {49, 998, 107 * time.Minute, ""},
	} {
		t.Run(file, func(t *testing.T) {
			trace := readPublic(t, file)
			var (
				requests int
				last     time.Duration
			)
			for _, service := range trace.Services {
				requests += len(service.Requests)
				last = max(last, service.Requests[len(service.Requests)-1].Arrival)
			}
			if len(trace.Services) != want.services || requests != want.requests || last.Truncate(time.Minute) != want.lastArrival {
				t.Errorf("got %d services and %d requests until %v, want %+v", len(trace.Services), requests, last, want)
			}
			if notes := strings.Join(trace.Notes, " "); !strings.Contains(notes, want.note) || (notes == "") != (want.note == "") {
				t.Errorf("the notes are %q, want %q", notes, want.note)
			}
		})
	}
}

func TestThePublicPairIsTheSameHoweverItIsGiven(t *testing.T) {
	const calls, runTimes = "azure2019_200_inv.csv", "azure2019_200_run.csv"
	want := readPublic(t, calls, runTimes)
	for _, files := range [][]string{{runTimes, calls}, {calls}, {runTimes}} {
		if !reflect.DeepEqual(readPublic(t, files...), want) {
			t.Errorf("%v give another trace", files)
		}
	}
}
