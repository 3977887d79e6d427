package main

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/metadata"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"
)

// completionTimeout is short, since a shell hangs while it waits.
const completionTimeout = 3 * time.Second

// completeServices offers the names of the Knative Services as a command's one argument.
func (k *kubeconfig) completeServices(command *cobra.Command, args []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return offer(k.names(command.Context(), servingv1.SchemeGroupVersion.WithResource("services"), true), prefix)
}

func (k *kubeconfig) completeNamespaces(command *cobra.Command, _ []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return offer(k.names(command.Context(), schema.GroupVersionResource{Version: "v1", Resource: "namespaces"}, false), prefix)
}

func (k *kubeconfig) completeContexts(_ *cobra.Command, _ []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
	config, err := k.rules.Load()
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return offer(slices.Sorted(maps.Keys(config.Contexts)), prefix)
}

// names is empty on any error, which a completion has no place to show.
func (k *kubeconfig) names(ctx context.Context, resource schema.GroupVersionResource, namespaced bool) []string {
	config, namespace, err := k.load()
	if err != nil {
		return nil
	}
	config.Timeout = completionTimeout
	client, err := metadata.NewForConfig(config)
	if err != nil {
		return nil
	}
	if !namespaced {
		namespace = ""
	}
	list, err := client.Resource(resource).Namespace(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil
	}
	names := make([]string, len(list.Items))
	for i, item := range list.Items {
		names[i] = item.Name
	}
	return names
}

func offer(names []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, prefix) }), cobra.ShellCompDirectiveNoFileComp
}
