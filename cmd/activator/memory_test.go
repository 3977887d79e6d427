package main

import (
	"runtime"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"github.com/swell/swell/activator"
	"github.com/swell/swell/test/wait"
)

const mebibyte = 1 << 20

func cgroupFiles(namesAndTexts ...string) fstest.MapFS {
	files := fstest.MapFS{}
	for i := 0; i < len(namesAndTexts); i += 2 {
		files[namesAndTexts[i]] = &fstest.MapFile{Data: []byte(namesAndTexts[i+1])}
	}
	return files
}

func TestTheLimitComesFromTheVariableOrElseTheCgroup(t *testing.T) {
	version2 := cgroupFiles("memory.max", "1000\n", "memory.current", "500\n", "memory.stat", "anon_thp 7\nanon 300\nfile_mapped 9\nfile 120\n")
	version1 := cgroupFiles("memory/memory.limit_in_bytes", "2000\n", "memory/memory.usage_in_bytes", "500\n",
		"memory/memory.stat", "rss 1\ntotal_cache 100\ntotal_rss_huge 0\ntotal_rss 350\n")
	for name, c := range map[string]struct {
		variable        string
		cgroups         fstest.MapFS
		ceiling, kernel int64
	}{
		"cgroup v2":              {"0", version2, 700, 80},
		"cgroup v1":              {"0", version1, 1400, 50},
		"the variable wins":      {"100", version2, 70, 80},
		"only the variable":      {"100", cgroupFiles(), 70, 0},
		"no breakdown":           {"0", cgroupFiles("memory.max", "1000\n", "memory.current", "500\n"), 700, 0},
		"no limit in cgroup v2":  {"0", cgroupFiles("memory.max", "max\n"), 0, 0},
		"no limit in cgroup v1":  {"0", cgroupFiles("memory/memory.limit_in_bytes", "9223372036854771712\n"), 0, 0},
		"outside of a container": {"0", cgroupFiles(), 0, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("MEMORY_LIMIT", c.variable)
			var options activator.Options
			gauge, err := readEnvironment(&options, c.cgroups)
			if err != nil || options.Memory != c.ceiling || (gauge == nil) != (c.ceiling == 0) {
				t.Fatalf("got a ceiling of %d bytes and the gauge %+v, %v; want %d bytes", options.Memory, gauge, err, c.ceiling)
			}
			if gauge != nil && gauge.group.kernelMemory() != c.kernel {
				t.Errorf("got %d bytes for the kernel, want %d", gauge.group.kernelMemory(), c.kernel)
			}
		})
	}
}

func TestTheGaugeCountsWhatIsHeldAndNoticesByItselfThatItWasFreed(t *testing.T) {
	t.Setenv("GOMEMLIMIT", "off") // The test's own process is not steered.
	var measured atomic.Int64
	gauge := &memoryGauge{limit: 150 * mebibyte}
	go gauge.run(t.Context(), measured.Store)
	held := make([]byte, 100*mebibyte)
	runtime.GC()
	wait.For(t, "the 100 MiB are measured", func() bool { return measured.Load() > 100*mebibyte })
	runtime.KeepAlive(held)
	wait.For(t, "they are no longer measured", func() bool { return measured.Load() < 50*mebibyte })
}

func TestGarbageNeverFillsTheContainerNorLooksLikeLoad(t *testing.T) {
	gauge := &memoryGauge{limit: 600 * mebibyte}
	for need, want := range map[int64]int64{20: 120, 100: 150, 200: 300, 420: 510, 510: 555} {
		if got := need + gauge.roomForGarbage(need*mebibyte)/mebibyte; got != want {
			t.Errorf("a container that needs %d MiB may grow to %d MiB, want %d", need, got, want)
		}
	}
}
