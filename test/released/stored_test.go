package released

import (
	"os"
	"slices"
	"testing"
	"time"

	"github.com/swell/swell/autoscaler/simulator/traffic"
	"github.com/swell/swell/collector/bus"
)

// The files in testdata/stored are as a release wrote them, and are never changed. Those that only
// unexported code reads have their tests beside that code, in files named released_test.go.

func TestAReleasedRecordingIsReadWhole(t *testing.T) {
	file, err := os.Open("testdata/stored/record.csv")
	check(t, err)
	defer file.Close()
	got, err := traffic.ReadLoad(file)
	check(t, err)
	level := func(milliseconds int, load float64) traffic.Level {
		return traffic.Level{At: time.Duration(milliseconds) * time.Millisecond, Concurrency: load}
	}
	want := []traffic.Level{level(0, 0), level(1000, 0.001), level(2100, 12.5), level(4000, 40), level(5000, 2_500_000), level(6000, 3), level(7500, 3)}
	if !slices.Equal(got, want) {
		t.Errorf("read %v, want %v", got, want)
	}
}

// Users write this Secret, so there is no sample that a release wrote.
func TestEveryReleasedKeyOfTheSecretForYourOwnNATSIsRead(t *testing.T) {
	data := map[string][]byte{}
	for _, key := range []string{"url", "username", "password", "creds", "ca.crt", "tls.crt", "tls.key"} {
		data[key] = []byte("the " + key)
	}
	got, err := bus.ParseAccess(data)
	check(t, err)
	want := bus.Access{URL: "the url", Username: "the username", Password: "the password", Creds: "the creds", CA: "the ca.crt", Certificate: "the tls.crt", Key: "the tls.key"}
	if got != want {
		t.Errorf("read %+v, want %+v", got, want)
	}
}
