package layout

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/swell/swell/test/wait"
)

// test/e2e checks that the metrics are exported.
func TestTheAlertsFireAndTheDashboardsQueriesParse(t *testing.T) {
	if _, err := exec.LookPath("promtool"); err != nil {
		t.Skip("no promtool on PATH")
	}
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	text, err := os.ReadFile(root + "/monitoring/dashboard.json")
	if err == nil {
		err = json.Unmarshal(text, &dashboard)
	}
	if err != nil || len(dashboard.Panels) == 0 {
		t.Fatalf("found no panel: %v", err)
	}
	var queries []string
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, fmt.Sprintf("{record: query%d, expr: %q}", len(queries), strings.ReplaceAll(target.Expr, "$__rate_interval", "1m")))
		}
	}
	rules := filepath.Join(t.TempDir(), "rules.yaml")
	if err := os.WriteFile(rules, []byte("groups: [{name: dashboard, rules: ["+strings.Join(queries, ", ")+"]}]"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, args := range [][]string{{"check", "rules", rules}, {"test", "rules", "testdata/alerts.yaml"}} {
		if output, err := wait.Command(t, "promtool", args...).CombinedOutput(); err != nil {
			t.Errorf("promtool %s: %v: %s", args, err, output)
		}
	}
}
