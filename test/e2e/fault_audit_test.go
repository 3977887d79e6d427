//go:build e2e

package e2e

import (
	"bufio"
	"encoding/json"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"
)

// write is the part of an audit event that says who changed what, and when.
type write struct {
	Began time.Time `json:"requestReceivedTimestamp"`
	Ended time.Time `json:"stageTimestamp"`
	Verb  string
	User  struct {
		Extra map[string][]string
	}
	ObjectRef      struct{ Resource, Name string }
	ResponseStatus struct{ Code int }
}

func (w *write) pod() string {
	return strings.Join(w.User.Extra["authentication.kubernetes.io/pod-name"], "")
}

// autoscalerWrites reads the API server's audit log.
func (tr *trial) autoscalerWrites() (writes []write) {
	file, err := os.Open(clusterFile("log/audit.log"))
	check(tr.t, err)
	defer file.Close()
	lines := bufio.NewScanner(file)
	for lines.Scan() {
		var w write
		// A server that is killed may leave half a line.
		if json.Unmarshal(lines.Bytes(), &w) == nil && w.ResponseStatus.Code < http.StatusMultipleChoices &&
			strings.HasPrefix(w.pod(), "autoscaler-") && !strings.HasPrefix(w.pod(), "autoscaler-hpa-") {
			writes = append(writes, w)
		}
	}
	check(tr.t, lines.Err())
	return writes
}

// expectOneWriter checks that each write ended before any other pod had begun to take the lease.
func (tr *trial) expectOneWriter() {
	writes := tr.autoscalerWrites()
	when := func(w write) time.Time {
		if w.ObjectRef.Resource == "leases" {
			return w.Began
		}
		return w.Ended
	}
	slices.SortFunc(writes, func(a, b write) int { return when(a).Compare(when(b)) })
	var holder string
	checked := 0
	for _, w := range writes {
		switch w.ObjectRef.Resource {
		case "leases":
			holder = w.pod()
		case "deployments", "podautoscalers", "serverlessservices":
			if w.Ended.After(tr.began) {
				checked++
				tr.expect(w.pod() == holder, "%s wrote %v while %s had the lease", w.pod(), w.ObjectRef, holder)
			}
		}
	}
	if checked == 0 {
		tr.t.Error("the audit log has no write of an autoscaler's")
	}
}

// expectNoWrite checks, after the recovery, that the steady services have cost none, and no Event either.
func (tr *trial) expectNoWrite() {
	tr.after = append(tr.after, func() {
		for _, w := range tr.autoscalerWrites() {
			steady := slices.ContainsFunc(tr.steady, func(s *service) bool { return strings.HasPrefix(w.ObjectRef.Name, s.revision) })
			tr.expect(!steady || w.Began.Before(tr.began), "%s of %v at %.1fs, although its load has not changed", w.Verb, w.ObjectRef, w.Began.Sub(tr.began).Seconds())
		}
	})
}
