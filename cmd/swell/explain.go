package main

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/swell/swell/autoscaler/explain"
	"github.com/swell/swell/cmd/swell/internal/ask"
)

// requestTimeout bounds each call to the API server.
const requestTimeout = 15 * time.Second

func explainCommand() *cobra.Command {
	var (
		rules     = clientcmd.NewDefaultClientConfigLoadingRules()
		overrides clientcmd.ConfigOverrides
		output    string
	)
	command := &cobra.Command{
		Use:   "explain NAME",
		Short: "Say why a service or revision has this many pods",
		Example: `  swell explain hello
  swell explain hello-00002 -n shop --context production -o json`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if output != "" && output != "json" {
				return fmt.Errorf("--output is %.64q: want json, or leave it out", output)
			}
			kubeconfig := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &overrides)
			config, err := kubeconfig.ClientConfig()
			if clientcmd.IsEmptyConfig(err) {
				return fmt.Errorf("found no kubeconfig; set %s or give --kubeconfig", clientcmd.RecommendedConfigPathEnvVar)
			} else if err != nil {
				return err
			}
			namespace, _, err := kubeconfig.Namespace()
			if err != nil {
				return err
			}
			config.Timeout = requestTimeout
			cluster, err := ask.New(config)
			if err != nil {
				return err
			}
			revisions, err := cluster.Explain(command.Context(), namespace, args[0])
			if len(revisions) == 0 {
				return err
			}
			// One revision that cannot be explained does not hide the others.
			return errors.Join(printRevisions(command.OutOrStdout(), revisions, output), err)
		},
	}
	command.Flags().StringVarP(&overrides.Context.Namespace, "namespace", "n", "", "the `namespace` (default the context's)")
	command.Flags().StringVar(&overrides.CurrentContext, "context", "", "the kubeconfig's `context` to use")
	command.Flags().StringVar(&rules.ExplicitPath, "kubeconfig", "", "the kubeconfig `file` (default kubectl's)")
	command.Flags().StringVarP(&output, "output", "o", "", "the `format`: json, or text if left out")
	return command
}

func printRevisions(w io.Writer, revisions []explain.Revision, output string) error {
	if output == "json" {
		return printJSON(w, struct {
			Revisions []explain.Revision `json:"revisions"`
		}{revisions})
	}
	_, err := io.WriteString(w, ask.Text(revisions))
	return err
}
