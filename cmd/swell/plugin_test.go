package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/swell/swell/test/wait"
)

// installed runs a bash script with this program on PATH, under all the names of an archive.
func installed(t *testing.T, script string) string {
	self, err := os.Executable()
	check(t, err)
	dir := t.TempDir()
	for _, name := range []string{"swell", "kubectl-swell", "kn-swell", kubectlCompleter} {
		check(t, os.Symlink(self, filepath.Join(dir, name)))
	}
	command := wait.Command(t, "bash", "-c", script)
	command.Dir = dir
	command.Env = append(os.Environ(), "SWELL_TEST_MAIN=1", "PATH="+dir+":"+os.Getenv("PATH"), "KUBECONFIG="+filepath.Join(dir, "absent"))
	output, _ := command.CombinedOutput()
	return string(output)
}

func TestItFitsTheNameThatItRunsUnder(t *testing.T) {
	const contexts = `echo '{"contexts": [{"name": "staging"}, {"name": "production"}]}' >k; `
	for script, want := range map[string]string{
		`swell --version`:            ", for Knative Serving 1.",
		`swell check --help`:         "\n  swell check --cluster\n",
		`kubectl-swell --help`:       "Usage:\n  kubectl swell [command]",
		`kubectl-swell check --help`: " | kubectl swell check -\n  kubectl swell check --cluster\n",
		`kn-swell explain --help`:    "Usage:\n  kn swell explain NAME [flags]\n\nExamples:\n  kn swell explain hello\n",

		`kubectl_complete-swell expl`:                                          "explain\t",
		contexts + `kubectl_complete-swell explain --kubeconfig k --context p`: "production\n:4\n",
		`swell __complete explain ''`:                                          ":4\n",
		`source <(kubectl-swell completion bash) && complete -p swell`:         "-F __start_swell swell",
	} {
		if got := installed(t, script); !strings.Contains(got, want) {
			t.Errorf("$ %s\ngot  %s\nwant %s", script, got, want)
		}
	}
}

func TestEveryCommandHasExamplesWithFlagsThatItTakes(t *testing.T) {
	for _, command := range rootCommand().Commands() {
		if command.Hidden {
			continue
		}
		examples := 0
		for line := range strings.Lines(command.Example) {
			_, rest, found := strings.Cut(line, "swell "+command.Name())
			if !found {
				continue
			}
			examples++
			for _, end := range []string{" #", " |", " >", " &"} {
				rest, _, _ = strings.Cut(rest, end)
			}
			if err := command.ParseFlags(strings.Fields(rest)); err != nil {
				t.Errorf("%s: %v", strings.TrimSpace(line), err)
			}
		}
		if examples == 0 {
			t.Errorf("%s has no example", command.Name())
		}
	}
}
