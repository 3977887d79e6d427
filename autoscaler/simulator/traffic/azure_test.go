package traffic

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

const (
	callsHeader    = "HashOwner,HashApp,HashFunction,Trigger,1,2,3\n"
	runTimesHeader = "HashFunction,Average,percentile_Average_0,percentile_Average_50,percentile_Average_100\n"
	someCalls      = callsHeader + "o,a,f,http,4000,0,2\no,a,idle,http,0,0,0\no,a,g,timer,0,1,0\n"
	someRunTimes   = runTimesHeader + "g,7,7,7,7\nf,0,10,100,10000\nother,1,1,1,1\n"
)

func mustRead(t *testing.T, paths ...string) Trace {
	t.Helper()
	trace, err := ReadTrace(paths, nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	return trace
}

func TestCallsAMinuteBecomeRequests(t *testing.T) {
	inDir(t, map[string]string{"calls": someCalls, "times": someRunTimes})
	trace := mustRead(t, "calls", "times")
	if len(trace.Services) != 2 || len(trace.Notes) != 1 || !strings.Contains(trace.Notes[0], "seeded by the function's name") {
		t.Fatalf("got %d services and the notes %q", len(trace.Services), trace.Notes)
	}
	if g := trace.Services[1].Requests; len(g) != 1 || g[0].Arrival.Truncate(time.Minute) != time.Minute || g[0].Duration != 7*ms {
		t.Errorf("g has %v", g)
	}
	var (
		perHalfMinute [6]int
		durations     []time.Duration
	)
	for _, request := range trace.Services[0].Requests {
		perHalfMinute[request.Arrival/(30*time.Second)]++
		durations = append(durations, request.Duration)
	}
	if n := perHalfMinute; n[0]+n[1] != 4000 || n[2]+n[3] != 0 || n[4]+n[5] != 2 || n[0] < 1850 || n[1] < 1850 {
		t.Errorf("f's calls in each half minute are %v", n)
	}
	slices.Sort(durations)
	for rank, want := range map[int]time.Duration{0: 10 * ms, 50: 100 * ms, 75: time.Second, 100: 10 * time.Second} {
		if got := durations[rank*(len(durations)-1)/100]; math.Abs(got.Seconds()/want.Seconds()-1) > 0.2 {
			t.Errorf("percentile %d is %v, want about %v", rank, got, want)
		}
	}
}

func TestAFunctionDoesNotDependOnOtherRows(t *testing.T) {
	inDir(t, map[string]string{"calls": someCalls, "times": someRunTimes, "others": callsHeader + "o,a,other,http,5,5,5\no,a,f,http,1000,0,2\no,a,unknown,http,1,0,0\no,a,f,queue,3000,0,0\n"})
	others := mustRead(t, "others", "times")
	if !reflect.DeepEqual(others.Services[0], mustRead(t, "calls", "times").Services[0]) {
		t.Error("f has other requests")
	}
	if !slices.Contains(others.Notes, "Functions with no run times are left out: 1 of 3.") {
		t.Errorf("the notes are %q", others.Notes)
	}
}

func TestEitherFileFindsItsPartner(t *testing.T) {
	for calls, times := range map[string]string{
		"my_inv/day_inv.csv":                       "my_inv/day_run.csv",
		"invocations_per_function_md.anon.d01.csv": "function_durations_percentiles.anon.d01.csv",
		"invocations.csv.gz":                       "durations.csv",
	} {
		inDir(t, map[string]string{calls: packed(someCalls), times: someRunTimes})
		want := mustRead(t, calls, times)
		for _, paths := range [][]string{{times, calls}, {calls}, {times}} {
			if !reflect.DeepEqual(mustRead(t, paths...), want) {
				t.Errorf("%v give another trace", paths)
			}
		}
	}
}

func TestABadPairGetsAnError(t *testing.T) {
	inDir(t, map[string]string{
		"calls": someCalls, "again": someCalls, "times": someRunTimes, "a_inv": someCalls, "a_run": runTimesHeader + "f,0,5,4,6\n",
		"idle": callsHeader + "o,a,f,http,0,0,0\n", "half": callsHeader + "o,a,f,http,0,0.5,0\n", "strange": callsHeader + "o,a,x,http,1,0,0\n",
		"zero": "HashFunction,0,1\nf,1,1\n", "twice": "HashFunction,1,minute_1\nf,1,1\n", "long": "HashFunction,44640\nf,1000\n", "median": "HashFunction,percentile_Average_50\nf,1\n",
	})
	for paths, want := range map[string]string{
		"calls":         "calls: it has calls a minute, but no run times: give both files of the pair, the other with a second --trace",
		"times":         "times: it has run times, but no calls: give both",
		"calls again":   "again: line 2: calls has the same columns",
		"a_inv":         `a_run: line 2: the percentile 50 is "4": it is below`,
		"idle times":    "idle: it has no requests",
		"half times":    `half: line 2: the count of minute 2 is "0.5"`,
		"strange times": "strange: none of its functions has run times in times",
		"zero times":    "zero: line 1: there is a minute 0",
		"twice times":   "twice: line 1: the count of minute 1 has two columns",
		"long times":    "long: line 2: a run lasts at most 31 days",
		"calls median":  "median: line 1: want percentiles from",
	} {
		if _, err := ReadTrace(strings.Fields(paths), nil, nil); !strings.HasPrefix(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", paths, err, want)
		}
	}
}
