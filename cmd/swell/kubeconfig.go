package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// requestTimeout bounds each call to the API server.
const requestTimeout = 15 * time.Second

// kubeconfig holds the flags that pick a cluster and a namespace, as kubectl's do.
type kubeconfig struct {
	rules     *clientcmd.ClientConfigLoadingRules
	overrides clientcmd.ConfigOverrides
}

func kubeconfigFlags(command *cobra.Command) *kubeconfig {
	k := &kubeconfig{rules: clientcmd.NewDefaultClientConfigLoadingRules()}
	command.Flags().StringVarP(&k.overrides.Context.Namespace, "namespace", "n", "", "the `namespace` (default the context's)")
	command.Flags().StringVar(&k.overrides.CurrentContext, "context", "", "the kubeconfig's `context` to use")
	command.Flags().StringVar(&k.rules.ExplicitPath, "kubeconfig", "", "the kubeconfig `file` (default kubectl's)")
	return k
}

// load connects to nothing yet.
func (k *kubeconfig) load() (config *rest.Config, namespace string, err error) {
	loaded := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(k.rules, &k.overrides)
	config, err = loaded.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, "", fmt.Errorf("found no kubeconfig; set %s or give --kubeconfig", clientcmd.RecommendedConfigPathEnvVar)
	} else if err != nil {
		return nil, "", err
	}
	config.Timeout = requestTimeout
	namespace, _, err = loaded.Namespace()
	return config, namespace, err
}
