package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/swell/swell/config/settings"
)

// errReported makes the command fail without a further word.
var errReported = errors.New("already reported")

func checkCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "check FILE...",
		Short: "Find mistakes in the autoscaling settings of Services and ConfigMaps",
		Long:  "Find mistakes in the autoscaling settings of Services and ConfigMaps.\nA FILE is YAML or JSON, and - is the standard input. The exit status is 1 on an error.",
		Example: `  swell check service.yaml config-autoscaler.yaml
  kubectl get ksvc --all-namespaces -o yaml | swell check -`,
		RunE: func(command *cobra.Command, names []string) error {
			if len(names) == 0 && term.IsTerminal(int(os.Stdin.Fd())) {
				return errors.New("no file to check; give its name, or - for the standard input")
			} else if len(names) == 0 {
				names = []string{"-"}
			}
			var (
				checker settings.Checker
				text    strings.Builder
				failed  int
			)
			for _, name := range names {
				if err := withFile(command, name, func(r io.Reader) error { checker.Read(displayName(name), r); return nil }); err != nil {
					fmt.Fprintln(&text, settings.Finding{File: name, Error: true, Message: errors.Unwrap(err).Error()})
					failed++
				}
			}
			findings, checked := checker.Check(command.Context())
			warned := 0
			for _, finding := range findings {
				fmt.Fprintln(&text, finding)
				if finding.Error {
					failed++
				} else {
					warned++
				}
			}
			fmt.Fprintln(&text, summary(checked, failed, warned))
			if _, err := io.WriteString(command.OutOrStdout(), text.String()); err != nil || failed == 0 {
				return err
			}
			return errReported
		},
	}
}

func summary(checked, failed, warned int) string {
	count := func(n int, noun string) string {
		if n == 1 {
			return "1 " + noun
		}
		return fmt.Sprintf("%d %ss", n, noun)
	}
	var found []string
	if failed > 0 {
		found = append(found, count(failed, "error"))
	}
	if warned > 0 {
		found = append(found, count(warned, "warning"))
	}
	switch {
	case len(found) > 0:
		return fmt.Sprintf("Checked %s: %s.", count(checked, "object"), strings.Join(found, ", "))
	case checked == 0:
		return "Found no Knative Service, Configuration, Revision or config-autoscaler to check."
	}
	return fmt.Sprintf("Checked %s: all is well.", count(checked, "object"))
}
