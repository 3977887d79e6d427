package layout

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/swell/swell/test/wait"
)

func TestEveryTestThatTheCompatibilityPageNamesExists(t *testing.T) {
	page, err := os.ReadFile(root + "/docs/compatibility.md")
	if err != nil {
		t.Fatal(err)
	}
	module, err := wait.Command(t, "go", "list", "-m", "-f", "{{.Dir}}", "knative.dev/serving").Output()
	if err != nil {
		t.Fatal(err)
	}
	functions, err := wait.Command(t, "grep", "-rh", "--include", "*_test.go", "^func Test", root, strings.TrimSpace(string(module))+"/test/e2e").Output()
	names := regexp.MustCompile("`(Test\\w+)`").FindAllSubmatch(page, -1)
	if err != nil || len(names) == 0 {
		t.Fatalf("found %d names: %v", len(names), err)
	}
	for _, name := range names {
		if !strings.Contains(string(functions), "func "+string(name[1])+"(") {
			t.Errorf("there is no %s", name[1])
		}
	}
}
